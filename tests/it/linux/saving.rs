//! No work is lost and no file is harmed through the real window.

use crate::support::{
    Sandbox, assert_pixels, eventually, flat,
    window::{CANVAS, Window},
};
use std::fs;

/// Its first line ends in the red of the picture, so that `ctrl+e End DIGIT` changes that.
fn red(value: u8) -> String {
    format!("#define RED {value}\n{}", flat(0, 20).replace("0.0f", "RED"))
}

const LEVEL: &str = "kernel void k(global uchar4 *out,\n int level) // @range 0 2 @default 0\n\
                     { out[get_global_id(0)] = (uchar4)(100 * level, 20, 51, 0); }";

/// Overrides the layout of [`LEVEL`], in its list under "Output".
fn choose_bgrx(window: &Window) {
    window.click((1120, 222));
    window.click((1100, 322));
}

fn recovered_texts(sandbox: &Sandbox) -> String {
    sandbox.list("home/data/recovery").iter().map(|name| sandbox.read(&format!("home/data/recovery/{name}"))).collect()
}

#[test]
fn comments_in_another_encoding_survive_typing_a_kill_and_a_save() {
    let sandbox = Sandbox::new();
    let (red_word, green_word) = (&b"\xea\xf0\xe0\xf1\xed\xfb\xe9"[..], &b"\xe7\xe5\xeb\xe5\xed\xfb\xe9"[..]);
    let file = |value| {
        let text = red(value).replace("#define", "*/ #define");
        [b"/* ", red_word, text.as_bytes(), b"// ", red_word, b"\n// ", green_word, b"\n"].concat()
    };
    let window = Window::open(sandbox.write("k.cl", file(1)), "k.cl");
    window.wait_for([1, 20, 51]);
    window.press("ctrl+e End 7");
    eventually("the recovery file", || recovered_texts(&sandbox).contains("RED 17"));
    drop(window);
    let window = Window::open(&sandbox, "k.cl");
    window.wait_for([17, 20, 51]);
    window.press("ctrl+s");
    eventually("the save", || fs::read(sandbox.path("k.cl")).unwrap() != file(1));
    assert_eq!(fs::read(sandbox.path("k.cl")).unwrap(), file(17));
}

#[test]
fn a_recovery_file_of_release_0_2_comes_back_with_the_file_s_own_bytes() {
    let sandbox = Sandbox::new();
    let file = |value| [red(value).as_bytes(), b"// gr\xf6\xdfe\n"].concat();
    let path = sandbox.write("k.cl", file(1)).path("k.cl");
    let (base, text) = (String::from_utf8_lossy(&file(1)).into_owned(), String::from_utf8_lossy(&file(2)).into_owned());
    let stored = serde_json::json!({ "version": 1, "path": path, "target": path, "text": text, "base": base });
    let name = kernelpad::hash::key(path.to_str().unwrap().as_bytes());
    let window = Window::open(sandbox.write(&format!("home/data/recovery/{name:016x}.json"), stored.to_string()), "");
    window.wait_for([2, 20, 51]);
    window.press("ctrl+s");
    eventually("the save", || fs::read(&path).unwrap() == file(2) && recovered_texts(&sandbox).is_empty());
}

#[test]
fn two_windows_on_one_file_each_keep_their_text() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", red(1));
    let windows = [7, 8].map(|digit| {
        let window = Window::open(&sandbox, "k.cl");
        window.wait_for([1, 20, 51]);
        window.press(&format!("ctrl+e End {digit}"));
        window.wait_for([10 + digit, 20, 51]);
        window
    });
    windows.into_iter().for_each(Window::quit);
    let window = Window::open(&sandbox, "k.cl");
    for red in [18, 17, 18] {
        window.wait_for([red, 20, 51]);
        // "Switch to it", above the editor.
        window.click((380, 66));
    }
}

