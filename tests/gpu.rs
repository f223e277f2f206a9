//! What only a GPU that shares with GL can show. Run them with
//! `cargo test --release --test gpu -- --ignored --test-threads 1`.

#![allow(clippy::unwrap_used, dead_code, reason = "it shares the other tests' helpers, and needs only some")]

#[path = "gpu/bounds.rs"]
mod bounds;
#[path = "gpu/idioms.rs"]
mod idioms;
mod support;

use crate::support::{
    Sandbox, eventually, flat, repository,
    window::{CANVAS, Display, Window},
};
use image::{RgbaImage, imageops};
use std::time::{Duration, Instant};

const LINKS: [&str; 3] = ["copy", "shared", "external"];

fn sandbox() -> Sandbox {
    Sandbox::new().with("KERNELPAD_DEVICE", "").with("RUSTICL_ENABLE", "")
}

/// The canvas, once it has stood still for a moment.
fn still(window: &Window, region: [u32; 4]) -> RgbaImage {
    let (mut last, mut since) = (window.display.capture(region), Instant::now());
    eventually("a still picture", || {
        let now = window.display.capture(region);
        if now != std::mem::replace(&mut last, now.clone()) {
            since = Instant::now();
        }
        since.elapsed() > Duration::from_millis(250)
    });
    last
}

fn is_varied(picture: &RgbaImage) -> bool {
    picture.pixels().collect::<std::collections::HashSet<_>>().len() > 2
}

#[test]
#[ignore = "needs a GPU"]
fn every_link_gives_the_same_pixels_through_resizes_and_a_reload() {
    let sandbox = sandbox();
    let pictures = LINKS.map(|link| {
        sandbox.write("aurora.cl", std::fs::read(repository("kernels/aurora.cl")).unwrap());
        let window = Window::open(&sandbox, &format!("aurora.cl --paused --link {link}"));
        window.wait_for_log("frame 0, final");
        let before = still(&window, CANVAS);
        for size in [["1000", "613"], ["1277", "500"], ["1280", "720"]] {
            window.manage("windowsize", &size);
            still(&window, CANVAS);
        }
        let finals = sandbox.read("log").matches("final").count();
        sandbox.edit("aurora.cl", "get_global_id(1));", "get_global_id(1)); glow *= 2;");
        eventually("the edit's final build", || sandbox.read("log").matches("final").count() > finals);
        let after = still(&window, CANVAS);
        assert!(is_varied(&before) && before != after, "over {link}");
        [before, after]
    });
    assert!(pictures[0] == pictures[1], "shared differs from copy");
    assert!(pictures[0] == pictures[2], "external differs from copy");
}

#[test]
#[ignore = "needs a GPU"]
fn every_preset_gives_the_same_pixels_over_every_link() {
    let (sandbox, presets) = (sandbox(), crate::support::presets());
    let pictures = LINKS.map(|link| {
        let window = Window::open(&sandbox, &format!("gradient.cl --paused --link {link}"));
        window.wait_for_log("frame 0, final");
        let show = |name: &String| {
            window.press("ctrl+p");
            window.xdotool(&["type", name]);
            window.press("Return");
            window.wait_for_log(&format!("{name}, frame 0, final"));
            window.press("F7 F6");
            window.wait_for_log(&format!("{name}, frame 1, final"));
            still(&window, CANVAS)
        };
        presets.iter().map(show).collect::<Vec<_>>()
    });
    let mut sheet = RgbaImage::new(9 * 200, 3 * 252);
    for (index, picture) in (0..).zip(&pictures[2]) {
        imageops::overlay(&mut sheet, &imageops::thumbnail(picture, 200, 252), index % 9 * 200, index / 9 * 252);
    }
    sheet.save(std::env::temp_dir().join("kernelpad-presets.png")).unwrap();
    for (index, name) in presets.iter().enumerate() {
        assert!(is_varied(&pictures[0][index]), "{name} is blank");
        assert!(
            pictures.iter().all(|over_link| over_link[index] == pictures[0][index]),
            "{name} differs between links"
        );
    }
}

#[test]
#[ignore = "needs a GPU"]
fn with_gl_on_another_device_auto_copies_and_says_why() {
    let sandbox = sandbox().with("__GLX_VENDOR_LIBRARY_NAME", "mesa").with("LIBGL_ALWAYS_SOFTWARE", "1");
    let window = Window::open(sandbox.write("k.cl", flat(10, 20)), "k.cl");
    window.wait_for([10, 20, 51]);
    window.wait_for_log("link copy");
    window.wait_for_log("another device");
}

/// Shows a picture over `link`, has `harm` done, and sees the next edit's picture.
fn survives(link: &str, harm: impl Fn(&Sandbox, &Window)) {
    let sandbox = sandbox();
    let window = Window::open(sandbox.write("k.cl", flat(10, 20)), &format!("k.cl --link {link} --size 8x8"));
    window.wait_for([10, 20, 51]);
    harm(&sandbox, &window);
    let mended = Instant::now();
    sandbox.write("k.cl", flat(30, 40));
    window.wait_for([30, 40, 51]);
    println!("{link}: a picture {:.2?} after the mending save", mended.elapsed());
    // Over `shared`, Stop has started another app.
    window.press("ctrl+q");
    eventually("all processes to end", || sandbox.processes().is_empty());
}

fn fault(link: &str, case: &str, said: &str) {
    survives(link, |sandbox, window| {
        sandbox.write("k.cl", sandbox.read(case));
        window.wait_for_log(said);
    });
}

