//! The panels around the canvas. None of them needs GL.

pub mod inspector;
pub mod lab;
pub mod lessons;
pub mod parameters;
pub mod passes;
pub mod problems;
pub mod profiler;
pub mod table;
pub mod text;
