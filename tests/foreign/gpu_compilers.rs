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

/// Each finding of a file must have the place and the words of its entry in `expected`.
#[track_caller]
fn assert_finds(compiler: Compiler, file: &Path, expected: &[(&str, &str)]) {
    let found = findings(compiler, file);
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (finding, (place, words)) in found.iter().zip(expected) {
        let text = format!("{finding} {}", finding.hint.as_deref().unwrap_or_default());
        assert!(text.contains(&format!("/{place}")) && text.contains(words), "{text}");
    }
}

/// The statement stands on line 4.
#[track_caller]
fn assert_finds_in_kernel(compiler: Compiler, statement: &str, expected: (&str, &str)) {
    let (sandbox, text) =
        (Sandbox::new(), format!("float wave(float);\nkernel void k(global float *out)\n{{\n{statement}\n}}\n"));
    assert_finds(compiler, &sandbox.write("k.cl", text).path("k.cl"), &[expected]);
}

fn assert_logs_lead_to_the_right_places(compiler: Compiler) {
    let in_two_files = [("broken.h:5:16: error", "scale"), ("broken.cl:6:60: error", "gain")];
    assert_finds(compiler, &repository("tests/cases/broken.cl"), &in_two_files);
    assert_finds_in_kernel(compiler, "if (*out = 1) out[1] = 2;", ("k.cl:4:10: warning", "assignment"));
    assert_finds_in_kernel(compiler, "*out = 1", ("k.cl:4:9: error", "semicolon"));
    assert_finds_in_kernel(compiler, "*out = dot(out, 1);", ("k.cl:4:8: error", "must agree"));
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
    assert_finds_in_kernel(intel, "double x;", ("k.cl:4:1: error", "no doubles"));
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
    assert_finds_in_kernel(amd, "*out = wave(1);", ("k.cl:1:7: error", "`wave`"));
    let too_much = "local float a[99999]; a[get_local_id(0)] = 1; barrier(CLK_LOCAL_MEM_FENCE); *out = a[(int)*out];";
    assert_finds_in_kernel(amd, too_much, ("k.cl:2:13: error", "arrays smaller"));
}
