//! The interop lab's work: trying and timing links, and making classic mistakes on purpose.
//!
//! Each piece runs in a throw-away process with a hidden window of its own.

pub mod experiment;
pub mod frames;
mod reasons;

pub use reasons::{Phase, reason};

use crate::{
    link::{Connection, Connector, Gl, Kind, LinkError, NoLink},
    worker::{self, Launch, Output},
};
use serde::de::DeserializeOwned;
use std::time::Duration;

/// Runs `kernelpad isolated ARGUMENTS`. A crash is one more way for it to fail.
fn in_own_process<T: DeserializeOwned>(arguments: &[&str], device: Option<&str>) -> Result<T, LinkError> {
    worker::isolated(arguments, device).map_err(LinkError::Trial)?
}

/// How that command line spells `value`.
fn spelling(value: &impl clap::ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// GL's device and version, or why there is no window.
pub fn describe_gl() -> Result<String, LinkError> {
    in_own_process(&["describe"], None)
}

/// Whether a link passes its proof, or else the step that fails.
pub fn try_link(link: Kind, device: Option<&str>) -> Result<(), LinkError> {
    in_own_process(&["try", link.name()], device)
}

/// Sets a link up in this process, which a driver may crash.
pub fn connect(gl: &Gl, link: Kind, device: Option<&str>) -> Result<Connection, LinkError> {
    let mut connector = Connector::start(Launch::on(device.map(Into::into)), Some(link), Output::default(), || {});
    connector.isolates_trial = false;
    match connector.poll(gl, Duration::MAX) {
        Some(Ok(connection)) => Ok(connection),
        Some(Err(NoLink::Refused(refusal))) => Err(refusal.why),
        Some(Err(NoLink::Device(fault))) => Err(fault.into()),
        None => Err(LinkError::Unsupported("no answer came".into())),
    }
}
