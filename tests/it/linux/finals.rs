//! A window that says "final" shows what `render` gives, whatever shortcuts it took on the way.

use crate::support::{
    Sandbox, eventually, flat,
    window::{MIDDLE, Window},
};

/// Opens `k.cl` paused, and waits for the final build's first frame.
fn open_paused<'a>(sandbox: &'a Sandbox, kernel: &str) -> Window<'a> {
    let window = Window::open(sandbox.write("k.cl", format!("// @canvas 1 1\n{kernel}")), "k.cl --paused");
    window.wait_for_log("frame 0, final");
    window
}

/// Edits `k.cl`, and waits until the final build of that has drawn a frame.
#[track_caller]
fn edit(sandbox: &Sandbox, old: &str, new: &str) {
    let finals = || sandbox.read("log").matches(", final").count();
    let before = finals();
    sandbox.edit("k.cl", old, new);
    eventually("the edit's final frame", || finals() > before);
}

/// Steps, so that no draft's picture can still be on the screen, and checks that frame in the window and in `render`.
#[track_caller]
fn assert_step_shows(sandbox: &Sandbox, window: &Window, frame: u32, color: [u8; 3]) {
    window.press("F6");
    window.wait_for_log(&format!("frame {frame}, final"));
    window.wait_for(color);
    assert_eq!(sandbox.render(&format!("k.cl --frames {}", frame + 1)).get_pixel(0, 0).0[..3], color);
}

#[test]
fn a_once_that_counts_in_place_counts_once() {
    let sandbox = Sandbox::new();
    let kernel = "// @once @global 100\nkernel void count(global int *total) { atomic_inc(total); }\n\
                  kernel void paint(global const int *total, // @size 1\n global uchar4 *out) { *out = (uchar4)(*total, 20, 51, 0); }";
    let window = open_paused(&sandbox, kernel);
    assert_step_shows(&sandbox, &window, 1, [100, 20, 51]);
    edit(&sandbox, "@global 100", "@global 70");
    assert_step_shows(&sandbox, &window, 2, [70, 20, 51]);
}

#[test]
fn a_once_that_inverts_a_photo_in_place_inverts_it_once() {
    let sandbox = Sandbox::new();
    image::RgbImage::from_pixel(1, 1, image::Rgb([10, 20, 30])).save(sandbox.path("photo.png")).unwrap();
    let kernel =
        "// @once\nkernel void invert(global uchar4 *photo) // @load photo.png\n{ *photo = (uchar)255 - *photo; }";
    let window = open_paused(&sandbox, kernel);
    assert_step_shows(&sandbox, &window, 1, [245, 235, 225]);
}

/// A `@once` paints `red` after `prelude`, which is then edited.
fn assert_once_follows(prelude: &str, red: &str, (old, new): (&str, &str), [before, after]: [u8; 2]) {
    let sandbox = Sandbox::new();
    let kernel =
        format!("{prelude}\n\n// @once\nkernel void k(global uchar4 *out) {{ *out = (uchar4)({red}, 20, 51, 0); }}");
    let window = open_paused(&sandbox, &kernel);
    window.wait_for([before, 20, 51]);
    sandbox.edit("k.cl", old, new);
    window.wait_for([after, 20, 51]);
}

#[test]
fn a_once_follows_a_macro_in_the_options() {
    assert_once_follows("// @options -DN=40", "N", ("=40", "=90"), [40, 90]);
}

#[test]
fn a_once_follows_a_typedef() {
    assert_once_follows("typedef short cell;", "10 * sizeof(cell)", ("short", "long"), [20, 80]);
}

#[test]
fn a_once_follows_an_enum() {
    assert_once_follows("enum { DARK, LIGHT };", "50 * LIGHT", ("DARK, ", "DARK, DIM, "), [50, 100]);
}

#[test]
fn a_once_follows_the_order_of_fields() {
    let order = ("int a; int b;", "int b; int a;");
    assert_once_follows("typedef struct { int a; int b; } pair;", "((pair){30, 60}).a", order, [30, 60]);
}

#[test]
fn a_once_follows_a_variadic_macro_s_argument() {
    let prelude = "#define LAST(first, ...) (__VA_ARGS__)";
    assert_once_follows(prelude, "LAST(1, 33)", ("1, 33", "1, 66"), [33, 66]);
}

