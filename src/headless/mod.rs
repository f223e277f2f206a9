//! A project at work with no window: rendered, checked or tuned.

pub mod batch;
pub mod check;
pub mod tune;
pub mod worker;
