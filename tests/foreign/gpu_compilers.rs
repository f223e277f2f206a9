//! Intel's and AMD's compilers build for GPUs that are not there, and give real logs.

use crate::{
    comgr,
    support::{Sandbox, repository},
};
use kernelpad::{
    build::project::Project,
    diagnostics::{self, fault::Fault, status::Status},
    finding::Finding,
    source::Source,
    storage::files,
};
use std::path::{Path, PathBuf};

/// Whether a source builds, and the log.
type Compiler = fn(&Source) -> (bool, String);

fn intel(source: &Source) -> (bool, String) {
    let sandbox = Sandbox::new();
    let options = source.options.iter().fold("-cl-kernel-arg-info".into(), |all: String, one| format!("{all}~{one}"));
    let arguments = format!("compile -file flat.cl -device tgllp -options {options}");
    let ran = sandbox.write("flat.cl", &source.text).execute("ocloc", &arguments);
    (ran.status == Some(0), ran.stdout + &ran.stderr)
}

fn amd(source: &Source) -> (bool, String) {
    comgr::build(&source.text, &[&["-O3".into()], &source.options[..]].concat(), "gfx1030")
}

fn findings(compiler: Compiler, target: &Path) -> Vec<Finding> {
    let source = Project::at(target.into()).load().unwrap().source;
    let (is_built, log) = compiler(&source);
    println!("{}:\n{log}", target.display());
    let failure = Fault::Call { call: "clBuildProgram".into(), status: Status(-11) };
    diagnostics::of_build(&source, &source.outline.arms_by_text(), &log, (!is_built).then_some(&failure))
}

fn assert_builds_demos_and_lessons(compiler: Compiler) {
    let lessons = files::list(&repository("kernels/lessons")).unwrap();
    let of_lessons = lessons.iter().flat_map(|folder| ["starter.cl", "solution.cl"].map(|name| folder.join(name)));
    let targets: Vec<PathBuf> = files::list(&repository("presets")).unwrap().into_iter().chain(of_lessons).collect();
    assert!(targets.len() > 40);
    for target in targets {
        let found = findings(compiler, &target);
        let is_meant_to_fail = target.ends_with("03-build-log/starter.cl");
        assert_eq!(!found.is_empty(), is_meant_to_fail, "{}: {found:#?}", target.display());
    }
}

fn assert_logs_lead_to_the_right_places(compiler: Compiler) {
    let sandbox = Sandbox::new();
    let found = |name: &str| {
        let spell = |finding: &Finding| {
            let span = finding.span.as_ref().unwrap();
            let hint = finding.hint.as_deref().unwrap_or_default();
            format!(
                "{}:{}:{}: {}: {} {hint}",
                kernelpad::paths::name(&span.file),
                span.line,
                span.column,
                finding.severity,
                finding.message
            )
        };
        Vec::from_iter(findings(compiler, &sandbox.path(name)).iter().map(spell))
    };
    let assert_finds = |name: &str, expected: &[(&str, &str)]| {
        let found = found(name);
        assert_eq!(found.len(), expected.len(), "{found:#?}");
        for (found, (beginning, words)) in found.iter().zip(expected) {
            assert!(found.starts_with(beginning) && found.contains(words), "{found}");
        }
    };
    assert_finds("broken.cl", &[("broken.h:5:16: error", "scale"), ("broken.cl:6:60: error", "")]);
    let kernel = |line: &str| format!("kernel void k(global float *out)\n{{\n{line}\n}}\n");
    for (text, expected) in [
        (kernel("if (*out = 1) out[1] = 2;"), ("k.cl:3:10: warning", "assignment")),
        (kernel("*out = 1"), ("k.cl:3:9: error", "semicolon")),
        (kernel("*out = dot(out, 1);"), ("k.cl:3:8: error", "must agree")),
        (format!("float wave(float);\n{}", kernel("*out = wave(1);")), ("k.cl:1:7: error", "`wave`")),
        (
            kernel("local float a[99999]; a[get_local_id(0)] = 1; barrier(CLK_LOCAL_MEM_FENCE); *out = a[(int)*out];"),
            ("k.cl:1:13: error", "arrays smaller"),
        ),
    ] {
        sandbox.write("k.cl", text);
        assert_finds("k.cl", &[expected]);
    }
}

#[test]
#[ignore = "needs ocloc"]
fn intel_s_compiler_builds_every_demo_and_lesson() {
    assert_builds_demos_and_lessons(intel);
}

#[test]
#[ignore = "needs ocloc"]
fn intel_s_logs_lead_to_the_right_places() {
    assert_logs_lead_to_the_right_places(intel);
}

#[test]
#[ignore = "needs comgr"]
fn amd_s_compiler_builds_every_demo_and_lesson() {
    assert_builds_demos_and_lessons(amd);
}

#[test]
#[ignore = "needs comgr"]
fn amd_s_logs_lead_to_the_right_places() {
    assert_logs_lead_to_the_right_places(amd);
}
