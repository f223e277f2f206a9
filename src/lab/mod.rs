//! The interop lab's work: trying and timing links, and making classic mistakes on purpose.
//!
//! Each piece runs in a throw-away process with a hidden window of its own.

pub mod experiment;
pub mod frames;
mod reasons;

pub use reasons::{Phase, reason};

use crate::{
    link::{Connection, Connector, Gl, Kind},
    worker::{self, Launch, Output},
};
use serde::de::DeserializeOwned;
use std::time::Duration;

/// Runs `kernelpad isolated ARGUMENTS`. A crash is one more way for it to fail.
fn in_own_process<T: DeserializeOwned>(arguments: &[&str], device: Option<&str>) -> Result<T, String> {
    worker::isolated(arguments, device).map_err(|fault| format!("the attempt failed: {fault}"))?
}

/// How that command line spells `value`.
fn spelling(value: &impl clap::ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// GL's device and version, or why there is no window.
pub fn describe_gl() -> Result<String, String> {
    in_own_process(&["describe"], None)
}

/// Whether a link passes its proof, or else the step that fails.
pub fn try_link(link: Kind, device: Option<&str>) -> Result<(), String> {
    in_own_process(&["try", link.name()], device)
}

/// Sets a link up in this process, which a driver may crash.
pub fn connect(gl: &Gl, link: Kind, device: Option<&str>) -> Result<Connection, String> {
    let mut connector = Connector::start(Launch::on(device.map(Into::into)), Some(link), Output::default(), || {});
    connector.cautious = false;
    let outcome = connector.poll(gl, Duration::MAX).unwrap_or(Err("no answer came".into()));
    outcome.map_err(|why| connector.refusals.pop().map_or(why, |refusal| refusal.why))
}
