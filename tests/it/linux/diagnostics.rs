//! Build errors, hints and memory checks, on PoCL, Rusticl and Oclgrind.

use crate::{
    app::Panels,
    support::{Sandbox, drivers},
};
use kernelpad::{
    diagnostics::{self, fault::Fault, status::Status},
    source::Source,
    storage::files::Files,
    ui::Action,
};
use serde_json::Value;

fn json(sandbox: &Sandbox, arguments: &str, status: i32) -> Value {
    serde_json::from_str(&sandbox.run(&format!("check --json {arguments}")).expect(status, &[]).stdout).unwrap()
}

fn build_failure() -> Fault {
    Fault::Call { call: "clBuildProgram".into(), status: Status(-11) }
}

#[test]
fn every_driver_blames_the_right_place() {
    for sandbox in drivers() {
        sandbox.run("check broken.cl").expect(1, &["broken.h:5:16: error", "broken.cl:6:60: error"]);
        sandbox
            .run("check sampled_read_write.cl")
            .expect(1, &["sampled_read_write.cl:6:", "cannot be read through a sampler", "@previous"]);
        let verdict = json(&sandbox, "broken.cl", 1);
        let first = &verdict["diagnostics"][0];
        assert_eq!((&verdict["ok"], &first["code"]), (&false.into(), &"compiler".into()));
        assert_eq!(["line", "column", "end_column"].map(|key| &first[key]), [5, 16, 16 + "scale".len()]);
        assert!(verdict["log"].as_str().unwrap().contains("scale"));
        sandbox.run("check undefined.cl").expect(1, &["undefined.cl:1:7: error", "`wave`"]);
    }
}

#[test]
fn a_fix_mends_each_classic_mistake() {
    let sandbox = Sandbox::new();
    for (mistake, mended) in [
        ("v = v * 0.5 + 1.0;", "v = v * 0.5f + 1.0f;"),
        ("float3 u = (1.0f, 2.0f, 3.0f); v += u;", "float3 u = (float3)(1.0f, 2.0f, 3.0f); v += u;"),
        ("v.y = v[0];", "v.y = v.x;"),
        ("vec3 u = vec3(1, 2, 3);", "float3 u = (float3)(1, 2, 3);"),
        ("v = float3(1, 2, 3);", "v = (float3)(1, 2, 3);"),
        ("v = fract(v * 2);", "v = ((v * 2) - floor(v * 2));"),
        ("v.x = threadIdx.y;", "v.x = get_local_id(1);"),
        ("printf(“a”);", "printf(\"a\");"),
        ("v = 1", "v = 1;"),
    ] {
        let text = |line| format!("kernel void k(global float3 *out)\n{{\nfloat3 v = *out;\n{line}\nout[0] = v;\n}}\n");
        let log = serde_json::from_str::<Value>(&sandbox.write("k.cl", text(mistake)).run("check --json k.cl").stdout)
            .unwrap();
        let source = Source::load(&sandbox.path("k.cl"), &Files::default(), &Default::default()).unwrap();
        let findings = diagnostics::of_build(
            &source,
            &[],
            log["log"].as_str().unwrap(),
            (log["ok"] == false).then_some(&build_failure()),
        );
        let fix = findings
            .iter()
            .find_map(|finding| finding.fix.clone())
            .unwrap_or_else(|| panic!("no fix for {mistake}: {findings:?}"));
        let at = mistake.char_indices().nth(fix.span.column - 1).map_or(mistake.len(), |(at, _)| at);
        assert_eq!(
            (fix.span.line, format!("{}{}{}", &mistake[..at], fix.new, mistake[at..].strip_prefix(&fix.old).unwrap())),
            (4, mended.into())
        );
        assert_eq!(
            json(sandbox.write("k.cl", text(mended)), "k.cl", 0)["diagnostics"],
            Value::Array(Vec::new()),
            "{mended}"
        );
    }
    sandbox.write(
        "k.cl",
        "inline int one(void) { return 1; }\nkernel void k(global int *out, int n) // @rnage 0 1\n{ *out = one(); }",
    );
    sandbox.run("check k.cl").expect(0, &["k.cl:1:1: warning", "static inline", "Did you mean @range?"]);
}

#[test]
fn an_empty_log_still_yields_a_finding() {
    let load = |text: &str| {
        Source::load(&Sandbox::new().write("k.cl", text).path("k.cl"), &Files::default(), &Default::default()).unwrap()
    };
    let finding = |text| diagnostics::of_build(&load(text), &[], "", Some(&build_failure())).remove(0).message;
    assert!(finding("float wave(float); kernel void k(void) { wave(1); }").contains("`wave`"));
    assert!(finding("kernel void k(void) {}").contains("CL_BUILD_PROGRAM_FAILURE"));
}

#[test]
fn the_assembler_s_complaint_about_constant_pointers_is_explained() {
    let path = Sandbox::new().path("k.cl");
    let mut files = Files::default();
    files.set_buffer(path.clone(), Some("kernel void k(\nconstant int *table) {}".into()));
    let log =
        "ptxas error   : Program using constant pointers passed as entry function parameter cannot use cvta.const";
    let source = Source::load(&path, &files, &Default::default()).unwrap();
    let finding = diagnostics::of_build(&source, &[], log, Some(&build_failure())).remove(0);
    assert_eq!(finding.span.map(|place| place.line), Some(2));
    assert!(finding.hint.is_some_and(|hint| hint.contains("Pass a pointer to the struct")));
}

#[test]
fn all_devices_show_what_builds_here_but_not_there() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        "kernel void k(read_write image2d_t p) { write_imagef(p, (int2)(0), read_imagef(p, (int2)(0))); }",
    );
    let lines = sandbox.run("check --all-devices --json k.cl").expect(1, &[]).stdout;
    assert!(lines.contains("\"ok\":true") && lines.contains("\"ok\":false"), "{lines}");
}

#[test]
fn a_memory_check_finds_races_and_divergent_barriers_once() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k.cl",
        "kernel void race(global int *out)\n{\nout[0] = get_global_id(0);\n}\n// @local 4\n\
                  kernel void split(global int *out)\n{\nif (get_local_id(0) < 2)\nbarrier(CLK_LOCAL_MEM_FENCE);\n}",
    );
    let found = sandbox
        .run("check --memory k.cl")
        .expect(1, &["k.cl:3:", "races", "work-items (", "k.cl:9:", "barrier"])
        .stdout;
    assert_eq!(found.matches("error:").count(), 2, "{found}");
    sandbox.run("check --memory one_past_end.cl").expect(1, &["one_past_end.cl:4:"]);
    sandbox.run("check --memory gradient.cl").expect(0, &["Oclgrind"]);
    let mut panels = Panels::with(&sandbox, &sandbox.read("multiply_add.cl"));
    panels.act(Action::CheckMemory);
    panels.see("Oclgrind finds nothing wrong");
    sandbox.with("PATH", "/nowhere").run("check --memory gradient.cl").expect(2, &["apt install oclgrind"]);
}

#[test]
fn a_compiler_that_crashes_or_never_returns_is_a_finding() {
    let sandbox = Sandbox::new();
    sandbox
        .write("k.cl", "#pragma clang __debug crash\nkernel void k(void) {}")
        .run("check k.cl gradient.cl")
        .expect(1, &["compiler crashed", "gradient.cl is fine"]);
    let doubling: String = (0..40).map(|n| format!("#define M{n} M{0} M{0}\n", n + 1)).collect();
    sandbox
        .write("k.cl", doubling + "#define M40\nM0")
        .run("check k.cl --timeout 1")
        .expect(1, &["compiler gave no answer"]);
}
