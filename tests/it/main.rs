//! Tests of the whole product: the real binary, real drivers, real files and a real window.
//! They are one program, because each takes seconds to link.
//!
//! All but `linux` need one OpenCL device and nothing else, so they run on every system and driver.

#![allow(clippy::unwrap_used, reason = "helpers of tests fail by panicking, as the tests do")]
#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "some helpers serve only the tests for Linux"))]

mod app;
mod cases;
mod driver;
mod format;
mod gallery;
mod layers;
mod lessons;
#[cfg(target_os = "linux")]
mod linux;
mod panels;
mod properties;
mod random_edits;
mod reloads;
#[path = "../support/mod.rs"]
mod support;
mod system;
