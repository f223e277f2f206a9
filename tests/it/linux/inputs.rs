//! Data is read as it was meant, or refused at once with the cause.

use crate::support::{Sandbox, assert_pixels, binary};
use std::fs;

/// Runs a script with NumPy as `np`, in the sandbox.
fn numpy(sandbox: &Sandbox, script: &str) {
    sandbox
        .write("make.py", format!("import numpy as np\n{script}"))
        .execute("/usr/bin/python3", "make.py")
        .expect(0, &[]);
}

const BALLS: &str = "typedef struct { float3 at; float mass; short ids[2]; } Ball;\n// @global 1\n\
    kernel void k(global const Ball *balls,\n global float *out) // @size 6\n\
    { Ball b = balls[1]; vstore3(b.at, 0, out); out[3] = b.mass; out[4] = b.ids[0]; out[5] = b.ids[1]; }";

#[test]
fn members_of_unknown_layout_keep_their_bytes_or_the_file_is_refused() {
    let sandbox = Sandbox::new();
    let script = "np.save('alike', np.array([(1, 2)], [('a', '>i4'), ('u', '>i4')]))\n\
        np.save('swapped', np.array([(2, 1)], [('u', 'i4'), ('a', 'f4')]))\n\
        np.save('wider', np.array([(1, 2)], [('a', 'f8'), ('u', 'i4')]))";
    numpy(&sandbox, script);
    for (member, read) in
        [("union { int i; float f; } u", "u.i"), ("union { int u; float f; }", "u"), ("Row u", "u[0]")]
    {
        let kernel = format!(
            "typedef int Row[1];\ntypedef struct {{ float a; {member}; }} S;\n// @global 1\n\
             kernel void k(global const S *s,\n global float *out) // @size 2\n{{ out[0] = s->a; out[1] = s->{read}; }}"
        );
        sandbox.write("k.cl", kernel);
        assert_eq!(sandbox.dump("k.cl --annotate s=@load~alike.npy", ["out"])[0].1, [1.0, 2.0], "{member}");
        for file in ["swapped", "wider"] {
            sandbox.run(&format!("check k.cl --annotate s=@load~{file}.npy")).expect(1, &["its own layout"]);
        }
    }
}

#[test]
fn records_are_converted_by_field() {
    let sandbox = Sandbox::new();
    let script = "def save(name, fields, align=False, names=('at', 'mass', 'ids')):\n\
        \x20   a = np.zeros(2, np.dtype(fields, align=align))\n\
        \x20   for field, value in zip(names, [(1, 2, 3, 9), 4, (5, 6)]):\n\
        \x20       like = a[field][1]\n\
        \x20       a[field][1] = value[:len(like)] if np.ndim(value) else value\n\
        \x20   np.save(name, a)\n\
        save('integers', [('at', 'i4', 3), ('mass', 'i8'), ('ids', 'u1', 2)])\n\
        save('big', [('at', '>f4', 3), ('mass', '>f8'), ('ids', '>i2', 2)])\n\
        save('reordered', [('ids', 'i2', 2), ('label', 'U3'), ('mass', 'f8'), ('extra', 'u1'), ('at', 'f4', 4)], True)\n\
        save('lanes', [('at', [(('x', 's0'), 'f4'), ('s1', 'f4'), ('s2', 'f4'), ('padding0', 'f4')]), ('mass', 'f4'), ('ids', 'i2', 2)])\n\
        save('unnamed', '3f4,f4,2i2', names=('f0', 'f1', 'f2'))\n\
        save('capitals', [('IDS', 'i2', 2), ('Mass', 'f4'), ('AT', 'f4', 3)], names=('AT', 'Mass', 'IDS'))\n\
        save('renamed', [('at', 'f4', 3), ('m', 'f4'), ('ids', 'i2', 2)], names=('at', 'm', 'ids'))\n\
        np.save('lacking', np.zeros(2, [('mass', 'f4'), ('at', 'f4', 3), ('tags', 'i2', 2)]))\n\
        np.save('short', np.zeros(2, [('at', 'f4', 2), ('mass', 'f4'), ('ids', 'i2', 2)]))\n\
        np.save('large', np.full(2, 70000, [('at', 'f4', 3), ('mass', 'f4'), ('ids', 'i4', 2)]))\n\
        np.save('fortran', np.asfortranarray(np.arange(24, dtype='>i2').reshape(2, 3, 4)))";
    numpy(sandbox.write("k.cl", BALLS), script);
    let expected = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    sandbox.run("render k.cl --annotate balls=@load~big.npy --dump balls=ours.npy").expect(0, &[]);
    for file in ["integers", "big", "reordered", "lanes", "unnamed", "capitals", "renamed", "ours"] {
        assert_eq!(sandbox.dump(&format!("k.cl --annotate balls=@load~{file}.npy"), ["out"])[0].1, expected, "{file}");
    }
    for (file, words) in
        [("lacking", "no numbers called `ids`"), ("short", "`at` has 2 numbers"), ("large", "70000 does not fit short")]
    {
        sandbox.run(&format!("check k.cl --annotate balls=@load~{file}.npy")).expect(1, &[words]);
    }
    sandbox.run("check k.cl --annotate balls=@load~renamed.npy").expect(0, &["no field called mass, so its fields"]);
    sandbox.write("k.cl", "kernel void k(global int4 *out) {} // @load fortran.npy");
    sandbox.run("render k.cl --dump out=c.npy").expect(0, &[]);
    numpy(
        &sandbox,
        "assert (np.load('c.npy') == np.load('fortran.npy')).all()\nassert np.load('ours.npy')['mass'][1] == 4",
    );
}

