//! Macros and conditionals mean to kernelpad what they mean to the compiler.

use crate::{
    app::Panels,
    support::{Sandbox, assert_pixels, drivers, macros},
};

#[test]
fn annotations_get_the_compiler_s_values() {
    drivers().iter().for_each(macros::assert_values_are_the_compiler_s);
}

#[test]
fn options_count_only_in_live_arms() {
    drivers().iter().for_each(macros::assert_options_follow_arms);
}

#[test]
fn line_and_file_are_the_user_s() {
    drivers().iter().for_each(macros::assert_positions_are_the_user_s);
}

#[test]
fn a_macro_has_its_value_at_the_annotation() {
    let sandbox = Sandbox::new();
    let kernel = "#define N 2\nkernel void a(global int *first) {} // @size N\n#undef N\n#define N 3\n\
                  kernel void b(global int *second) {} // @size N\n#undef N";
    let [(first, _), (second, _)] = sandbox.write("k.cl", kernel).dump("k.cl", ["first", "second"]);
    assert_eq!((first, second), (vec![2], vec![3]));
}

#[test]
fn a_macro_that_cannot_be_used_says_why() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "#define W 62+2\n#define T float\nkernel void k(global int *out, int n) {} // @default W");
    let size = |expression: &str| format!("k.cl --size 2x1 --annotate out=@size~{expression}");
    sandbox.run(&format!("check {}", size("T"))).expect(1, &["no fixed number of the macro T"]);
    sandbox.run(&format!("check {}", size("width*W"))).expect(1, &["C would take it apart in `width*W`: write (W)"]);
    for (expression, count) in [("width*(W)", 128), ("width+W", 66), ("width*max(W*W,n)", 376)] {
        assert_eq!(sandbox.dump(&size(expression), ["out"])[0].0, [count], "{expression}");
    }
}

#[test]
fn a_header_that_a_macro_names_does_not_go_stale() {
    let sandbox = Sandbox::new();
    let kernel = "#include HEADER\nkernel void k(global int *out) // @size 1\n{ *out = VALUE; }";
    sandbox.write("k.cl", format!("#define HEADER \"{}\"\n{kernel}", sandbox.path("value.h").display()));
    for value in [1, 2] {
        assert_eq!(
            sandbox.write("value.h", format!("#define VALUE {value}")).dump("k.cl", ["out"])[0].1,
            [f64::from(value)]
        );
    }
    sandbox.write("k.cl", format!("#define QUOTE(x) #x\n#define HEADER QUOTE(value.h)\n{kernel}"));
    sandbox.run("check k.cl").expect(1, &["k.cl:3:1: error", "write the name of this header out"]);
}

#[test]
fn a_header_is_tested_for_where_it_would_be_included_from() {
    let sandbox = Sandbox::new();
    let kernel = "#if __has_include(<kernelpad/hash.h>) && __has_include(\"own.h\")\n#include \"own.h\"\n#else\n#define VALUE 1\n#endif\n\
                  kernel void k(global int *out) // @size 1\n{ *out = VALUE; }";
    assert_eq!(sandbox.write("sub/k.cl", kernel).dump("sub/k.cl", ["out"])[0].1, [1.0]);
    assert_eq!(sandbox.write("sub/own.h", "#define VALUE 2").dump("sub/k.cl", ["out"])[0].1, [2.0]);
}

#[test]
fn the_window_follows_edits_of_arms_and_of_macros_in_annotations() {
    let sandbox = Sandbox::new();
    let kernel = "// @canvas 2 2\n#define GREEN (2 * 10.0f)\n#define BLUE 3+4\n#if 1 > 2\n// @options -DRED=1\n#else\n// @options -DRED=2\n#endif\n\
                  kernel void k(global uchar4 *out,\n float green, // @is GREEN\n int blue) // @is 9\n\
                  { out[get_global_id(0)] = (uchar4)(RED, green, blue, 0); }";
    let mut panels = Panels::with(&sandbox, kernel);
    assert_pixels(&panels.picture, (2, 2), |_, _| [2, 20, 9]);
    for (old, new, color) in
        [("1 > 2", "3 > 2", [1, 20, 9]), ("10.0f", "15.0f", [1, 30, 9]), ("@is 9", "@is 2*BLUE", [1, 30, 10])]
    {
        let before = panels.picture.clone();
        sandbox.edit("k.cl", old, new);
        panels.until("another picture", |panels| panels.picture != before);
        assert_pixels(&panels.picture, (2, 2), |_, _| color);
    }
}
