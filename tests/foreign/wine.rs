//! The Windows build's window, under Wine. `WINEPREFIX` and `KERNELPAD_WINDOWS_BINARY` must be set.

use crate::support::{
    Sandbox, eventually, flat,
    window::{CANVAS, Display, Window},
};
use std::process::Stdio;

/// Wine keeps one desktop for all its programs, on the display of the first. So it is ended before and after.
struct FreshWine<'a>(&'a Sandbox);

impl<'a> FreshWine<'a> {
    fn start(sandbox: &'a Sandbox) -> Self {
        drop(Self(sandbox));
        Self(sandbox)
    }
}

impl Drop for FreshWine<'_> {
    fn drop(&mut self) {
        self.0.execute("wineserver", "--kill");
        self.0.execute("wineserver", "--wait");
    }
}

fn windows_binary() -> std::ffi::OsString {
    std::env::var_os("KERNELPAD_WINDOWS_BINARY").expect("the Windows build is named")
}

/// The canvas lies a little elsewhere than on Linux, as Wine draws a frame around the window.
fn wait_for(window: &Window, [red, green]: [u8; 2]) {
    let is_showing =
        || window.display.capture(CANVAS).pixels().filter(|pixel| pixel.0 == [red, green, 51, 255]).count();
    eventually(&format!("the colour {red}, {green}"), || is_showing() > 50_000);
}

#[test]
#[ignore = "needs Wine"]
fn the_window_works() {
    // One after the other, as they share Wine.
    shows_edits_and_outlives_a_crash_and_a_hang();
    has_no_console_behind_it();
}

/// `start` gives a program a console of its own, as a double click does.
fn has_no_console_behind_it() {
    let display = Display::start();
    let sandbox = Sandbox::new().with("DISPLAY", &display.name);
    let titles = || sandbox.execute("xdotool", "search --onlyvisible --name . getwindowname %@").stdout;
    for (arguments, title) in [("check --watch aurora", "kernelpad.exe\n"), ("aurora", " kernelpad\n")] {
        let _wine = FreshWine::start(&sandbox);
        let mut command = sandbox.command("wine", "start /unix");
        command.arg(windows_binary()).args(arguments.split(' ')).stdout(Stdio::null()).stderr(Stdio::null());
        assert!(command.status().unwrap().success());
        eventually(title, || titles().ends_with(title) && titles().lines().count() == 1);
    }
}

fn shows_edits_and_outlives_a_crash_and_a_hang() {
    let (sandbox, display) = (Sandbox::new(), Display::start());
    let _wine = FreshWine::start(&sandbox);
    let kernel = sandbox.write("my kernels/k.cl", flat(10, 20)).path("my kernels/k.cl");
    let mut command = sandbox.command("wine", "");
    command
        .arg(windows_binary())
        .arg(format!("Z:{}", kernel.display()).replace('/', r"\"))
        .env("DISPLAY", &display.name);
    let window = Window::start(&sandbox, command, display);
    let edit = |text: String| _ = sandbox.write("my kernels/k.cl", text);
    wait_for(&window, [10, 20]);
    edit(flat(30, 40));
    wait_for(&window, [30, 40]);

    edit(sandbox.read("wild_write.cl").replace("frame < 3", "frame < 0"));
    window.wait_for_log("`wild` crashed");
    edit(flat(50, 60));
    wait_for(&window, [50, 60]);

    edit(sandbox.read("endless.cl").replace("@default 0.5", "@default 0"));
    window.wait_for_log("`march` has");
    edit(flat(70, 80));
    wait_for(&window, [70, 80]);

    window.click((250, 500));
    window.xdotool(&["key", "ctrl+End", "type", "--delay", "50", "// typed"]);
    window.xdotool(&["key", "ctrl+s"]);
    eventually("the saved text", || sandbox.read("my kernels/k.cl") == flat(70, 80) + "// typed");
    assert!(!sandbox.read("log").contains(r"\\?\"));
}
