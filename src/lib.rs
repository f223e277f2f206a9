//! kernelpad, an OpenCL kernel playground. `docs/architecture.md` is the map of these modules.

pub mod bench;
pub mod cli;
pub mod diagnostics;
pub mod engine;
pub mod export;
pub mod fence;
pub mod folders;
pub mod help;
pub mod lab;
pub mod lesson;
pub mod link;
pub mod live;
pub mod media;
pub mod plan;
pub mod source;
pub mod storage;
pub mod trace;
pub mod ui;
pub mod worker;
