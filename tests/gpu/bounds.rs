//! The bounds checks on NVIDIA: they stop each kind of stray, and change no sound kernel's result.

use crate::{
    sandbox,
    support::{binary, flat, window::Window},
};
use kernelpad::{
    build::project::{Project, built_in_presets},
    headless::{
        batch::{Batch, Timeline},
        worker::RunOptions,
    },
    plan::preset::Override,
};

/// The final's code, and code like a quick draft's, where built-in functions are calls.
const OPTIONS: [&str; 2] = ["-cl-std=CL1.2", "-cl-opt-disable"];

/// A kernel with every kind of memory. Each work-item runs `statement`, on line 14.
fn kernel(statement: &str, options: &str) -> String {
    format!(
        "// @options {options}
        constant float TABLE[4] = {{1, 2, 3, 4}};
        __attribute__((noinline)) float get(const float *from, long at) {{ return from[at]; }} \
        __attribute__((noinline)) void put(global float *to, long at) {{ to[at] = 1; }}
        // @global 8 @local 8
        kernel void k(global float *out, // @size 8
                      global int *in, // @size 8 @fill 5
                      constant float *weights, // @size 4 @fill 2
                      local float *scratch, write_only image2d_t picture, long n) {{
            int i = get_global_id(0);
            local float tile[8];
            float own[4] = {{i, 1, 2, 3}};
            tile[i] = scratch[i] = i;
            barrier(CLK_LOCAL_MEM_FENCE);
            {statement}
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] += tile[7 - i] + scratch[i] + own[i & 3] + weights[i & 3] + in[i];
        }}"
    )
}

