//! kernelpad, an OpenCL kernel playground. `docs/architecture.md` is the map of these modules.

pub mod bench;
pub mod bounds;
pub mod build;
pub mod cli;
pub mod diagnostics;
pub mod engine;
pub mod export;
pub mod finding;
pub mod folders;
pub mod hash;
pub mod headless;
pub mod help;
pub mod lab;
pub mod lesson;
pub mod link;
pub mod media;
pub mod paths;
pub mod plan;
pub mod session;
pub mod source;
pub mod storage;
pub mod trace;
pub mod ui;
pub mod worker;
pub mod workspace;
