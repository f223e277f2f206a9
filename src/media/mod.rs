//! Files of pictures and numbers: those that kernels load, and those that kernelpad writes.

pub mod camera;
pub mod input;
mod jpeg;
pub mod movie;
pub mod npy;
pub mod raster;

use crate::plan::job::Show;
use image::RgbaImage;

/// The picture that a surface's `bytes` hold. It is opaque unless `show` has alpha.
pub fn picture(show: &Show, bytes: Vec<u8>) -> RgbaImage {
    let [width, height] = show.size();
    let mut picture = RgbaImage::from_raw(width as u32, height as u32, bytes).unwrap_or_default();
    if !show.has_alpha() {
        picture.pixels_mut().for_each(|pixel| pixel[3] = 255);
    }
    picture
}
