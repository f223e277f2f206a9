//! The real window, watched through the X server's screen.

use crate::support::{
    Sandbox, binary, eventually, flat,
    window::{CANVAS, Window},
};
use std::{fs, os::unix::fs::PermissionsExt};

#[test]
fn an_edit_on_disk_shows_and_a_broken_one_keeps_the_picture() {
    let sandbox = Sandbox::new();
    let window = Window::open(sandbox.write("k.cl", flat(10, 20)), "k.cl");
    window.wait_for([10, 20, 51]);
    sandbox.write("k.cl", flat(30, 20));
    window.wait_for([30, 20, 51]);
    for broken in
        [flat(50, 20).replace("out,", "out,,"), sandbox.read("sampled_read_write.cl"), sandbox.read("undefined.cl")]
    {
        let before = window.pixel(crate::support::window::MIDDLE);
        sandbox.write("k.cl", broken);
        window.wait_for_error(true);
        assert_eq!(window.pixel(crate::support::window::MIDDLE), before);
        sandbox.write("k.cl", flat(60, before[1] + 1));
        window.wait_for([60, before[1] + 1, 51]);
        window.wait_for_error(false);
    }
}

#[test]
fn headers_and_inputs_are_watched_however_they_are_saved() {
    let sandbox = Sandbox::new();
    let kernel = "#include \"sub/red.h\"\nkernel void k(global const uchar *in, // @load in.raw raw u8 1 1\n global uchar4 *out) { *out = (uchar4)(RED, *in, 51, 0); }";
    let window = Window::open(sandbox.write("k.cl", kernel).write("in.raw", [20]), "k.cl");
    window.wait_for_error(true);
    sandbox.write("sub/red.h", "#define RED 1");
    window.wait_for([1, 20, 51]);
    fs::rename(sandbox.write("sub/new", "#define RED 2").path("sub/new"), sandbox.path("sub/red.h")).unwrap();
    window.wait_for([2, 20, 51]);
    fs::remove_file(sandbox.path("sub/red.h")).unwrap();
    sandbox.write("sub/red.h", "#define RED 3");
    window.wait_for([3, 20, 51]);
    sandbox.write("in.raw", [21]);
    window.wait_for([3, 21, 51]);
}

#[test]
fn a_slider_and_the_mouse_reach_the_kernel() {
    let sandbox = Sandbox::new();
    let kernel = "kernel void k(global uchar4 *out, float2 mouse, float2 resolution,\n int level) // @range 0 2 @default 0\n\
                  { out[get_global_id(0)] = (uchar4)(100 * level, 200 * (mouse.y > resolution.y / 2), 51, 0); }";
    let window = Window::open(sandbox.write("k.cl", kernel), "k.cl");
    window.xdotool(&["mousemove", "700", "100"]);
    window.wait_for([0, 0, 51]);
    window.slide(0.95);
    window.wait_for([200, 0, 51]);
    window.xdotool(&["mousemove", "700", "600"]);
    window.wait_for([200, 200, 51]);
    sandbox.edit("k.cl", "51", "52");
    window.wait_for([200, 200, 52]);
    sandbox.edit("k.cl", "@default 0", "@default 1");
    window.wait_for([100, 200, 52]);
    // A slider stays where it was let go, though the window hears of the next move in the same frame.
    window.xdotool(&"mousemove 1182 95 sleep 0.2 mousedown 1".split(' ').collect::<Vec<_>>());
    window.wait_for([200, 200, 52]);
    window.xdotool(&["mouseup", "1", "mousemove", "700", "100"]);
    window.wait_for([200, 0, 52]);
}

#[test]
fn the_window_outlives_crashes_hangs_and_its_workers() {
    let sandbox = Sandbox::new();
    let window = Window::open(&sandbox, "endless.cl");
    window.wait_for([128; 3]);
    window.slide(0.0);
    window.wait_for_stop_banner();
    window.slide(0.75);
    eventually("a new picture", || window.pixel((760, 400))[0] > 150);
    let flood = "kernel void flood(global int *out) { printf(\"%d\\n\", out[0]); out[get_global_id(0) + 1] = 0; }";
    for (step, (faulty, said)) in (1..).zip([
        (&*sandbox.read("wild_write.cl"), "`wild` crashed in frame 3"),
        (&sandbox.read("one_past_end.cl"), "`shift` wrote past"),
        (flood, "`flood` wrote past"),
    ]) {
        sandbox.write("endless.cl", faulty);
        window.wait_for_log(said);
        window.wait_for_error(true);
        sandbox.write("endless.cl", flat(step, step));
        window.wait_for([step, step, 51]);
    }
    for worker in sandbox.processes().into_iter().filter(|&id| id != window.app.id()) {
        sandbox.execute("kill", &format!("-9 {worker}"));
    }
    std::thread::sleep(std::time::Duration::from_millis(500));
    sandbox.write("endless.cl", flat(9, 9));
    window.wait_for([9, 9, 51]);
}

