//! Tests with programs of other systems and vendors, which `.ci/foreign` installs and then runs them with.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used, dead_code, reason = "it shares the other tests' helpers, and needs only some")]

mod comgr;
mod gpu_compilers;
#[path = "../support/mod.rs"]
mod support;
mod wine;