#[test]
fn quitting_asks_where_the_text_cannot_be_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", red(1)).write("home/data/recovery", "not a folder");
    for (answer, saved) in [("Tab Tab Return", 1), ("Tab Return", 17)] {
        let mut window = Window::open(&sandbox, "k.cl");
        window.wait_for([1, 20, 51]);
        window.press("ctrl+e End 7 ctrl+q");
        window.wait_for_dialog(true);
        assert!(window.app.try_wait().unwrap().is_none());
        window.press(answer);
        eventually("the app to end", || window.app.try_wait().unwrap().is_some());
        assert_eq!(sandbox.read("k.cl"), red(saved));
    }
}

#[test]
fn a_kernel_whose_folder_was_deleted_is_saved_with_its_header() {
    for (keys, saved) in [("ctrl+s", "work/k.cl"), ("ctrl+shift+s", "elsewhere/new.cl")] {
        let sandbox = Sandbox::new();
        let kernel = red(1).replacen('\n', "\n#include \"lib/green.h\"\n", 1).replace(", 20,", ", GREEN,");
        let window =
            Window::open(sandbox.write("work/k.cl", kernel).write("work/lib/green.h", "#define GREEN 30"), "work/k.cl");
        window.wait_for([1, 30, 51]);
        window.press("ctrl+e End 7");
        window.wait_for([17, 30, 51]);
        fs::remove_dir_all(sandbox.path("work")).unwrap();
        window.wait_for_error(true);
        window.press(keys);
        if saved.starts_with("elsewhere") {
            window.type_path(saved);
        }
        window.wait_for_error(false);
        assert_pixels(&sandbox.render(&format!("{saved} --size 1x1")), (1, 1), |_, _| [17, 30, 51]);
    }
}

#[test]
fn a_saved_preset_opens_and_gives_the_same_picture() {
    let sandbox = Sandbox::new();
    let preset = "# Mine.\nkernel = \"k.cl\"\n\n[annotate]\n\"*\" = \"@options -I lib\"  # The right green.\n";
    let kernel = "#include <green.h>\nkernel void k(global uchar4 *out\n)\n{ out[get_global_id(0)] = (uchar4)(RED, GREEN, 51, 0); }";
    sandbox.write("a/p.toml", preset).write("a/k.cl", format!("#define RED 1\n{kernel}"));
    sandbox.write("a/lib/green.h", "#define GREEN 30").write("b/lib/green.h", "#define GREEN 99");
    let window = Window::open(&sandbox, "a/p.toml");
    window.wait_for([1, 30, 51]);
    // A parameter that only the unsaved text has.
    window.press("ctrl+e End BackSpace");
    window.xdotool(&["type", "500 * gain "]);
    window.press("Down Down End");
    window.xdotool(&["type", ", float gain // @range 0.1 0.5 @default 0.3"]);
    window.wait_for([150, 30, 51]);
    window.slide(0.0);
    window.wait_for([50, 30, 51]);
    for path in ["b/q.toml", "a/p.toml"] {
        window.press("ctrl+shift+p");
        window.type_path(path);
        if path == "a/p.toml" {
            // "Replace".
            window.press("Tab Return");
        }
        eventually("the preset", || sandbox.read(path).contains("\ngain = 0.1\n"));
        assert_pixels(&sandbox.render(&format!("{path} --size 1x1")), (1, 1), |_, _| [50, 30, 51]);
    }
    assert_eq!(sandbox.read("a/p.toml"), format!("{preset}\n[values]\ngain = 0.1\n"));
    // The value is the preset's now, so it follows that.
    eventually("the moved value to be let go", || sandbox.list("home/data/adjustments").is_empty());
    sandbox.edit("a/p.toml", "0.1", "0.5");
    window.wait_for([250, 30, 51]);

    window.press("ctrl+shift+s");
    window.type_path("c/copy.cl");
    eventually("the copy", || sandbox.path("c/copy.cl").exists());
    assert_pixels(&sandbox.render("c/copy.toml --size 1x1"), (1, 1), |_, _| [250, 30, 51]);
}

