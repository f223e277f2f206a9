//! What is certain about a kernel, so that work can be skipped with no change to any result.
//!
//! Each rule here accepts only forms that it fully understands. All else gets the answer that skips nothing.

pub mod access;
mod positions;
pub mod reach;
mod words;
