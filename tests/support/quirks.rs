//! Checks of what drivers get wrong or tell in their own way, which every driver must pass, a GPU's too.

use super::{Sandbox, assert_pixels};

pub fn assert_names_are_the_user_s(sandbox: &Sandbox) {
    let kernel = "typedef struct { int cross; } Pair;\nstruct dot { int fract; };\n\
        kernel void k(global uchar4 *length, // @size 3 2 @show\n int step, // @default 10\n int distance,\n\
        Pair mix, constant struct dot *sign,\n int _cl_own) // @default 3\n\
        { length[get_global_id(0)] = (uchar4)(step + _cl_own, distance, mix.cross + sign->fract, 0); }";
    let arguments = "k.cl --set distance=20 --set mix.cross=30 --set sign.fract=4";
    assert_pixels(&sandbox.write("k.cl", kernel).render(arguments), (3, 2), |_, _| [13, 20, 34]);
    assert!(!sandbox.run("check k.cl").expect(0, &[]).stdout.contains("warning"));
}

pub fn assert_large_structs_keep_their_layout(sandbox: &Sandbox) {
    // 16,383 and 16,384 put the size and the offset just on the edge of 16 bits.
    for pad in [16_383, 16_384, 17_000, 300_000] {
        let kernel = format!(
            "typedef struct {{ int pad[{pad}]; int last; }} Big;\n// @global 2\n\
             kernel void k(global Big *out) // @size 2\n{{ out[get_global_id(0)].last = 7 + get_global_id(0); }}"
        );
        sandbox.write("k.cl", kernel).run("render k.cl --dump out=out.npy").expect(0, &[]);
        let file = std::fs::read(sandbox.path("out.npy")).unwrap();
        let (header, records) = file.split_at(file.len().checked_sub(8 * (pad + 1)).expect("two whole records"));
        assert!(header.len() < 256 && String::from_utf8_lossy(header).contains(&pad.to_string()));
        let lasts: Vec<_> = records.chunks(4 * (pad + 1)).map(|record| &record[4 * pad..]).collect();
        assert_eq!(lasts, [7, 8].map(i32::to_le_bytes));
    }
}

pub fn assert_helpers_read_images(sandbox: &Sandbox) {
    let kernel = "static float3 shade(read_only image2d_t in, int2 p, float gain) { return read_imagef(in, p).xyz * gain; }\n\
        __attribute__((noinline)) float one(void) { return 1; }\n\
        kernel void k(read_only image2d_t in, // @size 3 2 @format rgba32f @fill 0.1\n write_only image2d_t out) // @size 3 2\n\
        { int2 p = (int2)(get_global_id(0), get_global_id(1)); write_imagef(out, p, (float4)(shade(in, p, 2), one())); }";
    assert_pixels(&sandbox.write("k.cl", kernel).render("k.cl"), (3, 2), |_, _| [51; 3]);
    assert!(!sandbox.run("check k.cl").expect(0, &[]).stdout.contains("warning"));
    sandbox.edit("k.cl", "one())); }", "one()));\n");
    sandbox.run("check k.cl").expect(1, &["k.cl:5:", "expected '}'"]);
    sandbox.edit("k.cl", "static float3", "static oops");
    sandbox.run("check k.cl").expect(1, &["k.cl:1:8: error"]);
}
