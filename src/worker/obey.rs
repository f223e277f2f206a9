//! Carries commands out on an engine.

use super::protocol::{Command, Event, Reply};
use crate::{
    diagnostics::fault::Fault,
    engine::{self, Engine, ProgramCache},
    storage::checksummed,
    trace,
};
use std::path::{Path, PathBuf};

/// The engine's own programs, as files in a folder.
struct ProgramFiles(PathBuf);

impl ProgramCache for ProgramFiles {
    fn get(&self, key: u64) -> Option<Vec<u8>> {
        checksummed::read(&self.0.join(format!("{key:016x}")))
    }

    fn put(&self, key: u64, binary: &[u8]) {
        checksummed::write(&self.0.join(format!("{key:016x}")), binary);
    }
}

/// Carries out one command, wherever the engine lives. `cache` is a folder for the engine's own programs.
pub fn obey(engine: &mut Option<Engine>, cache: Option<&Path>, command: Command, note: impl Fn(usize)) -> Event {
    let closed = || Fault::Unavailable("no device is open".into());
    match command {
        Command::Survey => Ok(Reply::Surveyed(engine::survey())),
        Command::Open { device, gl, guards } => {
            let (opened, calls) = trace::record(true, || Engine::open(device.as_deref(), &gl, guards));
            let engine = engine.insert(opened?);
            // Other drivers have a cache that outlives the worker.
            if let Some(folder) = cache.filter(|_| engine.device().is_pocl()) {
                engine.keep_own_programs_in(Box::new(ProgramFiles(folder.into())));
            }
            Ok(Reply::Opened(Box::new(engine.device().clone()), calls))
        }
        Command::Compile { text, options, product } => {
            engine.as_ref().ok_or_else(closed)?.compile(&text, &options, &product).map(Reply::Compiled)
        }
        Command::Attach { shape, surfaces } => {
            let (attached, calls) = trace::record(true, || engine.as_mut().ok_or_else(closed)?.attach(shape, surfaces));
            attached.map(|()| Reply::Attached(calls))
        }
        Command::Present(slot) => engine.as_mut().ok_or_else(closed)?.present(slot).map(|()| Reply::Presented),
        Command::Unpack(binary) => {
            engine.iter().for_each(|engine| engine.unpack(&binary));
            Ok(Reply::Unpacked)
        }
        Command::Run(job) => engine.as_mut().ok_or_else(closed)?.run(&job, note).map(Reply::Ran),
    }
}