#[test]
fn moved_values_and_overrides_come_back() {
    let sandbox = Sandbox::new();
    let window = Window::open(sandbox.write("k.cl", LEVEL), "k.cl");
    window.wait_for([0, 20, 51]);
    window.slide(0.95);
    choose_bgrx(&window);
    window.wait_for([51, 20, 200]);
    window.quit();
    for (arguments, color) in [
        ("k.cl --set level=1", [51, 20, 100]),
        ("k.cl --annotate out=@show~rgbx", [200, 20, 51]),
        ("k.cl", [51, 20, 200]),
    ] {
        let window = Window::open(&sandbox, arguments);
        window.wait_for(color);
        window.quit();
    }
    sandbox.edit("k.cl", "@default 0", "@default 1");
    Window::open(&sandbox, "k.cl").wait_for([51, 20, 100]);
}

#[test]
fn the_values_of_two_windows_are_joined() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", LEVEL);
    let [slid, overridden] = [(); 2].map(|()| {
        let window = Window::open(&sandbox, "k.cl");
        window.wait_for([0, 20, 51]);
        window
    });
    slid.slide(0.95);
    slid.wait_for([200, 20, 51]);
    choose_bgrx(&overridden);
    overridden.wait_for([51, 20, 0]);
    [slid, overridden].into_iter().for_each(Window::quit);
    Window::open(&sandbox, "k.cl").wait_for([51, 20, 200]);
    assert_eq!(sandbox.list("home/data/adjustments").len(), 1);
}

#[test]
fn opening_a_picture_loads_it_into_the_open_kernel() {
    let sandbox = Sandbox::new();
    image::RgbImage::from_pixel(4, 4, image::Rgb([10, 20, 30])).save(sandbox.path("photo.png")).unwrap();
    let kernel = "kernel void k(global const uchar4 *in, // @fill 1\n global uchar4 *out) { out[get_global_id(0)] = in[get_global_id(0)] + (uchar)1; }";
    let window = Window::open(sandbox.write("k.cl", kernel), "k.cl");
    window.wait_for([2; 3]);
    window.press("ctrl+o");
    window.type_path("photo.png");
    window.wait_for([11, 21, 31]);
}

#[test]
fn a_screenshot_has_the_full_size_while_the_scale_is_lowered() {
    let sandbox = Sandbox::new();
    // The picture tells its own width. Each frame is long, and it moves, so it is never refined by itself.
    let slow = "kernel void k(global uchar4 *out, int width, int frame)\n{ uint x = get_global_id(0) + frame;\n\
                for (int i = 0; i < 1500 * CORES; i++) x = (x ^ x >> 7) * 1664525u + 1u;\n\
                out[get_global_id(0)] = (uchar4)(width < 400 ? 200 : 100, 20, 51, x); }";
    let cores = std::thread::available_parallelism().unwrap();
    let window = Window::open(sandbox.write("k.cl", slow), &format!("k.cl -D CORES={cores}"));
    window.wait_for([200, 20, 51]);
    window.press("F12");
    window.type_path("shot.png");
    eventually("the screenshot", || sandbox.path("shot.png").exists());
    let shot = image::open(sandbox.path("shot.png")).unwrap().into_rgba8();
    assert!(shot.width() >= CANVAS[2] && shot.pixels().all(|pixel| pixel.0 == [100, 20, 51, 255]));
    window.wait_for([200, 20, 51]);
}

