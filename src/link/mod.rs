//! The GL half of getting the engine's output into a texture or a vertex buffer.

mod connector;
pub mod context;
mod copy;
mod error;
#[cfg(target_os = "linux")]
mod external;
pub mod gl;
mod kind;
pub mod painter;
mod screen;
mod shared;
mod slot;
#[cfg(target_os = "linux")]
mod vulkan;

pub use connector::{Connection, Connector, NoLink, objection};
pub use error::{LinkError, Refusal};
pub use gl::Gl;
pub use kind::Kind;
pub use screen::Screen;
