//! Files are written whole or not at all, with every error reported and nothing left behind.

use crate::support::{Sandbox, assert_host_matches, assert_pixels, binary, eventually, window::Display};
use std::fs;

const NOISE: &str = "kernel void k(global uint *out, int frame)\n\
    { uint x = (get_global_id(0) + frame * 99991) * 2654435761u; out[get_global_id(0)] = (x ^ x >> 15) * 2246822519u; }";

/// Runs kernelpad beside a folder `small` that holds 64 KiB, in which `old` is a short file with the hard
/// links `links`. Gives the exit status, the folder's names and the file's contents, and the errors.
fn with_small_disk(sandbox: &Sandbox, old: &str, links: &str, arguments: &str) -> (String, String) {
    let script = format!(
        "mount -t tmpfs -o size=64k none small && printf old >small/{old} || exit\n\
         for link in {links}; do ln small/{old} small/$link; done\n\
         \"$1\" {arguments}\necho $? $(ls -A small) $(head -c 9 small/{old})"
    );
    fs::create_dir_all(sandbox.path("small")).unwrap();
    let program = binary().display().to_string().replace(' ', "~");
    let ran = sandbox.write("run.sh", script).execute("unshare", &format!("-Urm sh run.sh {program}"));
    (ran.stdout.trim().into(), ran.stderr)
}

#[test]
fn a_full_disk_is_an_error_and_the_old_file_stays() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", NOISE);
    for (old, arguments) in [
        ("a.gif", "render k.cl --size 300x300 -o small/a.gif"),
        ("a.mp4", "render k.cl --size 300x300 --frames 9 -o small/a.mp4"),
        ("a.png", "render k.cl --size 300x300 -o small/a.png"),
        ("a.exr", "render k.cl --size 300x300 -o small/a.exr"),
        ("a.npy", "render k.cl --size 300x300 --dump out=small/a.npy"),
        ("f0.png", "render k.cl --size 60x60 --frames 30 -o small/f%d.png"),
        ("host.c", "export k.cl --size 300x300 --annotate 'out=@fill 1' --lang c --force -o small"),
    ] {
        let (state, errors) = with_small_disk(&sandbox, old, "", arguments);
        assert_eq!(state, format!("2 {old} old"), "{errors}");
        assert!(errors.contains("cannot write small/") && errors.contains("No space left on device"), "{errors}");
    }
    // A small GIF is all in its writer's buffer, until that is flushed.
    let fill = "render gradient.cl --size 4x4 -o small/a.gif $(cat /dev/zero 2>&- >small/rest)";
    assert_eq!(with_small_disk(&sandbox, "a.gif", "", fill).0, "2 a.gif rest old");
    // There is room for the new contents once, but not for their copy into the linked file.
    let linked = with_small_disk(&sandbox, "a.npy", "b.npy", "render k.cl --size 100x100 --dump out=small/a.npy");
    assert_eq!(linked.0, "2 a.npy b.npy old", "{}", linked.1);
}

#[test]
fn an_output_never_replaces_an_input() {
    let sandbox = Sandbox::new();
    let kernel =
        "#include \"h.h\"\nkernel void k(global const uchar4 *in, // @load f1.png\n global uchar4 *o) { *o = *in; }";
    image::RgbImage::new(1, 1).save(sandbox.path("f1.png")).unwrap();
    sandbox.write("kernel.cl", kernel).write("h.h", "// mine");
    std::os::unix::fs::symlink("h.h", sandbox.path("soft.npy")).unwrap();
    fs::hard_link(sandbox.path("kernel.cl"), sandbox.path("hard.gif")).unwrap();
    let contents = || ["kernel.cl", "h.h", "f1.png"].map(|name| fs::read(sandbox.path(name)).unwrap());
    sandbox.run("check kernel.cl").expect(0, &[]);
    let before = (contents(), sandbox.list(""));
    for (arguments, words) in [
        ("render kernel.cl --dump o=kernel.cl", "must end in .npy"),
        ("render kernel.cl --dump o=a.png", "must end in .npy"),
        ("render kernel.cl --dump o=soft.npy", "would replace h.h"),
        ("render kernel.cl -o hard.gif", "would replace kernel.cl"),
        ("render kernel.cl -o ./f1.png", "would replace f1.png"),
        ("render kernel.cl -o f%d.png --frames 2", "would replace f1.png"),
        ("render kernel.cl --dump o=a.npy --dump in=./a.npy", "two outputs have this name"),
        ("export kernel.cl --lang c --force -o .", "would replace kernel.cl"),
    ] {
        sandbox.run(arguments).expect(2, &[words]);
        assert!((contents(), sandbox.list("")) == before, "after {arguments}");
    }
}