#[test]
fn a_recording_asks_before_it_replaces_a_take_and_quitting_leaves_nothing() {
    let sandbox = Sandbox::new();
    // Recordings are 1280 wide, and that one hangs in its fourth frame.
    let kernel = "kernel void k(global volatile uchar4 *out, int width, int frame)\n\
                  { while (width == 1280 && frame == 3) out[0].w; out[get_global_id(0)] = (uchar4)(1, 20, 51, 0); }";
    let window = Window::open(sandbox.write("k.cl", kernel).write("take/f0001.png", "old"), "k.cl");
    window.wait_for([1, 20, 51]);
    window.press("ctrl+shift+r");
    window.wait_for_dialog(true);
    window.click((454, 420));
    window.type_path("take/f%04d.png");
    window.wait_for_log("asks about an earlier take");
    assert_eq!(sandbox.list("take"), ["f0001.png"]);
    window.press("Tab Return");
    eventually("some frames", || walkdir::WalkDir::new(sandbox.path("take")).into_iter().count() > 5);
    window.quit();
    assert_eq!((sandbox.list("take"), sandbox.read("take/f0001.png")), (vec!["f0001.png".into()], "old".into()));
}

#[test]
fn a_recording_has_the_moved_values_and_outlasts_an_export() {
    let path = std::env::var("PATH").unwrap();
    let sandbox = Sandbox::new().with("PATH", &format!("held:{path}"));
    // The encoder takes no frame before the export is done.
    let held = "#!/bin/sh\ntouch begun\nuntil [ -e host/host.c ] || [ ! -e begun ]; do sleep 0.1; done\nPATH=${PATH#*:} exec ffmpeg \"$@\"";
    sandbox.write("held/ffmpeg", held).execute("chmod", "+x held/ffmpeg").expect(0, &[]);
    let window = Window::open(sandbox.write("k.cl", LEVEL), "k.cl");
    window.wait_for([0, 20, 51]);
    window.slide(0.95);
    window.wait_for([200, 20, 51]);
    window.press("ctrl+shift+r");
    window.wait_for_dialog(true);
    window.click((454, 420));
    window.type_path("take.mp4");
    eventually("the encoder", || sandbox.path("begun").exists());
    window.press("ctrl+shift+e");
    window.wait_for_dialog(true);
    window.click((431, 393));
    window.type_path("host");
    window.wait_for_log("take.mp4.");

    let streams = "-v error -show_entries stream=nb_frames,width take.mp4";
    sandbox.execute("ffprobe", streams).expect(0, &["nb_frames=150", "width=1280"]);
    sandbox.execute("ffmpeg", "-i take.mp4 -frames 1 first.png").expect(0, &[]);
    let first = image::open(sandbox.path("first.png")).unwrap().into_rgb8().get_pixel(9, 9).0;
    assert!(first.iter().zip([200, 20, 51]).all(|(got, wanted)| got.abs_diff(wanted) < 5), "{first:?}");
}

#[test]
fn a_stored_layout_with_bad_numbers_opens_and_keeps_the_rest() {
    let sandbox = Sandbox::new();
    let window = Window::open(sandbox.write("k.cl", flat(1, 20)), "k.cl");
    window.wait_for([1, 20, 51]);
    window.quit();
    let stored = sandbox.read("home/data/window.ron");
    for (name, number) in
        [("zoom_factor", "0.0"), ("zoom_factor", "NaN"), ("zoom_factor", "1e9"), ("scale_factor", "0.0")]
    {
        let good = format!("{name}:1.0");
        assert!(stored.contains(&good), "{stored}");
        sandbox.write("home/data/window.ron", stored.replace(&good, &format!("{name}:{number}")));
        let window = Window::open(&sandbox, "k.cl");
        window.wait_for([1, 20, 51]);
        assert_eq!(sandbox.read("home/data/window.ron").matches(&good).count(), stored.matches(&good).count());
    }
}

#[test]
fn deleting_the_cache_under_an_open_window_stops_no_edit() {
    let sandbox = Sandbox::new();
    let window = Window::open(sandbox.write("k.cl", flat(1, 1)), "k.cl --paused");
    window.wait_for_log("frame 0, final");
    eventually("the cache to go", || fs::remove_dir_all(sandbox.path("home/cache")).is_ok());
    sandbox.write("k.cl", flat(1, 2));
    window.wait_for([1, 2, 51]);
}
