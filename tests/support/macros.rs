//! Checks of the preprocessor that every driver must pass, a GPU's too.

use super::Sandbox;

pub fn assert_values_are_the_compiler_s(sandbox: &Sandbox) {
    let macros = "#define W 62+2\n#define AREA W*W\n#define OCTAL 010\n#define BYTE (uchar)300\n#define HALF 7/2\n\
        #define SHIFT 1<<4\n#define WRAPPED (0u-1)/65536\n#define LOW -(1L<<40)/(1L<<30)\n#define SQUARE(x) ((x)*(x))\n\
        #define CHOICE (SQUARE(3) > 8 ? 'a' : 5 % 3)\ntypedef struct { char c; float3 v; } S;\nenum { FIVE = 5 };\n\
        #define BYTES (sizeof(S) + FIVE)\n#define TAU (2 * M_PI_F)\n#define TINY (-1e-30f / 3)\n#define SEED (~0UL - 2)\n\
        #define WHOLE (10 / 4) << 3u\n#define REAL (float)10 / 4\n";
    let cases = [
        ("W*W", 188.0),
        ("AREA", 188.0),
        ("(W)*(W)", 4096.0),
        ("OCTAL", 8.0),
        ("BYTE", 44.0),
        ("HALF", 3.0),
        ("1/OCTAL", 0.125),
        ("SHIFT+1", 32.0),
        ("WRAPPED", 65535.0),
        ("LOW", -1024.0),
        ("CHOICE", 97.0),
        ("BYTES", 37.0),
        ("TAU", f64::from(std::f32::consts::TAU)),
        ("TINY", f64::from(-1e-30_f32 / 3.0)),
        ("WHOLE", 16.0),
        ("REAL", 2.5),
        ("GIVEN*2", 7.0),
    ];
    let (fill, count) = (cases.map(|(text, _)| text).join(" "), cases.len());
    let kernel = format!(
        "{macros}// @global 1\nkernel void k(global float *out, // @size {count} @fill {fill}\n\
         global int *rest, // @size 1\n ulong seed) // @default SEED\n{{ *rest = seed % 1000; }}"
    );
    let [(_, out), (_, rest)] = sandbox.write("k.cl", kernel).dump("k.cl -D GIVEN=1+3", ["out", "rest"]);
    assert_eq!((out, rest), (cases.map(|(_, value)| value).into(), vec![((u64::MAX - 2) % 1000) as f64]));
}

pub fn assert_options_follow_arms(sandbox: &Sandbox) {
    let kernel = "#if __OPENCL_VERSION__ < 100\n// @options -DA=1 -no-such-option\n#else\n// @options -DA=2 -I lib\n#endif\n\
        #ifdef WIDE\n// @options -DB=10\n#elif A == 2\n// @options -DB=20\n#endif\n#ifndef C\n// @options -DC=300\n#endif\n\
        #ifdef NEVER\n// @options -DD=9\n#endif\n#include <d.h>\n\
        kernel void k(global int *out) // @size 1\n{ *out = A + B + C + D; }";
    sandbox.write("k.cl", kernel).write("lib/d.h", "#ifndef D\n#define D 4000\n#endif");
    assert_eq!(sandbox.dump("k.cl", ["out"])[0].1, [4322.0]);
    assert_eq!(sandbox.dump("k.cl -D WIDE", ["out"])[0].1, [4312.0]);
}

pub fn assert_positions_are_the_user_s(sandbox: &Sandbox) {
    let header = "\n#define HERE __LINE__\n#define JOIN2(a, b) a##b\n#define JOIN(a, b) JOIN2(a, b)\n#define NAME __FILE__\n\
                  static int line(void) { return __LINE__; }\nstatic int length_of_name(void) { return sizeof(NAME); }\n#define INT int";
    let kernel = "#include <kernelpad/hash.h>\n#include \"place.h\"\n// @global 1\nkernel void k(global INT *out) // @size 6\n{\n\
                  out[0] = __LINE__; out[1] = line();\nout[2] = HERE;\nint JOIN(on, HERE) = 1; out[3] += on8;\n\
                  out[4] = sizeof(__FILE__); out[5] = length_of_name();\n}";
    sandbox.write("place.h", header).write("k.cl", kernel);
    let lengths = ["k.cl", "place.h"].map(|name| name.len() as f64 + 1.0);
    assert_eq!(sandbox.dump("k.cl -D UNUSED", ["out"])[0].1, [6.0, 6.0, 7.0, 1.0, lengths[0], lengths[1]]);
    sandbox.edit("k.cl", "on8;", "on8 + missing;");
    sandbox.run("check k.cl").expect(1, &["k.cl:8:41: error"]);
}
