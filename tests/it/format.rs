//! The kernel format and presets, through `render`.

use crate::support::{Sandbox, assert_pixels, repository};
use image::{ImageBuffer, Luma, Rgb};

/// What `kernel` leaves in `out`.
#[track_caller]
fn check(kernel: &str, arguments: &str, expected: &[f64]) {
    let [(_, out)] = Sandbox::new().write("k.cl", kernel).dump(&format!("k.cl {arguments}"), ["out"]);
    assert_eq!(out, expected);
}

#[test]
fn built_in_and_computed_values() {
    let kernel = "kernel void k(global float *out, // @size 7\n int2 iResolution, float i_time, uint H, float h, int frame,\n\
                  global const float *inverse, // @is 1/width\n ulong seed)\n\
                  { out[0] = iResolution.x; out[1] = i_time; out[2] = H; out[3] = h; out[4] = frame; out[5] = *inverse; out[6] = seed % 10; }";
    check(
        kernel,
        "--size 8x4 --frames 3 --fps 4 --time 1 --set h=7 --set seed=18446744073709551613",
        &[8.0, 1.5, 4.0, 7.0, 2.0, 0.125, 3.0],
    );
    check(kernel, "--size 8x4 --set frame=9 --set h=2", &[8.0, 0.0, 4.0, 2.0, 9.0, 0.125, 1.0]);
}

#[test]
fn a_pointer_is_one_value_only_if_it_is_never_indexed() {
    let kernel = "kernel void k(global const float *x, global const float *a, global float *out) { int i = get_global_id(0); out[i] = *a * x[i]; }";
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.write("k.cl", kernel).dump("k.cl --size 3x2 --set a=2", ["x"]), [(vec![2, 3], vec![0.0; 6])]);
    check(kernel, "--size 3x1 --set a=2 --set x=1,2,3", &[2.0, 4.0, 6.0]);
}

#[test]
fn only_live_arms_count() {
    let kernel = "#define N (1 << 1)\ntypedef struct { char tag;\n#ifdef WIDE\n long v; // @default 5\n#else\n short v; // @default 7\n#endif\n\
                  struct { float3 at; int ids[2]; } inner[2]; } S;\n#if __OPENCL_VERSION__ < 100\n#include \"missing.h\"\n\
                  kernel void k(global int *out) // @size 99\n{}\n#else\n\
                  kernel void k(global int *out, // @size N\n constant S *s) { out[0] = s->v; out[1] = s->inner[1].ids[1]; }\n#endif";
    check(kernel, "--set s.inner[1].ids=3,4", &[7.0, 4.0]);
    check(kernel, "--set s.inner[1].ids=3,4 -DWIDE", &[5.0, 4.0]);
}

#[test]
fn passes_repeat_swap_and_pad() {
    let kernel = "// @once\nkernel void step(global int *out) // @size 3\n{ out[get_global_id(0)] = get_global_id(0); }\n\
                  // @repeat 3 @local 4 @pad\nkernel void add(global const int *old, // @previous out\n global int *out, int pass_index, local int *tile)\n\
                  { int i = get_global_id(0); tile[i] = pass_index; barrier(CLK_LOCAL_MEM_FENCE); if (i < 3) out[i] = 2 * old[i] + tile[3]; }\n\
                  // @skip\nkernel void never(global int *out) { out[0] = -1; }";
    check(kernel, "--frames 2", &[36.0, 100.0, 164.0]);
    let cube = "kernel void k(global int *out) // @size 2 1 2\n{ out[get_global_id(2) * 2 + get_global_id(0)] = 10 * get_global_id(2) + get_global_id(0); }";
    check(cube, "", &[0.0, 1.0, 10.0, 11.0]);
}