#[test]
#[ignore = "needs a GPU"]
fn every_link_survives_an_overrun_and_a_very_long_kernel() {
    let long = "kernel void long_one(global uint *out) // @size 32\n\
                { uint x = 1; for (long i = 0; i < 1000000000L; i++) x = (x ^ x >> 7) * 1664525u + 1u; out[get_global_id(0)] = x; }";
    for link in LINKS {
        fault(link, "one_past_end.cl", "wrote past the end of `out`");
        survives(link, |sandbox, window| {
            sandbox.write("k.cl", long);
            window.wait_for_stop_banner();
            window.press("shift+F5");
        });
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn every_link_survives_a_wild_write() {
    for link in LINKS {
        survives(link, |sandbox, window| {
            sandbox.write("k.cl", sandbox.read("wild_write.cl"));
            window.wait_for_log("k.cl:4:5: error: kernel `wild` wrote past the end of `out` (64 elements)");
            window.wait_for_error(true);
        });
    }
}

#[test]
#[ignore = "needs a GPU"]
fn the_console_and_the_inspector_say_the_same_over_every_link() {
    let sandbox = sandbox();
    sandbox.write("k.cl", "// @canvas 4 4\nkernel void k(global float *out, int frame) { int i = get_global_id(0); out[i] = 1.0f / i; if (i == 5) printf(\"%d %d\\n\", i, frame); }");
    let screens = LINKS.map(|link| {
        let window = Window::open(&sandbox, &format!("k.cl --paused --link {link}"));
        window.wait_for_log("frame 0, final");
        window.press("ctrl+3 F6 F6");
        window.wait_for_log("frame 2, final");
        let console = still(&window, [0, 470, 600, 250]);
        window.press("ctrl+4");
        window.xdotool(&["mousemove", "700", "150", "sleep", "0.2", "mousemove", "701", "151"]);
        let inspector = still(&window, [500, 28, 524, 640]);
        assert!(inspector.pixels().any(|pixel| pixel.0 == [0, 255, 255, 255]), "infinity is not marked over {link}");
        for (keys, name) in [("ctrl+5 F5", "profiler"), ("ctrl+6", "lab")] {
            window.press(keys);
            std::thread::sleep(Duration::from_secs(1));
            window
                .display
                .capture([0, 0, 1280, 720])
                .save(std::env::temp_dir().join(format!("kernelpad-{name}-{link}.png")))
                .unwrap();
        }
        window.press("ctrl+6");
        (console, inspector)
    });
    assert!(screens[0].1 == screens[1].1 && screens[0].1 == screens[2].1, "the inspector differs");
    // A first run prints for its draft too, so the two later ones are compared.
    assert!(screens[1].0 == screens[2].0, "the console differs");
}

#[test]
#[ignore = "needs a GPU"]
fn a_kernel_without_arguments_builds_and_a_file_without_kernels_says_so() {
    let sandbox = sandbox();
    for empty in ["", "float half_of(float x) { return x / 2; }"] {
        sandbox.write("k.cl", empty).run("render k.cl -o out.png").expect(1, &["there is no kernel"]);
    }
    sandbox
        .write("k.cl", "kernel void hello(void) {}\nkernel void k(global int *out, int n) { *out = n; } // @default 7");
    assert_eq!(sandbox.dump("k.cl --size 1x1", ["out"])[0].1, [7.0]);
}

#[test]
#[ignore = "needs a GPU"]
fn the_exported_c_host_shares_its_texture_and_its_vertices() {
    let display = Display::start();
    let sandbox = sandbox().with("DISPLAY", &display.name);
    for preset in ["julia", "life", "waves"] {
        crate::support::assert_host_matches(&sandbox, preset, "c", "link: shared");
    }
}

#[test]
#[ignore = "needs a GPU"]
fn names_large_structs_and_image_helpers_are_right() {
    support::quirks::assert_names_are_the_user_s(&sandbox());
    support::quirks::assert_large_structs_keep_their_layout(&sandbox());
    support::quirks::assert_helpers_read_images(&sandbox());
}

/// As every driver but NVIDIA's does. NVIDIA refuses to write an object that is not acquired.
#[test]
#[ignore = "needs a GPU"]
fn surfaces_may_change_hands_on_the_gl_thread() {
    let sandbox = sandbox().with("KERNELPAD_ACQUIRE_ON_GL_THREAD", "1");
    let window = Window::open(sandbox.write("k.cl", flat(0, 20)), "k.cl --link shared");
    for (red, size) in [(10, ["1100", "613"]), (20, ["1277", "500"]), (30, ["1280", "720"])] {
        sandbox.write("k.cl", flat(red, 20));
        window.manage("windowsize", &size);
        window.wait_for([red, 20, 51]);
    }
    sandbox.write("k.cl", sandbox.read("shrink.cl").replace("0.99", "1"));
    window.wait_for([255; 3]);
    let log = sandbox.read("log");
    assert!(log.contains("link shared") && !log.contains("copy link"), "{log}");
}

#[test]
#[ignore = "needs a GPU"]
fn macros_and_conditionals_mean_what_they_do_to_the_compiler() {
    support::macros::assert_values_are_the_compiler_s(&sandbox());
    support::macros::assert_options_follow_arms(&sandbox());
    support::macros::assert_positions_are_the_user_s(&sandbox());
}
