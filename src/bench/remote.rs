//! The benchmark's hold on a running window.

use crate::{
    link::Kind,
    session::{Session, core::message::Frame},
};
use std::{
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

/// A hold on a running window.
pub struct Remote {
    pub session: Arc<Session>,
    pub painted: mpsc::Receiver<Painted>,
    pub repaint: Box<dyn Fn() + Send>,
    /// Types text into the editor. `None` reverts the file.
    pub keyboard: mpsc::Sender<Option<String>>,
}

/// GL has finished one frame of the window.
pub struct Painted {
    /// The kernel's frame that it is the first to show.
    pub frame: Option<Frame>,
    pub link: Kind,
    pub at: Instant,
    pub took: Duration,
    /// The part of that before GL began, if the frame took typed text.
    pub typing: Option<Duration>,
}
