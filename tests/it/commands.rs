//! The subcommands besides `render` and `check`, and the kinds of output.

use crate::support::{Sandbox, assert_host_matches, assert_pixels, binary, eventually, repository, window::Display};
use image::AnimationDecoder;
use std::{fs::File, io::BufReader};

#[test]
fn new_writes_a_kernel_that_runs_and_never_overwrites() {
    let sandbox = Sandbox::new();
    sandbox.run("new rings").expect(0, &["rings.cl"]);
    assert!(sandbox.render("rings.cl --size 32x32").pixels().any(|pixel| pixel[2] > 100));
    sandbox.write("rings.cl", "mine").run("new rings.cl").expect(2, &["already there"]);
    assert_eq!(sandbox.read("rings.cl"), "mine");
    sandbox.run("completions bash").expect(0, &["--all-devices"]);
}

#[test]
fn doctor_tries_each_link_and_says_what_to_install() {
    let display = Display::start();
    let sandbox = Sandbox::new().with("DISPLAY", &display.name);
    let words = [
        "Portable Computing Language",
        "Link copy: works",
        "Link shared: refused: clCreate",
        "cannot share with GL",
        "CL_INVALID_GL_OBJECT",
    ];
    sandbox.run("doctor --experiments").expect(0, &words);
    sandbox.run("render gradient.cl -o out.png --device nonesuch").expect(2, &["no device matches"]);
    let sandbox = sandbox.with("OCL_ICD_VENDORS", "/nowhere");
    sandbox.run("doctor --json").expect(2, &["\"ok\":false", "pocl-opencl-icd"]);
    sandbox.run("check gradient.cl").expect(2, &["pocl-opencl-icd"]);
}

#[test]
fn render_writes_every_format() {
    let sandbox = Sandbox::new();
    let render =
        |output| sandbox.run(&format!("render gradient.cl --size 21x10 --frames 3 --fps 1 -o {output}")).expect(0, &[]);
    render("f%04d.png");
    (0..3).for_each(|frame| {
        assert_pixels(
            &image::open(sandbox.path(&format!("f000{frame}.png"))).unwrap().into_rgba8(),
            (21, 10),
            |x, y| [x, y, 51 * (frame + 1)],
        )
    });
    render("a.gif");
    let frames = image::codecs::gif::GifDecoder::new(BufReader::new(File::open(sandbox.path("a.gif")).unwrap()))
        .unwrap()
        .into_frames();
    assert_eq!(frames.map(|frame| frame.unwrap().buffer().get_pixel(0, 0)[2]).collect::<Vec<_>>(), [51, 102, 153]);
    render("a.mp4");
    sandbox
        .execute("ffprobe", "-v error -show_entries stream=nb_frames,width a.mp4")
        .expect(0, &["nb_frames=3", "width=22"]);
    render("a.exr --set tint=1,1,4");
    assert_eq!(image::open(sandbox.path("a.exr")).unwrap().into_rgba32f().get_pixel(0, 0).0, [0.0, 0.0, 12.0, 1.0]);
}

#[test]
fn check_watches_a_header() {
    let sandbox = Sandbox::new();
    let mut watcher = sandbox
        .command(binary(), "check --watch broken.cl")
        .stdout(File::create(sandbox.path("said")).unwrap())
        .spawn()
        .unwrap();
    eventually("the first check", || sandbox.read("said").contains("broken.cl fails"));
    // It is written once, so a watch that began only after the first check could miss it.
    sandbox.write("broken.h", "#define gain 1\n#define shade(x) 1.0f\n");
    eventually("the second check", || sandbox.read("said").contains("broken.cl is fine"));
    // With nothing changed, there is no third.
    sandbox.run("check gradient.cl").expect(0, &[]);
    assert_eq!(sandbox.read("said").matches("broken.cl is fine").count(), 1);
    watcher.kill().unwrap();
    watcher.wait().unwrap();
}

#[test]
fn tune_drops_sizes_that_change_the_output() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "// @local 16\nkernel void k(global int *out) // @size 64\n{ out[get_global_id(0)] = get_local_size(0) == 16; }");
    let said = sandbox.run("tune k.cl").expect(0, &["// @local 16\n", "it changes the output"]).stdout;
    assert_eq!(said.matches("dropped ").count() + said.matches("dropped\n").count(), 6, "{said}");
}

#[test]
fn every_solution_passes_and_every_starter_fails() {
    let sandbox = Sandbox::new();
    let folders = kernelpad::storage::files::list(&repository("kernels/lessons")).unwrap();
    assert_eq!(folders.len(), 12);
    for (number, folder) in (1..).zip(folders) {
        sandbox.run(&format!("lesson {number} --check")).expect(1, &["Not yet"]);
        let name = kernelpad::paths::name(&folder);
        sandbox.write(
            &format!("home/data/lessons/built-in/{name}/{name}.cl"),
            std::fs::read(folder.join("solution.cl")).unwrap(),
        );
        sandbox.run(&format!("lesson {number} --check")).expect(0, &["Passed"]);
    }
    assert_eq!(sandbox.run("lesson --list").stdout.matches("(passed)").count(), 12);

    let kernel = |value| format!("kernel void k(global uchar *out) {{ out[get_global_id(0)] = {value}; }}");
    sandbox
        .write("course/a/lesson.md", "+++\r\ntitle = \"Grey\"\r\n+++\r\nMake it 100.")
        .write("course/a/starter.cl", kernel(0))
        .write("course/a/solution.cl", kernel(100));
    sandbox.write("mine.cl", kernel(102)).run("lesson 1 --from course --check mine.cl").expect(0, &["Passed"]);
    sandbox.write("mine.cl", kernel(103)).run("lesson 1 --from course --check mine.cl").expect(1, &["Not yet"]);
}

fn hosts_match(language: &str) -> Sandbox {
    let display = Display::start();
    let sandbox = Sandbox::new().with("DISPLAY", &display.name).with("LP_CL", "0").with("RUSTICL_ENABLE", "");
    let sandbox = sandbox.with("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd");
    ["julia", "life", "waves"]
        .into_iter()
        .for_each(|preset| assert_host_matches(&sandbox, preset, language, "link: copy"));
    sandbox
}

#[test]
fn exported_c_hosts_match_render_and_overwrite_nothing() {
    let sandbox = hosts_match("c");
    sandbox
        .write("julia-c/host.c", "mine")
        .run("export julia --lang c -o julia-c")
        .expect(2, &["would overwrite", "host.c"]);
    assert_eq!(sandbox.read("julia-c/host.c"), "mine");
}

#[test]
fn exported_python_hosts_match_render() {
    hosts_match("python");
}

#[test]
fn exported_rust_hosts_match_render() {
    hosts_match("rust");
}