/// Each statement is sound where `n` is 0, and strays at the given `n`.
const STRAYS: [(&str, i64, &str); 17] = [
    ("if (i == 0) out[n] = 0;", 8, "wrote past the end of `out` (8 elements), at element 8,"),
    ("if (i == 0) out[n] = 0;", -1, "wrote before the start of `out` (8 elements), at element -1,"),
    ("if (i == 0) vstore4((float4)0, 0, out + n);", 5, "wrote past the end of `out` (8 elements), at element 8,"),
    ("if (i == 0) put(out, n);", 9, "wrote past the end of `out` (8 elements), at element 9,"),
    ("if (i == 0) scratch[n] = 0;", 4000, "wrote "),
    ("if (i == 0) tile[n] = 0;", -100_000, "wrote outside its local memory"),
    ("own[n] = 0;", 100_000, "wrote outside "),
    ("out[i] = get(own, n);", 100_000, "read outside "),
    ("out[i] = TABLE[n];", 100_000, "read outside its constant memory"),
    ("out[i] = weights[n];", 100_000, "read "),
    ("out[i] = in[n];", 1 << 33, "read "),
    ("out[i + n] = 0;", -1 << 40, "wrote "),
    ("atomic_add(in + n, 0);", 1 << 33, "wrote "),
    (
        "out[i] = ((global int4 *)(in + n))->x * ((global int4 *)(in + n))->w + dot(convert_float4(*(global int4 *)(in + n)), 1);",
        1,
        "read 16 bytes at an address that is no multiple of 16",
    ),
    ("write_imagef(picture, (int2)(i, n), 1);", 8, "wrote outside "),
    ("write_imagef(picture, (int2)(n, i), 1);", -1, "wrote outside "),
    ("if (n) __builtin_trap();", 1, "reached a trap"),
];

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn each_kind_of_stray_is_stopped_and_named() {
    for (statement, n, said) in STRAYS {
        std::thread::scope(|scope| {
            for options in OPTIONS {
                scope.spawn(move || {
                    let sandbox = sandbox();
                    sandbox.write("k.cl", kernel(statement, options));
                    let run = |n| sandbox.run(&format!("render k.cl --size 8x8 --dump out=out.npy --set n={n}"));
                    // Without its checks, the next run would fault the GPU.
                    assert!(!run(0).expect(0, &[]).stderr.contains("cannot add bounds checks"));
                    let ran = run(n).expect(1, &[&format!("error: kernel `k` {said}")]);
                    println!("{}", ran.stderr.lines().find(|line| line.contains("error")).unwrap());
                    let in_helper = statement.contains("put(") || statement.contains("get(");
                    if options == OPTIONS[0] {
                        ran.expect(1, &[if in_helper { "k.cl:3:" } else { "k.cl:14:" }]);
                    }
                });
            }
        });
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn sound_accesses_and_reads_just_outside_a_buffer_pass() {
    let sandbox = sandbox();
    let statement = "out[i] = get(own, n + 2) + TABLE[n + 3] + (in[i - 100] & n) + (in[i + 100] & n);";
    let expected = (0..8).map(|i| f64::from((2 + 4) + (7 - i) + i + if i % 4 == 0 { i } else { i % 4 } + 2 + 5));
    let expected: Vec<_> = expected.collect();
    for options in OPTIONS {
        sandbox.write("k.cl", kernel(statement, options));
        assert_eq!(sandbox.dump("k.cl --size 8x8 --set n=0", ["out"])[0].1, expected, "with {options}");
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn a_generic_pointer_is_checked_in_each_space() {
    let sandbox = sandbox();
    let text = "// @options -cl-std=CL2.0
        __attribute__((noinline)) void put(int *to, long at) { to[at] = 7; }
        kernel void k(global int *out, long a, long b, long c) {
            local int tile[2]; int own[2];
            put(out, a); put(tile, b); put(own, c);
            *out += tile[b & 1] + own[c & 1];
        }";
    sandbox.write("k.cl", text);
    assert_eq!(sandbox.dump("k.cl --size 1x1 --set a=0 --set b=1 --set c=1", ["out"])[0].1, [21.0]);
    for far in ["a=1 --set b=0 --set c=0", "a=0 --set b=99999 --set c=0", "a=0 --set b=0 --set c=99999"] {
        let ran = sandbox.run(&format!("render k.cl --size 1x1 --dump out=out.npy --set {far}"));
        ran.expect(1, &["k.cl:2:", "kernel `k` wrote "]);
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_checks_change_no_preset_s_picture() {
    kernelpad::worker::use_program(&binary());
    let compare = |preset: &std::path::PathBuf, options: &str| {
        let mut project = Project::at(preset.clone());
        project.settings.annotate.push(Override::typed("*", &format!("@options {options}"), "".as_ref()));
        let mut batch = Batch::open(&project, &RunOptions::on(None)).unwrap();
        assert!(batch.program.code.checked.is_some(), "{preset:?} has no checks with {options}");
        batch.canvas = batch.program.plan.canvas.unwrap_or([320, 192]);
        let [checked, plain] = [batch.program.code.clone(), batch.program.code.unchecked()].map(|code| {
            batch.reset();
            batch.program.code = code;
            Timeline::of(2).clocks().for_each(|clock| batch.step(clock).unwrap());
            batch.picture().unwrap()
        });
        let differing = checked.pixels().zip(plain.pixels()).filter(|(checked, plain)| checked != plain).count();
        assert_eq!(differing, 0, "in {preset:?} with {options}");
    };
    for some in built_in_presets().chunks(4) {
        std::thread::scope(|scope| {
            some.iter().for_each(|preset| _ = scope.spawn(move || OPTIONS.map(|options| compare(preset, options))));
        });
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn an_unchecked_file_has_only_its_guard_bytes() {
    let run = |more| sandbox().run(&format!("render one_past_end.cl --size 8x8 -o out.png {more}"));
    run("").expect(1, &["one_past_end.cl:4:", "(64 elements), at element 64, in frame 0"]);
    run("--annotate *=@unchecked").expect(1, &["(64 elements) in frame 0"]);
}

// The two tests below write just outside a buffer. Were the checks missing, guard bytes would catch
// that unharmed, and name no element.

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_tuner_checks_each_size_before_it_times_it() {
    let sandbox = sandbox();
    let text = "// @global 256 @local 8\nkernel void k(global int *out) // @size 16\n{ out[get_local_size(0) > 16 ? 16 : get_global_id(0) % 16] = 1; }";
    sandbox
        .write("k.cl", text)
        .run("tune k.cl")
        .expect(0, &["dropped: kernel `k` wrote past the end of `out` (16 elements), at element 16,", "@local"]);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn an_edit_is_checked_while_the_profiler_is_open() {
    let sandbox = sandbox();
    let window = Window::open(sandbox.write("k.cl", flat(10, 20)), "k.cl --size 8x8");
    window.wait_for([10, 20, 51]);
    window.press("ctrl+5");
    std::thread::sleep(std::time::Duration::from_secs(1));
    sandbox.write("k.cl", sandbox.read("wild_write.cl").replace("(1L << 33)", "1"));
    window.wait_for_log("k.cl:4:5: error: kernel `wild` wrote past the end of `out` (64 elements), at element 64,");
    assert!(!sandbox.read("log").contains("elements) in frame"));
}