#[test]
fn the_window_outlives_a_divergent_barrier_and_memory_that_runs_out() {
    let sandbox = Sandbox::new();
    // Built ahead, it gets no draft. After a draft's fault, the final build would run in a new worker, which has room.
    let huge = "// @global 1\nkernel void k(global char *huge) // @size 500000000\n{ huge[get_global_id(0)] = 1; }";
    sandbox.write("k.cl", huge).run("check k.cl").expect(0, &[]);
    let window = Window::open(sandbox.write("k.cl", flat(1, 1)), "k.cl");
    window.wait_for([1, 1, 51]);
    let split = "// @local 4\nkernel void split(global uint *out)\n\
                 { for (int i = 0; i < get_local_id(0); i++) barrier(CLK_LOCAL_MEM_FENCE); out[get_global_id(0)] = 0; }";
    sandbox.write("k.cl", split);
    // PoCL never comes back from it.
    window.wait_for_log("`split` has run for");
    window.wait_for_stop_banner();
    window.press("shift+F5");
    window.wait_for_log("`split` hangs in frame");
    window.wait_for_error(true);
    sandbox.write("k.cl", flat(2, 2));
    window.wait_for([2, 2, 51]);

    // The device says that it has room for the buffer. The workers are left too little to get it.
    for worker in sandbox.processes().into_iter().filter(|&id| id != window.app.id()) {
        if let Some(kilobytes) = status(worker, "VmSize:") {
            sandbox.execute("prlimit", &format!("--pid {worker} --as={}", (kilobytes + 300_000) * 1024));
        }
    }
    sandbox.write("k.cl", huge);
    window.wait_for_log("cannot make `huge`");
    window.wait_for_error(true);
    sandbox.write("k.cl", flat(3, 3));
    window.wait_for([3, 3, 51]);
}

/// A number from the status of a process that is alive.
fn status(id: u32, key: &str) -> Option<usize> {
    fs::read_to_string(format!("/proc/{id}/status")).ok()?.split_once(key)?.1.split_whitespace().next()?.parse().ok()
}

#[test]
fn typed_text_shows_survives_a_kill_and_saves_as_the_file_was() {
    let sandbox = Sandbox::new();
    let original = format!("\u{feff}#define RED 1\n{}", flat(0, 20).replace("0.0f", "RED")).replace('\n', "\r\n");
    std::os::unix::fs::symlink(sandbox.write("real/k.cl", &original).path("real/k.cl"), sandbox.path("k.cl")).unwrap();
    fs::set_permissions(sandbox.path("k.cl"), fs::Permissions::from_mode(0o640)).unwrap();
    let mut window = Window::open(&sandbox, "k.cl");
    window.wait_for([1, 20, 51]);
    window.press("ctrl+e End 7");
    window.wait_for([17, 20, 51]);
    eventually("the recovery file", || {
        fs::read_dir(sandbox.path("home/data/recovery"))
            .is_ok_and(|files| files.flatten().any(|file| file.path().extension().is_some()))
    });
    window.app.kill().unwrap();
    eventually("the children to end", || sandbox.processes().is_empty());
    assert_eq!(sandbox.read("k.cl"), original);

    let window = Window::open(&sandbox, "");
    window.wait_for([17, 20, 51]);
    window.press("ctrl+s");
    eventually("the save", || sandbox.read("real/k.cl") == original.replace("RED 1", "RED 17"));
    assert!(
        sandbox.path("k.cl").is_symlink()
            && fs::metadata(sandbox.path("k.cl")).unwrap().permissions().mode() & 0o777 == 0o640
    );
    sandbox.edit("real/k.cl", "RED 17", "RED 18");
    window.wait_for([18, 20, 51]);
}

#[test]
fn dragging_a_number_changes_the_picture() {
    let sandbox = Sandbox::new();
    let text = format!("#define RED 150.0f\n{}", flat(0, 20).replace("0.0f", "RED"));
    let window = Window::open(sandbox.write("k.cl", text), "k.cl");
    window.wait_for([150, 20, 51]);
    window.manage("windowfocus", &[]);
    // At this size, a pixel of dragging is worth one.
    let drag = "mousemove 135 69 keydown alt sleep 1 mousedown 1 sleep 1 mousemove 175 69";
    window.xdotool(&drag.split(' ').collect::<Vec<_>>());
    window.wait_for([190, 20, 51]);
}

#[test]
fn gl_draws_the_triangle_that_render_does() {
    let sandbox = Sandbox::new();
    let window = Window::open(&sandbox, "shrink.cl --paused --set rate=0.5");
    window.wait_for([255; 3]);
    let white =
        |row| window.display.capture([CANVAS[0], row, CANVAS[2], 1]).pixels().filter(|pixel| pixel[0] == 255).count();
    // Its tip is up at a quarter of the height, and its base, half the width, at three quarters.
    assert!(white(180) == 0 && white(210) < 30 && (245..270).contains(&white(515)) && white(540) == 0);
}

#[test]
fn a_named_link_that_fails_is_an_error() {
    let display = crate::support::window::Display::start();
    Sandbox::new()
        .with("DISPLAY", &display.name)
        .run("--link shared")
        .expect(2, &["the shared link does not work here", "CL_"]);
}

