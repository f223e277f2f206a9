//! An engine on a thread of this process, as `cl_khr_gl_sharing` requires.

use super::{
    obey::obey,
    protocol::{Command, Listener},
};
use crate::engine::Engine;
use parking_lot::Mutex;
use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
    mpsc,
};

pub struct Local {
    jobs: mpsc::Sender<Command>,
    state: Arc<State>,
}

struct State {
    engine: Mutex<Option<Engine>>,
    progress: AtomicUsize,
    listener: Listener,
}

impl State {
    fn obey(&self, command: Command) {
        let event = obey(&mut self.engine.lock(), None, command, |op| self.progress.store(op, Ordering::Relaxed));
        self.listener.lock()(event);
    }
}

impl Local {
    pub fn start(listener: Listener) -> Self {
        let state = Arc::new(State { engine: Mutex::default(), progress: AtomicUsize::new(0), listener });
        let (jobs, queued) = mpsc::channel();
        let shared = state.clone();
        std::thread::spawn(move || queued.into_iter().for_each(|command| shared.obey(command)));
        Self { jobs, state }
    }

    pub fn send(&self, command: Command) {
        match command {
            Command::Open { .. } | Command::Attach { .. } | Command::Present(_) => self.state.obey(command),
            // The thread lives as long as this sender.
            _ => _ = self.jobs.send(command),
        }
    }

    pub fn progress(&self) -> usize {
        self.state.progress.load(Ordering::Relaxed)
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        // OpenCL's objects go now, before their GL objects do. A busy engine goes with its thread.
        if let Some(mut engine) = self.state.engine.try_lock() {
            *engine = None;
        }
    }
}
