//! A record of the GL, Vulkan and OpenCL calls that a thread really makes, for the interop lab.

use serde::Deserialize;
use serde::Serialize;
use std::cell::RefCell;
use std::time::Duration;
use std::time::SystemTime;

/// A frame can make thousands of calls. Those past this many are not recorded.
const MAX_CALLS: usize = 400;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub name: String,
    pub subject: Subject,
    pub result: String,
    /// On the wall clock, which processes share.
    pub start: SystemTime,
    pub duration: Duration,
}

/// What a call has acted on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Subject {
    None,
    Kernel(String),
    GuardBytes,
    BoundsChecks,
    Conversion,
}

impl Subject {
    pub fn name(&self) -> &str {
        match self {
            Self::None => "",
            Self::Kernel(name) => name,
            Self::GuardBytes => "guard bytes",
            Self::BoundsChecks => "bounds checks",
            Self::Conversion => "conversion for the canvas",
        }
    }
}

thread_local! {
    static RECORDING: RefCell<Option<Vec<Call>>> = const { RefCell::new(None) };
}

/// Does `work`, and with `wanted` returns the calls that it made.
pub fn record<T>(wanted: bool, work: impl FnOnce() -> T) -> (T, Vec<Call>) {
    let outer = RECORDING.replace(wanted.then(Vec::new));
    let result = work();
    (result, RECORDING.replace(outer).unwrap_or_default())
}

/// Makes the call `name`. `describe` puts its result into words, if a recording is running.
pub fn call<T>(name: &str, call: impl FnOnce() -> T, describe: impl FnOnce(&T) -> String) -> T {
    if RECORDING.with_borrow(|calls| calls.as_ref().is_none_or(|calls| calls.len() >= MAX_CALLS)) {
        return call();
    }
    let start = SystemTime::now();
    let result = call();
    let duration = start.elapsed().unwrap_or_default();
    extend([Call { name: name.into(), subject: Subject::None, result: describe(&result), start, duration }]);
    result
}

/// Adds calls that another thread or process recorded.
pub fn extend(more: impl IntoIterator<Item = Call>) {
    RECORDING.with_borrow_mut(|calls| calls.iter_mut().zip([more]).for_each(|(calls, more)| calls.extend(more)));
}

/// Says what the last call acted on.
pub fn subject(subject: impl FnOnce() -> Subject) {
    RECORDING.with_borrow_mut(|calls| {
        if let Some(last) = calls.as_mut().filter(|calls| calls.len() < MAX_CALLS).and_then(|calls| calls.last_mut()) {
            last.subject = subject();
        }
    });
}