#[test]
fn a_once_follows_a_pasted_macro() {
    let prelude = "#define RED_LEVEL 25\n#define LEVEL(name) name##_LEVEL";
    assert_once_follows(prelude, "LEVEL(RED)", ("LEVEL 25", "LEVEL 75"), [25, 75]);
}

const HEAT: &str = "// @global 1\nkernel void source(global int *heat) // @size 2\n{ heat[0] = 1; }\n\
                    kernel void warm(global int *heat) { heat[get_global_id(0)] += 10; }\n\
                    kernel void paint(global const int *heat, global uchar4 *out) { *out = (uchar4)(min(heat[1], 250), 20, 51, 0); }";

#[test]
fn memory_that_is_partly_set_and_then_added_to_is_no_still_picture() {
    let sandbox = Sandbox::new();
    Window::open(sandbox.write("k.cl", HEAT), "k.cl --size 1x1").wait_for([250, 20, 51]);
}

#[test]
fn memory_that_is_partly_set_and_then_added_to_does_not_creep_while_paused() {
    let sandbox = Sandbox::new();
    let window = open_paused(&sandbox, HEAT);
    assert_step_shows(&sandbox, &window, 1, [20, 20, 51]);
    edit(&sandbox, "20, 51", "21, 51");
    edit(&sandbox, "21, 51", "22, 51");
    assert_step_shows(&sandbox, &window, 2, [30, 22, 51]);
}

#[test]
fn what_an_older_text_wrote_is_gone() {
    let sandbox = Sandbox::new();
    let kernel =
        "kernel void k(global uchar4 *out, float time) { out[0].x = 90; out[0].y = 20; out[0].z = 51 + 0 * time; }";
    let window = open_paused(&sandbox, kernel);
    assert_step_shows(&sandbox, &window, 1, [90, 20, 51]);
    edit(&sandbox, "out[0].x = 90; ", "");
    assert_step_shows(&sandbox, &window, 2, [0, 20, 51]);
}

#[test]
fn a_preset_s_value_counts_again_once_the_preset_is_saved() {
    let sandbox = Sandbox::new();
    let kernel = "kernel void k(global uchar4 *out,\n int red) // @default 10\n{ *out = (uchar4)(red, 20, 51, 0); }";
    let preset = "kernel = \"k.cl\"\nsize = [1, 1]\n[values]\nred = 50\n";
    let window = Window::open(sandbox.write("k.cl", kernel).write("p.toml", preset), "p.toml");
    window.wait_for([50, 20, 51]);
    sandbox.edit("k.cl", "@default 10", "@default 100");
    window.wait_for([100, 20, 51]);
    sandbox.edit("p.toml", "50", "150");
    window.wait_for([150, 20, 51]);
    sandbox.edit("k.cl", "@default 100", "@default 200");
    window.wait_for([200, 20, 51]);
    sandbox.write("p.toml", sandbox.read("p.toml"));
    window.wait_for([150, 20, 51]);
}

#[test]
fn a_click_on_a_pixel_leaves_an_error_standing() {
    let sandbox = Sandbox::new();
    let window = open_paused(&sandbox, &flat(10, 20).replace("    write_", "    printf(\"x\\n\"); write_"));
    window.press("ctrl+3");
    sandbox.edit("k.cl", "// @canvas 1 1\n", "// @canvas 1 1\n/* ");
    window.wait_for_error(true);
    window.click((MIDDLE.0, 250));
    // The focus has been taken once its mark shows, and a step then finds the session at rest.
    let is_marked = || window.display.capture([0, 0, 1280, 720]).pixels().any(|pixel| pixel.0 == [144, 238, 144, 255]);
    eventually("the mark of the pixel", is_marked);
    sandbox.run("check gradient.cl").expect(0, &[]);
    window.press("F6");
    window.wait_for_log("frame 1, final");
    window.wait_for_error(true);
}

#[test]
fn a_kernel_file_that_a_preset_names_before_it_exists_is_watched() {
    let sandbox = Sandbox::new();
    let window = Window::open(sandbox.write("k.cl", flat(10, 20)).write("p.toml", "kernel = \"k.cl\"\n"), "p.toml");
    window.wait_for([10, 20, 51]);
    sandbox.edit("p.toml", "k.cl", "later/new.cl");
    window.wait_for_any_error();
    sandbox.write("later/new.cl", flat(30, 20));
    window.wait_for([30, 20, 51]);
}