#[test]
fn it_runs_on_wayland_at_twice_the_scale() {
    let runtime = tempfile::tempdir().unwrap();
    let sandbox = Sandbox::new().with("XDG_RUNTIME_DIR", runtime.path().to_str().unwrap());
    let mut weston = sandbox
        .command(
            "weston",
            "--backend=headless-backend.so --socket=test --scale=2 --width=1600 --height=1000 --log=weston.log",
        )
        .spawn()
        .unwrap();
    eventually("weston", || runtime.path().join("test").exists());
    let mut command = sandbox.command(binary(), "gradient.cl --paused");
    command.env_remove("DISPLAY").env("WAYLAND_DISPLAY", "test").env("KERNELPAD_LOG", "kernelpad=debug");
    let mut app = command.stderr(fs::File::create(sandbox.path("log")).unwrap()).spawn().unwrap();
    eventually("a picture", || sandbox.read("log").contains("frame 0, final") || app.try_wait().unwrap().is_some());
    app.kill().and_then(|()| app.wait()).unwrap();
    sandbox.execute("kill", &weston.id().to_string());
    weston.wait().unwrap();
    assert!(sandbox.read("log").contains("frame 0, final"), "{}", sandbox.read("log"));
}

#[test]
fn a_thousand_mixed_edits_leave_the_right_picture_and_no_leak() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(4));
    let window = Window::open(sandbox.write("k.cl", flat(0, 0)), "k.cl");
    let crash = sandbox.read("wild_write.cl").replace("frame < 3", "frame < 0");
    let vitals = || {
        let id = window.app.id();
        [
            status(id, "RssAnon:").unwrap() / 1000,
            fs::read_dir(format!("/proc/{id}/fd")).unwrap().count(),
            fs::read_dir(format!("/proc/{id}/task")).unwrap().count(),
            sandbox.processes().len(),
        ]
    };
    let mut early = [0; 4];
    for round in 1..=20 {
        for _ in 0..49 {
            match random.u8(..10) {
                0 => sandbox.write("k.cl", &crash),
                1 | 2 => sandbox.write("k.cl", flat(random.u8(..), 0).replace("51", "oops")),
                _ => sandbox.write("k.cl", flat(random.u8(..), random.u8(..8))),
            };
            std::thread::sleep(std::time::Duration::from_millis(random.u64(..40)));
        }
        window.manage("windowsize", &[&random.u32(1100..1280).to_string(), &random.u32(500..720).to_string()]);
        sandbox.write("k.cl", flat(round, 100 + round));
        window.wait_for([round, 100 + round, 51]);
        if round == 4 {
            early = vitals();
        }
    }
    println!("MB, descriptors, threads and processes: {early:?}, then {:?}", vitals());
    eventually("memory, descriptors, threads and processes as before", || {
        vitals().iter().zip(early).zip([40, 12, 10, 1]).all(|((now, early), slack)| *now <= early + slack)
    });
}

/// Its red says whether PoCL runs it, and its green counts the frames since the last reset.
const WHO_AND_WHEN: &str = "#ifdef POCL_DEVICE_ADDRESS_BITS\n// @options -DRED=100\n#else\n// @options -DRED=200\n#endif\n\
    kernel void k(global uchar4 *out) { int i = get_global_id(0); out[i] = (uchar4)(RED, out[i].y + 10, 51, 0); }";

#[test]
fn choosing_a_link_is_a_reset_and_one_that_fails_changes_nothing() {
    let sandbox = Sandbox::new();
    let window = Window::open(sandbox.write("k.cl", WHO_AND_WHEN), "k.cl --paused");
    let choose_link = |height| [707, height].map(|height| window.click((1000, height)));
    window.wait_for([100, 10, 51]);
    window.press("F6");
    window.wait_for([100, 20, 51]);
    // "shared"
    choose_link(620);
    window.wait_for_log("shared link does not work here");
    window.press("F6");
    window.wait_for([100, 30, 51]);
    // "copy"
    choose_link(680);
    window.wait_for([100, 10, 51]);
}

#[test]
fn choosing_a_device_builds_and_runs_there() {
    let sandbox = Sandbox::new();
    for driver in ["pocl", "rusticl"] {
        sandbox.write(&format!("vendors/{driver}.icd"), fs::read(format!("/etc/OpenCL/vendors/{driver}.icd")).unwrap());
    }
    let vendors = sandbox.path("vendors");
    let sandbox = sandbox.with("OCL_ICD_VENDORS", vendors.to_str().unwrap()).with("KERNELPAD_DEVICE", "0");
    let first_red = sandbox.write("k.cl", WHO_AND_WHEN).render("k.cl --size 1x1").get_pixel(0, 0)[0];
    let window = Window::open(&sandbox, "k.cl --paused");
    window.wait_for([first_red, 10, 51]);
    window.press("F6");
    window.wait_for([first_red, 20, 51]);
    window.click((850, 707));
    window.wait_for_log("2 devices");
    // The second of the two.
    window.click((860, 680));
    window.wait_for([if first_red == 100 { 200 } else { 100 }, 10, 51]);
}