#[test]
fn an_interrupted_render_leaves_nothing_behind() {
    let sandbox = Sandbox::new();
    sandbox.write("take/f0000.png", "old");
    for signal in ["INT", "TERM", "KILL"] {
        let arguments = "render gradient.cl --size 8x8 --frames 100000000 -o take/f%04d.png --dump out=take/out.npy";
        // A shell may have started the tests with Ctrl+C ignored.
        let mut render =
            sandbox.command("env", "--default-signal").arg(binary()).args(arguments.split(' ')).spawn().unwrap();
        eventually("some frames", || walkdir::WalkDir::new(sandbox.path("take")).into_iter().count() > 50);
        sandbox.execute("kill", &format!("-{signal} {}", render.id()));
        assert!(!render.wait().unwrap().success());
        if signal == "KILL" {
            sandbox.run("render gradient.cl -o take/later.png").expect(0, &[]);
            fs::remove_file(sandbox.path("take/later.png")).unwrap();
        }
        assert_eq!((sandbox.list("take"), sandbox.read("take/f0000.png")), (vec!["f0000.png".into()], "old".into()));
        assert_eq!(sandbox.list("home/cache/workers"), [""; 0], "after {signal}");
    }
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let sandbox = Sandbox::new();
    for sandbox in [sandbox.with("POCL_CACHE_DIR", "home/cache/mine"), Sandbox::new()] {
        for share_kept in [1.0, 0.0, 0.5] {
            let entries = walkdir::WalkDir::new(sandbox.path("home/cache")).into_iter().flatten();
            for entry in entries.filter(|entry| entry.file_type().is_file()) {
                let file = fs::File::options().write(true).open(entry.path()).unwrap();
                file.set_len((file.metadata().unwrap().len() as f64 * share_kept) as u64).unwrap();
            }
            assert_pixels(&sandbox.render("bytes_rgb.cl --size 5x3"), (5, 3), |x, y| [x, y, 0]);
        }
    }
}

#[test]
fn names_that_differ_stay_apart_in_an_exported_host() {
    let display = Display::start();
    let sandbox = Sandbox::new().with("DISPLAY", &display.name).with("LP_CL", "0").with("RUSTICL_ENABLE", "");
    let sandbox = sandbox.with("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd");
    let kernel = "kernel void k$1(global uchar *a$b) // @fill 10\n{ a$b[get_global_id(0)] += 1; }\n\
        kernel void k_1(global const uchar *a$b,\n global const uchar *a_b, // @fill 20\n\
        global const uchar *A_b, // @fill 30\n global uchar4 *out)\n\
        { int i = get_global_id(0); out[i] = (uchar4)(a$b[i], a_b[i], A_b[i], 0); }";
    sandbox.write("k.cl", kernel);
    assert_pixels(&sandbox.render("k.cl --size 2x2 --frames 3"), (2, 2), |_, _| [13, 20, 30]);
    ["c", "python"].into_iter().for_each(|language| assert_host_matches(&sandbox, "k.cl", language, "link: copy"));
    let names: std::collections::HashSet<_> = sandbox.list("k.cl-c").iter().map(|name| name.to_lowercase()).collect();
    assert_eq!(names.iter().filter(|name| name.starts_with("mem_")).count(), 3);
}
