//! From a project's files to a planned program: reading, compilers, drafts and the cache.

mod cache;
pub mod compiler;
pub mod pool;
pub mod program;
pub mod project;
mod slim_header;
pub mod wanted;
