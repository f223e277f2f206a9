//! What kernels print and what drivers complain of, bounded however much there is.

use super::transcript::{Line, Transcript};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::io::BufRead;
use std::io::BufReader;
use std::io::Read;
use std::io::Write;
use std::sync::Arc;
use std::sync::Once;
use std::thread::JoinHandle;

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
    /// Printed lines go to this process's standard output instead.
    echo: bool,
}

/// The bytes of each line with its end. A long one comes in pieces, which never end inside a character.
fn lines(reader: impl Read) -> impl Iterator<Item = Vec<u8>> {
    let (mut reader, mut carried) = (BufReader::new(reader), Vec::new());
    std::iter::from_fn(move || {
        let mut line = std::mem::take(&mut carried);
        let length = reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).unwrap_or(0);
        if length as u64 == MAX_LINE_BYTES {
            let unfinished = line.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
            carried = line.split_off(line.len() - unfinished);
        }
        (!line.is_empty()).then_some(line)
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
                    _ = std::io::stdout().write_all(&line);
                    continue;
                }
                let mut state = state.lock();
                state.lines.push_back(String::from_utf8_lossy(&line).trim_end().into());
                if state.lines.len() > MAX_LINES {
                    state.lines.pop_front();
                    state.dropped += 1;
                }
            }
        })
    }

    /// Reads a child's standard error to its end. `on_build` gets what each build has written. Returns the child's
    /// last words: all of a build that it has died in, and else its last line.
    pub(super) fn read_complaints(&self, reader: impl Read, on_build: impl Fn(String)) -> String {
        let (mut transcript, mut last_line) = (Transcript::default(), String::new());
        for line in lines(reader) {
            let line = String::from_utf8_lossy(&line);
            match transcript.read(&line) {
                Line::BuildBegins => {}
                Line::BuildEnds(text) => {
                    last_line.clear();
                    on_build(text);
                }
                Line::Foreign => {
                    self.note_complaint(&line);
                    if !line.trim().is_empty() {
                        log::debug!("worker: {}", line.trim_end());
                        last_line = line.trim().into();
                    }
                }
            }
        }
        transcript.unfinished().unwrap_or(last_line)
    }

    fn note_complaint(&self, line: &str) {
        let mut state = self.0.lock();
        if state.complaints.len() < MAX_COMPLAINT_BYTES {
            state.complaints += line;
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
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_broken_between_characters() {
        let line = format!("a{}", "é€😀".repeat(500));
        let pieces: Vec<_> = lines(line.as_bytes()).map(|piece| String::from_utf8(piece).expect("whole")).collect();
        assert!(pieces.len() > 4);
        assert_eq!(pieces.concat(), line);
    }
}
