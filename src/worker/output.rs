//! What kernels print and what drivers complain of, bounded however much there is.

use parking_lot::Mutex;
use std::{
    collections::VecDeque,
    io::{BufRead, BufReader, Read, Write},
    sync::{Arc, Once},
    thread::JoinHandle,
};

/// The newest lines that are kept.
const MAX_LINES: usize = 2000;
/// Longer lines are broken.
const MAX_LINE_BYTES: u64 = 1000;
const MAX_COMPLAINT_BYTES: usize = 1 << 20;

#[derive(Clone, Default)]
pub struct Output(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    lines: VecDeque<String>,
    dropped: usize,
    complaints: String,
    last_complaint: String,
    /// Printed lines go to this process's standard output instead.
    echo: bool,
}

fn lines(reader: impl Read) -> impl Iterator<Item = String> {
    let mut reader = BufReader::new(reader);
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).ok().filter(|&length| length > 0)?;
        Some(String::from_utf8_lossy(&line).into_owned())
    })
}

impl Output {
    /// One that passes what kernels print on to standard output.
    pub fn echo() -> Self {
        Self(Arc::new(Mutex::new(State { echo: true, ..State::default() })))
    }

    pub(super) fn read_printed(&self, reader: impl Read + Send + 'static) -> JoinHandle<()> {
        let state = self.0.clone();
        let echo = state.lock().echo;
        std::thread::spawn(move || {
            for line in lines(reader) {
                if echo {
                    // A closed pipe must not stop the kernel.
                    _ = std::io::stdout().write_all(line.as_bytes());
                    continue;
                }
                let mut state = state.lock();
                state.lines.push_back(line.trim_end().into());
                if state.lines.len() > MAX_LINES {
                    state.lines.pop_front();
                    state.dropped += 1;
                }
            }
        })
    }

    pub(super) fn read_complaints(&self, reader: impl Read) {
        self.0.lock().last_complaint.clear();
        for line in lines(reader) {
            log::debug!("worker: {}", line.trim_end());
            let mut state = self.0.lock();
            if state.complaints.len() < MAX_COMPLAINT_BYTES {
                state.complaints += &line;
            }
            state.last_complaint = line.trim().into();
        }
    }

    /// From now on takes this process's standard output too, where a local engine's kernels print.
    pub fn capture_stdout(&self) {
        static ONCE: Once = Once::new();
        ONCE.call_once(|| {
            use filedescriptor::{FileDescriptor, Pipe, StdioDescriptor};
            match Pipe::new()
                .and_then(|pipe| FileDescriptor::redirect_stdio(&pipe.write, StdioDescriptor::Stdout).map(|_| pipe))
            {
                Ok(pipe) => {
                    self.read_printed(pipe.read);
                    // Windows redirects to the handle itself, so it must stay open.
                    std::mem::forget(pipe.write);
                }
                Err(error) => log::warn!("printf stays on the terminal: {error}"),
            }
        });
    }

    /// Looks at the printed lines, and at how many older ones were dropped.
    pub fn with_lines<T>(&self, look: impl FnOnce(&VecDeque<String>, usize) -> T) -> T {
        let state = self.0.lock();
        look(&state.lines, state.dropped)
    }

    pub fn clear(&self) {
        let mut state = self.0.lock();
        (state.lines, state.dropped) = Default::default();
    }

    /// The first megabyte that workers wrote to standard error.
    pub fn complaints(&self) -> String {
        self.0.lock().complaints.clone()
    }

    pub(super) fn last_complaint(&self) -> String {
        self.0.lock().last_complaint.clone()
    }
}
