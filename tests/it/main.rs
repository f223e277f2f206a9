//! Tests of the whole product: the real binary, real drivers, real files and a real window.
//! They are one program, because each takes seconds to link.

#![allow(clippy::unwrap_used, reason = "helpers of tests fail by panicking, as the tests do")]

mod app;
mod cases;
mod commands;
mod containment;
mod diagnostics;
mod finals;
mod format;
mod gallery;
mod inputs;
mod layers;
mod macros;
mod outputs;
mod panels;
mod properties;
mod random_edits;
mod released;
mod reloads;
mod saving;
#[path = "../support/mod.rs"]
mod support;
mod window;
