//! From a project's files to a planned program. [`prepare::prepare`] is the one way there.

pub mod cache;
pub mod compiler;
pub mod order;
mod pool;
pub mod prepare;
pub mod program;
pub mod project;
pub mod reader;
pub mod service;
mod slim_header;
mod wanted;
mod workarounds;
