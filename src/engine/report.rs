//! What a finished job gives back.

use crate::{plan::statistics::Statistics, trace::Call};
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// One for each `Op::Read` and `Op::Measure`.
    pub readings: Vec<Reading>,
    /// That of the job's `Digest`, if it has one.
    pub digest: Option<u64>,
    /// The device's time for each step, if asked for.
    pub timings: Vec<(String, Duration)>,
    pub calls: Vec<Call>,
    /// How long the steps and the showing took.
    pub busy: Duration,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reading {
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
    Statistics(Statistics),
}
