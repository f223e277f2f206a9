//! What must hold on Debian's other drivers too.

use crate::support::{Sandbox, drivers, presets, quirks};

#[test]
fn names_large_structs_and_image_helpers_are_right_on_every_driver() {
    for sandbox in drivers() {
        quirks::assert_names_are_the_user_s(&sandbox);
        quirks::assert_large_structs_keep_their_layout(&sandbox);
        quirks::assert_helpers_read_images(&sandbox);
    }
}

#[test]
fn every_preset_builds_on_rusticl() {
    let said = Sandbox::new().run(&format!("check --device rusticl {}", presets().join(" "))).expect(0, &[]).stdout;
    assert!(!said.contains("warning"), "{said}");
}

#[test]
fn a_random_fill_is_the_same_on_every_driver() {
    let kernel = "kernel void k(global int *dice) {} // @size 600 @fill random 1 6";
    let [first, others @ ..] = drivers().map(|sandbox| sandbox.write("k.cl", kernel).dump("k.cl", ["dice"]));
    assert!(others.iter().all(|other| *other == first));
}
