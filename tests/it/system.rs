//! What differs from one operating system to the next: processes, shared memory, paths and files.

use crate::{
    app::Panels,
    support::{Sandbox, assert_pixels, eventually, flat},
};
use std::{fs, time::Duration};

#[test]
fn the_parent_sees_what_a_worker_writes_each_time() {
    let sandbox = Sandbox::new();
    sandbox.run("render gradient.cl --size 21x10 --frames 3 --fps 1 -o f%d.png").expect(0, &[]);
    for frame in 0..3 {
        let picture = image::open(sandbox.path(&format!("f{frame}.png"))).unwrap().into_rgba8();
        assert_pixels(&picture, (21, 10), |x, y| [x, y, 51 * (frame + 1)]);
    }
    // Which pass has hung is told through shared memory too.
    sandbox.write("k.cl", flat(1, 2) + &sandbox.read("endless.cl").replace("*out", "*out_").replace("out[", "out_["));
    sandbox.run("render k.cl --set stride=0 --timeout 5 -o out.png").expect(1, &["kernel `march` hangs"]);
}

#[test]
fn a_crash_is_called_one_and_the_panels_go_on() {
    let sandbox = Sandbox::new();
    let crash = sandbox.read("wild_write.cl").replace("frame < 3", "frame < 0");
    let said =
        sandbox.write("crash.cl", &crash).run("render crash.cl -o out.png").expect(1, &["`wild` crashed"]).stderr;
    assert!(!said.contains("exit code"), "{said}");
    let mut panels = Panels::with(&sandbox, &flat(1, 2));
    sandbox.write("k.cl", crash);
    panels.see("`wild` crashed");
    panels.after(|| _ = sandbox.write("k.cl", flat(3, 4)));
    panels.until("the mended picture", |panels| panels.picture.get_pixel(0, 0).0 == [3, 4, 51, 255]);
}

#[test]
fn check_watches_a_header() {
    let sandbox = Sandbox::new();
    let _watcher = sandbox.start("check --watch broken.cl");
    eventually("the first check", || sandbox.read("said").contains("broken.cl fails"));
    // It is written once, so a watch that began only after the first check could miss it.
    sandbox.write("broken.h", "#define gain 1\n#define shade(x) 1.0f\n");
    eventually("the second check", || sandbox.read("said").contains("broken.cl is fine"));
    // With nothing changed, there is no third, though the files are looked at meanwhile.
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(sandbox.read("said").matches("broken.cl is fine").count(), 1);
}

/// As on NFS, the folder's watch hears nothing of a write through a hard link in another folder.
#[test]
fn a_change_that_the_system_does_not_report_is_seen() {
    let sandbox = Sandbox::new();
    sandbox.write("here/k.cl", flat(1, 2)).write("elsewhere/other", "");
    fs::hard_link(sandbox.path("here/k.cl"), sandbox.path("elsewhere/k.cl")).unwrap();
    let _watcher = sandbox.start("check --watch here/k.cl");
    eventually("the first check", || sandbox.read("said").contains("k.cl is fine"));
    sandbox.edit("elsewhere/k.cl", "51", "oops");
    eventually("the second check", || sandbox.read("said").contains("'oops'"));
}

#[test]
fn paths_show_as_people_write_them() {
    let (sandbox, elsewhere) = (Sandbox::new(), Sandbox::new());
    let header = elsewhere.write("my headers/h.h", "int f(void) { return oops; }").path("my headers").join("h.h");
    let kernel = elsewhere.write("k.cl", "#include \"my headers/h.h\"\n").path("k.cl");
    let checked = sandbox.command(crate::support::binary(), "check").arg(&kernel).output().unwrap();
    let said = String::from_utf8(checked.stdout).unwrap();
    assert!(said.contains(&format!("{}:1:22: error", header.display())), "{said}");
    assert!(!said.contains(r"\\?\"), "{said}");
    sandbox
        .write("sub/k.cl", "oops")
        .run("check sub/k.cl")
        .expect(1, &[&format!("sub{}k.cl:1:1", std::path::MAIN_SEPARATOR)]);
}

#[test]
fn a_path_with_backslashes_or_blanks_gets_the_right_quotes() {
    let sandbox = Sandbox::new();
    for path in [r"C:\Users\k.cl", r"C:\temp\new.cl"] {
        sandbox.write("p.toml", format!("kernel = \"{path}\"")).run("check p.toml").expect(1, &["begins an escape"]);
    }
    sandbox
        .write("temp/new.cl", flat(1, 2))
        .write("p.toml", r"kernel = 'temp\new.cl'")
        .run("check p.toml")
        .expect(0, &[]);
    sandbox.run("new my~kernel").expect(0, &["kernelpad \"my kernel.cl\""]);
}

#[cfg(windows)]
#[test]
fn windows_takes_wildcards_and_names_in_any_letter_case() {
    let sandbox = Sandbox::new();
    sandbox.write("set/a.cl", flat(1, 2)).write("set/b.cl", flat(3, 4));
    sandbox.run(r"check set\*.cl").expect(0, &["a.cl is fine", "b.cl is fine"]);
    assert_pixels(&sandbox.render(r"SET\A.CL --size 2x2"), (2, 2), |_, _| [1, 2, 51]);
}

#[cfg(windows)]
#[test]
fn a_file_is_saved_though_another_program_is_just_reading_it() {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARE_READ_AND_WRITE: u32 = 3;
    let sandbox = Sandbox::new();
    let path = sandbox.write("k.cl", "old").path("k.cl");
    let scanner = fs::File::options().read(true).share_mode(SHARE_READ_AND_WRITE).open(&path).unwrap();
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(100));
        drop(scanner);
    });
    kernelpad::storage::write(&path, b"new").unwrap();
    assert_eq!(sandbox.read("k.cl"), "new");
}

#[cfg(windows)]
#[test]
fn unsaved_text_that_0_2_kept_under_a_verbatim_path_comes_back() {
    let sandbox = Sandbox::new();
    let verbatim = format!(r"\\?\{}", sandbox.path("k.cl").display());
    crate::support::use_in_this_process();
    let file =
        kernelpad::folders::data().join(format!("recovery/{:016x}.json", kernelpad::hash::key(verbatim.as_bytes())));
    let stored = serde_json::json!({ "version": 1, "path": verbatim, "target": verbatim, "text": flat(7, 8), "base": flat(1, 2) });
    kernelpad::storage::make_folder_for(&file).unwrap();
    fs::write(file, stored.to_string()).unwrap();
    assert_eq!(Panels::with(&sandbox, &flat(1, 2)).text(), flat(7, 8));
}
