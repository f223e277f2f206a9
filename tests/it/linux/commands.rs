//! The subcommands besides `render` and `check`, and the kinds of output.

use crate::support::{Sandbox, assert_host_matches, assert_pixels, flat, window::Display};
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
        "The window takes the copy link",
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
    assert_pixels(&image::open(sandbox.path("f0002.png")).unwrap().into_rgba8(), (21, 10), |x, y| [x, y, 153]);
    render("a.gif");
    let frames = image::codecs::gif::GifDecoder::new(BufReader::new(File::open(sandbox.path("a.gif")).unwrap()))
        .unwrap()
        .into_frames();
    assert_eq!(frames.map(|frame| frame.unwrap().buffer().get_pixel(0, 0)[2]).collect::<Vec<_>>(), [51, 102, 153]);
    render("a.mp4");
    sandbox
        .execute("ffprobe", "-v error -show_streams a.mp4")
        .expect(0, &["nb_frames=3", "width=22", "pix_fmt=yuv420p", "color_range=tv", "color_space=bt709"])
        .expect(0, &["color_primaries=bt709", "color_transfer=iec61966-2-1"]);
    sandbox.write("k.cl", flat(200, 40)).run("render k.cl --size 16x16 -o flat.mp4").expect(0, &[]);
    sandbox.execute("ffmpeg", "-i flat.mp4 -frames 1 played.png").expect(0, &[]);
    let played = image::open(sandbox.path("played.png")).unwrap().into_rgb8().get_pixel(8, 8).0;
    assert!(played.iter().zip([200, 40, 51]).all(|(played, drawn)| played.abs_diff(drawn) <= 3), "{played:?}");
    render("a.exr --set tint=1,1,4");
    assert_eq!(image::open(sandbox.path("a.exr")).unwrap().into_rgba32f().get_pixel(0, 0).0, [0.0, 0.0, 12.0, 1.0]);
}

#[test]
fn tune_drops_sizes_that_change_the_output() {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "// @local 16\nkernel void k(global int *out) // @size 64\n{ out[get_global_id(0)] = get_local_size(0) == 16; }");
    let said = sandbox.run("tune k.cl").expect(0, &["// @local 16\n", "it changes the output"]).stdout;
    assert_eq!(said.matches("dropped ").count() + said.matches("dropped\n").count(), 6, "{said}");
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
