//! The real window on a virtual X server, seen through that server's screen.

use super::{Sandbox, binary, eventually};
use image::{Rgba, RgbaImage};
use std::{
    fs::File,
    io::{BufRead, BufReader},
    os::unix::fs::FileExt,
    path::PathBuf,
    process::{Child, Command, Stdio},
};

/// A point of the canvas that no banner covers, on a screen of 1280x720.
pub const MIDDLE: (u32, u32) = (760, 400);
/// All of the canvas: left, top, width and height.
pub const CANVAS: [u32; 4] = [500, 28, 524, 662];

const MENU_BAR: [u8; 3] = [30, 33, 43];

pub struct Display {
    pub name: String,
    screen: PathBuf,
    server: Option<(Child, tempfile::TempDir)>,
}

impl Display {
    /// A new Xvfb. With `SCREEN_XWD` naming the screen file of the one at `DISPLAY`, that one.
    pub fn start() -> Self {
        if let Some(screen) = std::env::var_os("SCREEN_XWD") {
            return Self { name: std::env::var("DISPLAY").unwrap(), screen: screen.into(), server: None };
        }
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new("Xvfb");
        command.args("-displayfd 1 -noreset -screen 0 1280x720x24 -nolisten tcp -fbdir".split(' ')).arg(folder.path());
        let mut server = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb is installed");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().expect("Xvfb starts").unwrap();
        Self { name: format!(":{number}"), screen: folder.path().join("Xvfb_screen0"), server: Some((server, folder)) }
    }

    pub fn capture(&self, [left, top, width, height]: [u32; 4]) -> RgbaImage {
        let (file, mut header) = (File::open(&self.screen).unwrap(), [0; 80]);
        file.read_exact_at(&mut header, 0).unwrap();
        let field = |index: usize| u64::from(u32::from_be_bytes(header[4 * index..][..4].try_into().unwrap()));
        let (start, pitch) = (field(0) + 12 * field(19), field(12));
        let mut rows = vec![0; pitch as usize * (height as usize - 1) + 4 * width as usize];
        file.read_exact_at(&mut rows, start + u64::from(top) * pitch + u64::from(left) * 4).unwrap();
        RgbaImage::from_fn(width, height, |x, y| {
            let at = (u64::from(y) * pitch) as usize + 4 * x as usize;
            Rgba([rows[at + 2], rows[at + 1], rows[at], 255])
        })
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        if let Some((server, _)) = &mut self.server {
            _ = Command::new("kill").arg(server.id().to_string()).status();
            _ = server.wait();
        }
    }
}

pub struct Window<'a> {
    pub app: Child,
    pub display: Display,
    sandbox: &'a Sandbox,
}

impl<'a> Window<'a> {
    pub fn open(sandbox: &'a Sandbox, arguments: &str) -> Self {
        let (display, mut command) = (Display::start(), sandbox.command(binary(), arguments));
        command.env("DISPLAY", &display.name).env_remove("WAYLAND_DISPLAY");
        Self::start(sandbox, command, display)
    }

    /// `command` must lead to a window on `display`.
    pub fn start(sandbox: &'a Sandbox, mut command: Command, display: Display) -> Self {
        command.env("KERNELPAD_LOG", "kernelpad=debug");
        // With no portal to reach, the window asks for paths itself.
        command.env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
        Self { app: command.stderr(File::create(sandbox.path("log")).unwrap()).spawn().unwrap(), display, sandbox }
    }

    pub fn pixel(&self, (x, y): (u32, u32)) -> [u8; 3] {
        let [red, green, blue, _] = self.display.capture([x, y, 1, 1]).get_pixel(0, 0).0;
        [red, green, blue]
    }

    #[track_caller]
    pub fn wait_for(&self, color: [u8; 3]) {
        eventually(&format!("the colour {color:?}"), || self.pixel(MIDDLE) == color);
    }

    #[track_caller]
    pub fn wait_for_log(&self, words: &str) {
        eventually(words, || self.sandbox.read("log").contains(words));
    }

    /// Waits until the editor shows an error's red, or no longer does.
    #[track_caller]
    pub fn wait_for_error(&self, shown: bool) {
        eventually("the editor's errors", || {
            self.display.capture([0, 55, 480, 500]).pixels().any(|pixel| pixel.0 == [255, 133, 133, 255]) == shown
        });
    }

    /// Waits until the status line counts an error, which may be in a tab that is not showing.
    #[track_caller]
    pub fn wait_for_any_error(&self) {
        let is_red = |pixel: &Rgba<u8>| pixel[0] > 200 && pixel[1] < 150;
        eventually("an error", || self.display.capture([0, 695, 200, 25]).pixels().any(is_red));
    }

    /// Waits for the outline of the banner that a slow frame gets.
    #[track_caller]
    pub fn wait_for_stop_banner(&self) {
        let is_amber = |pixel: &Rgba<u8>| pixel[0] > 200 && (150..220).contains(&pixel[1]) && pixel[2] < 130;
        eventually("the banner that offers Stop", || self.display.capture([540, 30, 1, 10]).pixels().any(is_amber));
    }

    pub fn xdotool(&self, arguments: &[&str]) {
        assert!(
            Command::new("xdotool")
                .env("DISPLAY", &self.display.name)
                .args(arguments)
                .status()
                .expect("xdotool is installed")
                .success()
        );
    }

    /// Does `command` to the window.
    pub fn manage(&self, command: &str, arguments: &[&str]) {
        self.xdotool(
            &[&["search", "--sync", "--onlyvisible", "--name", "kernelpad", command, "%1"], arguments].concat(),
        );
    }

    pub fn press(&self, keys: &str) {
        self.manage("windowfocus", &[]);
        keys.split(' ').for_each(|key| self.xdotool(&["key", key, "sleep", "0.1"]));
    }

    pub fn click(&self, (x, y): (u32, u32)) {
        self.xdotool(&[
            "mousemove",
            &x.to_string(),
            &y.to_string(),
            "sleep",
            "0.2",
            "mousedown",
            "1",
            "sleep",
            "0.2",
            "mouseup",
            "1",
        ]);
    }

    /// Waits until a modal dialog dims the menu bar, or no longer does.
    #[track_caller]
    pub fn wait_for_dialog(&self, shown: bool) {
        eventually("a dialog to open or close", || (self.pixel((900, 4)) != MENU_BAR) == shown);
    }

    /// Answers the dialog that asks for a path.
    #[track_caller]
    pub fn type_path(&self, path: &str) {
        self.wait_for_dialog(true);
        self.xdotool(&["sleep", "0.5", "key", "ctrl+a", "type", "--delay", "30", path]);
        self.press("Return");
    }

    /// Ends the app as a user does.
    #[track_caller]
    pub fn quit(mut self) {
        self.press("ctrl+q");
        eventually("the app to end", || self.app.try_wait().unwrap().is_some());
    }

    /// Clicks at `share` of the first slider of a kernel file's panel.
    pub fn slide(&self, share: f32) {
        self.click((1040 + (share * 150.0) as u32, 95));
    }
}

impl Drop for Window<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.sandbox.read("log"));
            let shot = std::env::temp_dir().join(format!("kernelpad-failed-{}.png", self.app.id()));
            _ = self.display.capture([0, 0, 1280, 720]).save(&shot);
            eprintln!("The screen is in {}", shot.display());
        }
        _ = self.app.kill();
        _ = self.app.wait();
    }
}