#[test]
fn samplers_and_fills() {
    let kernel = "kernel void k(read_only image2d_t in, // @size 2 1 @format r32f @fill 0 8\n sampler_t s, // @sampler linear repeat normalized\n\
                  global float *out) // @size 2\n{ out[0] = read_imagef(in, s, (float2)(1.5f, 0.5f)).x; out[1] = read_imagef(in, s, (float2)(-0.25f, 0.5f)).x; }";
    check(kernel, "", &[4.0, 8.0]);
    let sandbox = Sandbox::new();
    let [(_, dice)] = sandbox
        .write("k.cl", "kernel void k(global int *dice) {} // @size 600 @fill random 1 6")
        .dump("k.cl", ["dice"]);
    assert!(
        (1..=6).all(|face| dice.iter().filter(|&&die| die == f64::from(face)).count() > 60)
            && dice.iter().all(|die| (1.0..=6.0).contains(die))
    );
}

#[test]
fn layouts_and_levels() {
    let sandbox = Sandbox::new();
    let show = |argument: &str, value: &str, formula: fn(u32, u32) -> [u32; 3]| {
        sandbox.write(
            "k.cl",
            format!("kernel void k(global {argument}\n) {{ int x = get_global_id(0); out[x] = {value}; }}"),
        );
        assert_pixels(&sandbox.render("k.cl --size 4x1"), (4, 1), formula);
    };
    show("uint *out", "0x102030 + x", |x, _| [16, 32, 48 + x]);
    show("uint *out // @layout rgbx", "0x102030 + x", |x, _| [48 + x, 32, 16]);
    show("ushort *out", "1000 + 7 * x", |x, _| [85 * x; 3]);
    show("float3 *out // @levels 1 4", "(float3)(x + 1, 9, -9)", |x, _| [85 * x, 255, 0]);
    show("float *out // @linear", "0.2159f", |_, _| [128; 3]);
}

#[test]
fn inputs_load_and_dumps_load_again() {
    let sandbox = Sandbox::new();
    ImageBuffer::from_fn(5, 3, |x, y| Rgb([x as u8 * 10, y as u8, 7])).save(sandbox.path("a b.png")).unwrap();
    ImageBuffer::from_fn(5, 3, |x, _| Luma([x as u16 * 257])).save(sandbox.path("deep.png")).unwrap();
    sandbox.write("k.cl", "kernel void k(global const float4 *in, // @load \"a b.png\"\n global float4 *out) { out[get_global_id(0)] = in[get_global_id(0)]; }");
    assert_pixels(&sandbox.render("k.cl --dump out=out.npy"), (5, 3), |x, y| [x * 10, y, 7]);
    assert_pixels(&sandbox.render("k.cl --annotate in=@load~out.npy"), (5, 3), |x, y| [x * 10, y, 7]);
    assert_pixels(&sandbox.render("k.cl --annotate in=@load~deep.png"), (5, 3), |x, _| [x; 3]);
    ImageBuffer::from_fn(2, 1, |x, _| image::Rgba([x as u8, 2, 3, 4])).save(sandbox.path("clear.png")).unwrap();
    sandbox.write("bytes.cl", "kernel void k(global uchar4 *in) { in[0] = in[0]; }");
    assert_eq!(
        sandbox.dump("bytes.cl --annotate in=@load~clear.png", ["in"])[0].1,
        [0, 2, 3, 4, 1, 2, 3, 4].map(f64::from)
    );
    let opaque = (0..15).flat_map(|at| [at % 5 * 10, at / 5, 7, 255].map(f64::from));
    assert_eq!(sandbox.dump("bytes.cl --annotate in=@load~\"a~b.png\"", ["in"])[0].1, opaque.collect::<Vec<_>>());
}

#[test]
fn a_preset_sets_values_memory_and_annotations() {
    let sandbox = Sandbox::new();
    sandbox.write("kernels/k.cl", "typedef struct { uchar id; float2 at; } Ball;\nkernel void k(constant Ball *balls,\n global float *out, // @size 9 @fill 5\n\
                  int mode) // @choice a b c\n{ int i = get_global_id(0); out[i] += balls[i].at.y * mode + balls[i].id + K; }");
    sandbox.write(
        "p.toml",
        "kernel = \"kernels/k.cl\"\n[values]\nmode = \"c\"\nballs = [{ id = 1, at = [0, 2] }, { at = 3.5 }]\n\
                  [annotate]\nk.out = \"@size balls.count @no fill\"\n\"*\" = \"@options -DK=100\"",
    );
    assert_eq!(sandbox.dump("p.toml", ["out"])[0].1, [105.0, 107.0]);
    sandbox.edit("p.toml", "mode =", "mdoe =");
    sandbox.run("render p.toml -o out.png").expect(1, &["p.toml:3:1: error", "Did you mean `mode`?"]);
}