#[test]
fn a_header_that_claims_too_much_or_nests_deeply_takes_no_time_or_memory() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "typedef struct { float a; } S;\nkernel void k(global S *in,\n global float *out) // @size 1\n{ *out = in->a; }");
    sandbox.write("claims.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff{}");
    let capped = format!("--as=3000000000 {} check k.cl --annotate in=@load~claims.npy", binary().display());
    sandbox.execute("prlimit", &capped).expect(1, &["its header claims 4294967295 bytes"]);
    let script = "for depth in 17, 90:\n\
        \x20   fields = np.dtype('f4')\n\
        \x20   for _ in range(depth): fields = np.dtype([('a', fields)])\n\
        \x20   np.save(f'nested{depth}', np.array([7], 'f4').view(fields))";
    numpy(&sandbox, script);
    let bounded = |arguments: &str| sandbox.execute("timeout", &format!("60 {} {arguments}", binary().display()));
    bounded("check k.cl --annotate in=@load~nested90.npy").expect(1, &["its header cannot be read"]);
    assert_eq!(sandbox.dump("k.cl --annotate in=@load~nested17.npy", ["out"])[0].1, [7.0]);
}

#[test]
fn a_jpeg_that_is_cut_short_is_refused() {
    let sandbox = Sandbox::new();
    let stripes =
        image::RgbImage::from_fn(128, 128, |x, y| image::Rgb([(x * y) as u8, (x * 37) as u8, (y * 91) as u8]));
    stripes.save(sandbox.path("whole.jpg")).unwrap();
    let whole = fs::read(sandbox.path("whole.jpg")).unwrap();
    sandbox.write("k.cl", "kernel void k(global uchar4 *in) {} // @load in.jpg");
    let half = &whole[..whole.len() / 2];
    for damaged in [half, &[half, b"\xff\xd9"].concat(), &whole[..whole.len() - 40]] {
        sandbox.write("in.jpg", damaged).run("check k.cl").expect(1, &["in.jpg: the JPEG is cut short or damaged"]);
    }
    // Phones append a movie to the picture, and some cameras leave out its end marker.
    let expected = image::open(sandbox.path("whole.jpg")).unwrap().into_rgb8();
    for sound in [&[&whole[..], b"more"].concat(), &whole[..whole.len() - 2]] {
        let picture = sandbox.write("in.jpg", sound).render("k.cl");
        assert_pixels(&picture, (128, 128), |x, y| expected.get_pixel(x, y).0.map(u32::from));
    }
    // ffmpeg's chroma is sampled in an unusual way.
    sandbox.execute("ffmpeg", "-y -f lavfi -i testsrc -frames 1 in.jpg").expect(0, &[]);
    sandbox.run("check k.cl").expect(0, &[]);
}

#[test]
fn a_range_that_drivers_cannot_count_is_refused() {
    let sandbox = Sandbox::new();
    for (device, range) in [
        ("Portable", "4294967296~4294967296~@local~1~1"),
        ("Portable", "65536~65536~@local~1~1"),
        ("rusticl", "4294967296~1~@local~32~1"),
    ] {
        let arguments = format!("render gradient.cl -o out.png --device {device} --annotate gradient=@global~{range}");
        sandbox.run(&arguments).expect(1, &["is too large for `gradient`: the limit is 4294967295"]);
    }
}

#[test]
fn an_index_needs_a_whole_vertex() {
    let sandbox = Sandbox::new();
    let kernel = "// @global 1\nkernel void k(global float *at, // @size 1 @layout rgb @draw points @indices order\n\
                  global uint *order) // @size 1\n{ *order = 100; }";
    sandbox.write("k.cl", kernel).run("render k.cl -o out.png").expect(1, &["k.cl:2:", "`at` holds no whole vertex"]);
    let picture = sandbox.render("k.cl --annotate at=@size~3 --size 9x9");
    assert_pixels(&picture, (9, 9), |x, y| [255 * u32::from((x, y) == (4, 4)); 3]);
}

#[test]
fn a_flood_of_warnings_is_counted_and_hides_no_error() {
    let sandbox = Sandbox::new();
    let flood = format!("// {}\nkernel void k(global int *out) // @size oops\n{{}}", "é @rnage ".repeat(10_000));
    let said =
        sandbox.write("k.cl", flood).run("check k.cl").expect(1, &["k.cl:2:35: error", "9901 more findings"]).stdout;
    assert!(said.contains("k.cl:1:15: warning") && said.matches("warning:").count() == 100, "{said}");
}

#[test]
fn a_long_printed_line_keeps_its_characters() {
    let sandbox = Sandbox::new();
    let kernel =
        "kernel void k(global int *out) // @size 1\n{ printf(\"a\"); for (int i = 0; i < 900; i++) printf(\"é\"); }";
    let printed = sandbox.write("k.cl", kernel).run("render k.cl --dump out=out.npy").expect(0, &[]).stdout;
    assert_eq!(printed, format!("a{}", "é".repeat(900)));
}
