//! Small kernels of the kinds that people bring, and their right results.

use crate::support::{Sandbox, assert_pixels};

#[test]
fn gradient() {
    let sandbox = Sandbox::new();
    assert_pixels(&sandbox.render("gradient.cl --size 200x100"), (200, 100), |x, y| [x, y, 51]);
    let moved = sandbox.render("gradient.cl --size 200x100 --time 1 --set lift=10 --set tint=1,0,0.4");
    assert_pixels(&moved, (200, 100), |x, _| [x + 10, 0, 204]);
}

#[test]
fn pictures_without_annotations() {
    let sandbox = Sandbox::new();
    assert_pixels(&sandbox.render("diagonal_image.cl --size 64x32"), (64, 32), |x, y| {
        [255 * u32::from(y == x / 2), 0, 0]
    });
    assert_pixels(&sandbox.render("bytes_rgb.cl --size 50x30"), (50, 30), |x, y| [x, y, 0]);
}

#[test]
fn shrink() {
    let sandbox = Sandbox::new();
    let [(shape, corners)] = sandbox.dump("shrink.cl --size 100x100 --frames 69", ["corners"]);
    assert_eq!(shape, [3]);
    for (corner, start) in corners.iter().zip([0.0, 1.0, -1.0, -1.0, 1.0, -1.0]) {
        assert!((corner - start * 0.99f64.powi(69)).abs() < 1e-5);
    }
    let reach = 50.0 * 0.99f64.powi(69);
    assert_pixels(&sandbox.render("shrink.cl --size 100x100 --frames 69"), (100, 100), |x, y| {
        let (across, down) = (f64::from(x) - 49.5, f64::from(y) - 49.5);
        [255 * u32::from(down < reach && across.abs() < (down + reach) / 2.0); 3]
    });
}

#[test]
fn multiply_add() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.dump("multiply_add.cl", ["acc"]), [(vec![1024], vec![11.0; 1024])]);
    assert_eq!(sandbox.dump("multiply_add.cl --frames 2", ["acc"]), [(vec![1024], vec![38.0; 1024])]);
    assert!(String::from_utf8_lossy(&std::fs::read(sandbox.path("acc.npy")).unwrap()).contains("'<i4'"));
}

#[test]
fn debayer() {
    let sandbox = Sandbox::new();
    assert_pixels(&sandbox.render("debayer.cl"), (16, 8), |_, _| [200, 100, 50]);
    sandbox
        .write("mosaic.raw", [0; 200])
        .run("render debayer.cl -o out.png")
        .expect(1, &["debayer.cl:2:", "200 bytes", "256 bytes"]);
}

#[test]
fn glider() {
    let alive = [(2, 1), (3, 2), (1, 3), (2, 3), (3, 3)];
    assert_pixels(&Sandbox::new().render("glider.cl --frames 2"), (16, 16), |x, y| {
        [255 * u32::from(alive.contains(&(x, y))); 3]
    });
}

#[test]
fn struct_layout() {
    let picture =
        Sandbox::new().render("struct_layout.cl --set look.mode=2 --set look.color=0.4,0.8,2 --set look.gain=0.5");
    assert_pixels(&picture, (1280, 720), |_, _| [51, 102, 255]);
}

#[test]
fn wild_write() {
    let sandbox = Sandbox::new();
    sandbox
        .write("out.png", "as it was")
        .run("render wild_write.cl --frames 5 -o out.png")
        .expect(1, &["kernel `wild`", "frame 3"]);
    assert_eq!(sandbox.read("out.png"), "as it was");
}

#[test]
fn one_past_end() {
    let sandbox = Sandbox::new();
    sandbox
        .run("render one_past_end.cl --size 8x8 -o out.png")
        .expect(1, &["`shift` wrote past the end of `out` (64 elements)"]);
    sandbox.edit("one_past_end.cl", "i + 1", "(long)i - 1");
    sandbox.run("render one_past_end.cl --size 8x8 -o out.png").expect(1, &["wrote before the start of `out`"]);
}

#[test]
fn endless() {
    let sandbox = Sandbox::new();
    sandbox.run("render endless.cl -o out.png --size 8x8").expect(0, &[]);
    sandbox.run("render endless.cl --set stride=0 --timeout 2 -o out.png").expect(1, &["kernel `march`", "2.0 s"]);
    #[cfg(target_os = "linux")]
    crate::support::eventually("the worker to end", || sandbox.processes().is_empty());
}
