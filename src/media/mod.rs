//! Files of pictures and numbers: those that kernels load, and those that kernelpad writes.

pub mod camera;
pub mod input;
pub mod movie;
pub mod npy;
pub mod raster;