#[test]
fn headers_guard_and_include_each_other() {
    let sandbox = Sandbox::new();
    sandbox.write("sub dir/a.h", "\u{feff}#ifndef A\r\n#define A\r\n#include \"b.h\"\r\nconstant int a = 1;\r\n#endif");
    sandbox.write("sub dir/b.h", "#pragma once\n#include \"a.h\"\nconstant int b = 2; // no last newline");
    sandbox.write("k.cl", "#ifdef NEVER\n#include \"b.h\"\n#endif\n#include <b.h>\n#include \"sub dir/a.h\"\n#include <b.h>\nkernel void k(global int *out) { *out = a + b; } // @size 1");
    assert_eq!(sandbox.dump("k.cl -I sub~dir", ["out"])[0].1, [3.0]);
}

#[test]
fn files_as_people_save_them() {
    let (sandbox, text) = (Sandbox::new(), std::fs::read_to_string(repository("tests/cases/gradient.cl")).unwrap());
    let utf_16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        utf_16,
        [b"// gr\xf6\xdfe\n", text.trim().as_bytes()].concat(),
    ] {
        assert_pixels(&sandbox.write("k.cl", bytes).render("k.cl --size 9x7"), (9, 7), |x, y| [x, y, 51]);
    }
    sandbox.write("k.cl", "").run("render k.cl -o out.png").expect(1, &["k.cl:1:1: error: there is no kernel"]);
}

#[test]
fn bad_input_is_located_and_explained() {
    let sandbox = Sandbox::new();
    for (arguments, words) in [
        ("--set lfit=1", "Did you mean `lift`?"),
        ("--set lift=1.5", "gradient.cl:4:26: error: --set lift: 1.5 does not fit int"),
        ("--set tint=1,2", "expected 1 or 3 values"),
        ("--annotate out=@size~99999~99999", "at most"),
        ("--annotate out=@load~gone.png", "cannot load gone.png"),
        ("--annotate out=@size~out.count", "depends on itself"),
        ("--annotate gradient=@local~7~7", "@pad"),
        ("--annotate gradient=@local~1280~720", "runs at most"),
        ("--annotate out=@format~rgba8ui", "gradient.cl:8:5: error: write_imagef does not work on an integer image"),
    ] {
        sandbox.run(&format!("render gradient.cl -o out.png {arguments}")).expect(1, &[words]);
    }
    (0..30)
        .for_each(|n| _ = sandbox.write(&format!("{n}.h"), format!("#include \"{0}.h\"\n#include \"{0}.h\"\n", n + 1)));
    sandbox.write("30.h", "").run("check 0.h").expect(1, &["the includes expand to more than"]);
    sandbox.write("big.cl", vec![b' '; 5 << 20]).run("check big.cl").expect(1, &["the limit is 4 MiB"]);
}

#[test]
fn the_manuals_kernels_and_presets_run() {
    let (sandbox, mut ran) = (Sandbox::new(), 0);
    for page in std::fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([repository("README.md")])
    {
        let text = std::fs::read_to_string(&page).unwrap_or_default();
        for (language, block) in text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
            let name = match (language, block.split_once("kernel void ")) {
                ("c", Some((_, rest))) => format!("{}.cl", rest.split('(').next().unwrap()),
                ("toml", _) if block.contains("kernel = ") => "preset.toml".into(),
                _ => continue,
            };
            assert_eq!(
                sandbox.write(&name, block).run(&format!("render {name} --frames 2 -o out.png")).expect(0, &[]).stderr,
                ""
            );
            ran += 1;
        }
    }
    assert!(ran >= 6);
}
