//! What a worker is told, and what it answers.

use crate::{
    diagnostics::fault::Fault,
    engine::{Compiled, GlProperties, Product, Surface, Survey, report::Report},
    plan::{
        job::{Binary, Job, Shape},
        reflection::Device,
    },
    shared_memory::Handle,
    trace::Call,
};
use ipc_channel::ipc::{IpcReceiver, IpcSender};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Each command gets one reply, in order.
#[derive(Debug, Serialize, Deserialize)]
pub enum Command {
    Survey,
    Open {
        device: Option<String>,
        gl: GlProperties,
        guards: bool,
    },
    Compile {
        text: String,
        options: String,
        product: Product,
    },
    Attach {
        shape: Shape,
        surfaces: Vec<Surface>,
    },
    Run(Job),
    /// Hands the surface with this index to GL, and takes back the one that GL had.
    Present(usize),
    /// Has the driver unpack a binary now, so that loading it later is quick.
    Unpack(Arc<Binary>),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Surveyed(Survey),
    Opened(Box<Device>, Vec<Call>),
    Compiled(Compiled),
    Attached(Vec<Call>),
    Ran(Report),
    Presented,
    Unpacked,
}

/// A reply, a command's failure, or the worker's death.
pub type Event = Result<Reply, Fault>;

/// Who hears a worker's events. It is called on the worker's own threads.
pub(super) type Listener = Arc<Mutex<Box<dyn Fn(Event) + Send>>>;

/// What a child sends first: where it takes commands, where it answers, and where it takes its progress counter.
pub(super) type Greeting = (IpcSender<Command>, IpcReceiver<Event>, IpcSender<Handle>);
