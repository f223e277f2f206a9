//! `include_dir!` cannot tell Cargo about files that are added to the embedded folders.

fn main() {
    for folder in ["kernels", "presets", "assets"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
