//! What differs from one OpenCL driver to the next, on the one under test.

use crate::{
    app::Panels,
    support::{Sandbox, assert_pixels, flat, quirks},
};
use kernelpad::{
    build::{cache, order::Build, project::Project},
    plan::job::Binary,
    storage::{checksummed, files},
};
use std::{path::Path, sync::Arc};

#[test]
fn names_of_built_ins_serve_for_arguments_and_structs() {
    let sandbox = Sandbox::new();
    quirks::assert_names_are_the_user_s(&sandbox);
    sandbox.write("k.cl", "kernel void k(global float *out, float step) { *out = step(*out, 1.0f); }");
    sandbox.run("check k.cl").expect(1, &["`step` hides the built-in"]);
}

#[test]
fn a_struct_past_16_bits_keeps_its_layout() {
    quirks::assert_large_structs_keep_their_layout(&Sandbox::new());
}

#[test]
fn the_log_leads_to_the_right_places() {
    let sandbox = Sandbox::new();
    sandbox.run("check broken.cl").expect(1, &["broken.h:5:16: error", "broken.cl:6:60: error"]);
    sandbox.run("check undefined.cl").expect(1, &["undefined.cl:1:7: error", "`wave`"]);
    sandbox.write("k.cl", "kernel void k(global int *out)\n{\n    if (*out = 1) out[1] = 2;\n}");
    let said = sandbox.run("check k.cl").expect(0, &["k.cl:3:14: warning"]).stdout;
    assert_eq!(said.matches("warning").count(), 1, "{said}");
}

#[test]
fn work_items_may_leave_a_loop_that_holds_another() {
    let with_barrier =
        "local int tile[16]; tile[i % 16] = i; barrier(CLK_LOCAL_MEM_FENCE); int other = tile[15 - i % 16];";
    for beginning in [with_barrier, "int other = i ^ 15;"] {
        let kernel = format!(
            "constant int steps[5] = {{3, 1, 4, 1, 5}};\n// @local 16\n\
            kernel void k(global uchar4 *out, int turns) // @default 7\n{{\n\
            int i = get_global_id(0), sum = 0, turn = 0;\n{beginning}\n\
            for (; turn < turns; turn++) {{\n\
                for (int n = 0; n < 5; n++) {{ if (steps[n] > i % 5) continue; sum += steps[n]; }}\n\
                if (turn == i % 9) break;\n\
            }}\nout[i] = (uchar4)(sum, turn, other, 0);\n}}"
        );
        assert_pixels(&Sandbox::new().write("k.cl", kernel).render("k.cl --size 64x1"), (64, 1), |x, _| {
            let each_turn: u32 = [3, 1, 4, 1, 5].into_iter().filter(|&step| step <= x % 5).sum();
            [each_turn * (x % 9 + 1).min(7), (x % 9).min(7), x ^ 15]
        });
    }
}

#[test]
fn a_helper_may_read_an_image_with_no_sampler() {
    quirks::assert_helpers_read_images(&Sandbox::new());
}

/// Makes a cached binary into one that passes kernelpad's checksum, and that no driver takes.
fn spoil(file: &Path) {
    let mut build: Build = postcard::from_bytes(&checksummed::read(file).unwrap()).unwrap();
    build.binary = Arc::new(Binary { bytes: b"of another driver".repeat(9), ..(*build.binary).clone() });
    checksummed::write(file, &postcard::to_vec(&build).unwrap());
}

#[test]
fn render_builds_a_refused_binary_anew() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", flat(10, 20)).render("k.cl --size 2x2");
    let [file] = &files::list(&sandbox.path("home/cache/programs")).unwrap()[..] else { panic!("one build") };
    spoil(file);
    let spoiled = std::fs::read(file).unwrap();
    assert_pixels(&sandbox.render("k.cl --size 2x2"), (2, 2), |_, _| [10, 20, 51]);
    assert_ne!(std::fs::read(file).unwrap(), spoiled);
}

#[test]
fn the_window_builds_a_refused_binary_anew() {
    let sandbox = Sandbox::new();
    let key = Panels::with(&sandbox, &flat(171, 172)).snapshot().program.as_ref().unwrap().code.binary.key;
    let file = kernelpad::folders::cache().join(format!("programs/{key:016x}"));
    spoil(&file);
    let spoiled = std::fs::read(&file).unwrap();
    // This process remembers the sound one too.
    cache::forget(key);
    std::fs::write(&file, &spoiled).unwrap();
    let mut panels = Panels::open(Project::at(sandbox.path("k.cl")), true);
    panels.settle();
    assert_eq!(panels.picture.get_pixel(0, 0).0, [171, 172, 51, 255]);
    assert_ne!(std::fs::read(file).unwrap(), spoiled);
}

#[test]
fn a_variable_that_changes_the_code_is_in_the_cache_s_key() {
    let mut sandbox = Sandbox::new();
    for (name, builds) in [("UNRELATED", 1), ("ALSO_UNRELATED", 1), ("POCL_UNHEARD_OF", 2), ("IGC_UNHEARD_OF", 3)] {
        sandbox = sandbox.with(name, "1");
        sandbox.run("check gradient.cl").expect(0, &[]);
        assert_eq!(sandbox.list("home/cache/programs").len(), builds, "with {name}");
    }
}

/// This pragma has Clang write to standard error, and nothing to the build log.
#[cfg(target_os = "linux")]
#[test]
fn what_a_compiler_writes_to_standard_error_is_in_the_log() {
    let sandbox = Sandbox::new();
    let dumping = format!("#define TELLTALE 42\n#pragma clang __debug macro TELLTALE\n{}", flat(1, 2));
    let mut panels = Panels::with(&sandbox, &dumping);
    panels.act(kernelpad::ui::Action::ToggleTab(kernelpad::ui::Tab::Log));
    panels.see("MacroState");
    panels.after(|| _ = sandbox.write("k.cl", flat(3, 4).replace("51", "52")));
    panels.until("a log without it", |panels| !panels.snapshot().log.contains("MacroState"));
    let crashing = dumping.replace("TELLTALE\n", "TELLTALE\n#pragma clang __debug llvm_fatal_error\n");
    sandbox.write("k.cl", crashing);
    panels.see("LLVM ERROR");
}
