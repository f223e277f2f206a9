//! The window among other programs: the clipboard, the browser, and a computer with no driver.

use crate::support::{
    Running, Sandbox, binary, eventually, flat,
    window::{CANVAS, Display, Window},
};
use std::{fs, os::unix::fs::PermissionsExt, process::Stdio};

const FIRST_COPY_BUTTON: (u32, u32) = (553, 140);
const LOOK_AGAIN: (u32, u32) = (568, 436);

/// The commands by which another program holds a file in the clipboard until it is replaced, and prints the clipboard.
struct ClipboardTools {
    copy: [&'static str; 2],
    paste: [&'static str; 2],
}

const X11: ClipboardTools =
    ClipboardTools { copy: ["xclip", "-selection clipboard -quiet"], paste: ["xclip", "-selection clipboard -o"] };
const WAYLAND: ClipboardTools =
    ClipboardTools { copy: ["wl-copy", "--foreground --type text/plain;charset=utf-8"], paste: ["wl-paste", "-n"] };

impl ClipboardTools {
    fn offer(&self, sandbox: &Sandbox, text: &str) -> Running {
        let file = fs::File::open(sandbox.write("offered", text).path("offered")).unwrap();
        let mut command = sandbox.command(self.copy[0], self.copy[1]);
        let offer = Running(command.stdin(file).stderr(Stdio::null()).spawn().unwrap());
        eventually("the offer", || self.read(sandbox) == text);
        offer
    }

    fn read(&self, sandbox: &Sandbox) -> String {
        sandbox.execute(self.paste[0], self.paste[1]).stdout
    }
}

/// The tools take the focus for a moment under Wayland, so keys are pressed until they have had their effect.
/// The mouse stays out of it: the pointer of a weston inside X sometimes sticks in a corner.
fn assert_pastes_and_copies(sandbox: &Sandbox, window: &Window, tools: &ClipboardTools) {
    let press = |keys: &[&str]| {
        ["ctrl+e"].iter().chain(keys).for_each(|key| window.xdotool(&["key", key, "sleep", "0.3"]));
    };
    window.wait_for([10, 20, 51]);
    let pasted = format!("// größer 日本語\n{}", flat(30, 40));
    let _offer = tools.offer(sandbox, &pasted.replace('\n', "\r\n"));
    eventually("the pasted kernel", || {
        press(&["ctrl+a", "ctrl+v"]);
        window.pixel(crate::support::window::MIDDLE) == [30, 40, 51]
    });
    eventually("the copied kernel", || {
        press(&["ctrl+a", "ctrl+c"]);
        tools.read(sandbox) == pasted
    });
}

fn open_on(sandbox: &Sandbox, display: Display) -> Window<'_> {
    let mut command = sandbox.write("k.cl", flat(10, 20)).command(binary(), "k.cl");
    let is_wayland = sandbox.environment.iter().any(|(name, _)| *name == "WAYLAND_DISPLAY");
    command.env_remove(if is_wayland { "DISPLAY" } else { "WAYLAND_DISPLAY" });
    Window::start(sandbox, command, display)
}

#[test]
fn the_clipboard_works_both_ways_on_x11() {
    let display = Display::start();
    let sandbox = Sandbox::new().with("DISPLAY", &display.name);
    let window = open_on(&sandbox, display);
    window.manage("windowfocus", &[]);
    assert_pastes_and_copies(&sandbox, &window, &X11);
}

#[test]
fn the_clipboard_works_both_ways_on_wayland() {
    let (display, runtime) = (Display::start(), tempfile::tempdir().unwrap());
    let sandbox = Sandbox::new().with("XDG_RUNTIME_DIR", runtime.path().to_str().unwrap());
    let options = "--backend=x11-backend.so --use-pixman --shell=kiosk-shell.so --no-config --width=1280 --height=720";
    let mut weston = sandbox.command("weston", &format!("{options} --socket=test --log=weston.log"));
    let _weston = Running(weston.env("DISPLAY", &display.name).env_remove("WAYLAND_DISPLAY").spawn().unwrap());
    eventually("weston", || runtime.path().join("test").exists());
    let sandbox = sandbox.with("WAYLAND_DISPLAY", "test");
    let window = open_on(&sandbox, display);
    assert_pastes_and_copies(&sandbox, &window, &WAYLAND);
}

#[test]
fn a_lesson_s_link_opens_a_web_page_and_nothing_else() {
    let sandbox = Sandbox::new();
    let browser = sandbox.write("browser", "#!/bin/sh\necho \"$1\" >> opened\n").path("browser");
    fs::set_permissions(browser, fs::Permissions::from_mode(0o755)).unwrap();
    let sandbox = sandbox.with("BROWSER", "./browser");
    sandbox.write("course/a/starter.cl", flat(10, 20)).write("course/a/solution.cl", flat(90, 90));
    let words = "a link ".repeat(60);
    let links = format!("[{words}](file:///bin/sh)\n\n[{words}](https://example.invalid/page)");
    sandbox.write("course/a/lesson.md", format!("+++\ntitle = \"Links\"\n+++\n{links}"));
    let window = Window::open(&sandbox, "lesson 1 --from course");
    eventually("a click's effect", || {
        [150, 290].into_iter().for_each(|height| window.click((100, height)));
        !sandbox.read("opened").is_empty()
    });
    assert!(sandbox.read("opened").lines().all(|url| url == "https://example.invalid/page"));
}

#[test]
fn with_no_driver_the_window_gives_the_steps_and_finds_one_that_comes() {
    let sandbox = Sandbox::new();
    let vendors = sandbox.write("vendors/none", "").write("k.cl", flat(10, 20)).path("vendors");
    let display = Display::start();
    let sandbox = sandbox.with("OCL_ICD_VENDORS", vendors.to_str().unwrap()).with("DISPLAY", &display.name);
    let window = open_on(&sandbox, display);
    eventually("the steps", || window.display.capture(CANVAS).pixels().filter(|pixel| pixel[0] > 120).count() > 1500);
    window.click(FIRST_COPY_BUTTON);
    eventually("the copied command", || X11.read(&sandbox) == "sudo apt install pocl-opencl-icd");
    sandbox.write("vendors/pocl.icd", fs::read("/etc/OpenCL/vendors/pocl.icd").unwrap());
    window.click(LOOK_AGAIN);
    window.wait_for([10, 20, 51]);
}
