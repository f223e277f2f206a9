//! What a release has stored opens whole. The files in `tests/released` were written by that release's binary.

use crate::support::{Sandbox, assert_pixels, eventually, repository, window::Window};
use kernelpad::hash::key;

/// A sandbox with the files of 0.2.0, in whose paths and names its own folder stands.
fn left_by_0_2() -> Sandbox {
    let (sandbox, stored) = (Sandbox::new(), repository("tests/released/0.2.0"));
    let folder = sandbox.path("k.cl").parent().unwrap().to_str().unwrap().to_owned();
    let recovery_name = format!("{:016x}", key(format!("{folder}/k.cl").as_bytes()));
    for file in walkdir::WalkDir::new(&stored).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let name = file.path().strip_prefix(&stored).unwrap().to_str().unwrap().replace("NAME", &recovery_name);
        sandbox.write(&name, std::fs::read_to_string(file.path()).unwrap().replace("FOLDER", &folder));
    }
    sandbox
}

#[test]
fn a_recovery_file_is_looked_for_under_the_name_that_0_2_gave_it() {
    assert_eq!(key("/tmp/kp02/k.cl".as_bytes()), 0x77c5_ba50_7b55_1207);
}

#[test]
fn the_preset_and_the_lesson_s_progress_of_0_2_open() {
    let sandbox = left_by_0_2();
    assert_pixels(&sandbox.render("values.toml --size 2x2"), (2, 2), |_, _| [51, 2, 200]);
    let listed = sandbox.run("lesson --list").expect(0, &[]).stdout;
    assert_eq!(listed.lines().map(|line| line.contains("(passed)")).take(2).collect::<Vec<_>>(), [true, false]);
    sandbox.run("lesson 1 --check").expect(0, &["Passed"]);
}

#[test]
fn the_layout_and_the_unsaved_text_of_0_2_come_back() {
    let sandbox = left_by_0_2();
    let window = Window::open(&sandbox, "values.toml");
    // The editor was hidden, and the Problems panel open.
    let unsaved_color = [51, 27, 200];
    eventually("the picture in the editor's place", || window.pixel((100, 400)) == unsaved_color);
    assert_ne!(window.pixel((760, 600)), unsaved_color);
    window.quit();
    let layout = sandbox.read("home/data/window.ron");
    assert!(layout.contains("values.toml") && layout.contains("k.cl"), "the recent files: {layout}");
}
