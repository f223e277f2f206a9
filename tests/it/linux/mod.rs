//! The tests that need Linux: its programs, its other drivers, or a virtual display.

mod commands;
mod containment;
mod desktop;
mod diagnostics;
mod drivers;
mod finals;
mod inputs;
mod macros;
mod outputs;
mod released;
mod saving;
mod window;
