//! Runs a piece of GL work in a throw-away process, where a driver may crash or hang as it likes.

use super::{death::describe, lifeline, output::Output, process::command};
use crate::diagnostics::fault::Fault;
use serde::{Serialize, de::DeserializeOwned};
use std::{
    io::{BufRead, BufReader},
    sync::mpsc,
    time::Duration,
};

const PATIENCE: Duration = Duration::from_secs(120);
/// Sets the answer apart from whatever drivers print.
const MARK: &str = "kernelpad-answer ";

/// Runs `kernelpad isolated ARGUMENTS`, and returns what it passes to [`answer`].
pub fn isolated<T: DeserializeOwned>(arguments: &[&str], device: Option<&str>) -> Result<T, Fault> {
    let unavailable = |error: std::io::Error| Fault::Unavailable(format!("cannot start a process: {error}"));
    let mut command = command();
    command.arg("isolated").args(device.map(|device| format!("--device={device}"))).args(arguments);
    let _lifeline = lifeline::Lifeline::attach(&mut command).map_err(unavailable)?;
    let mut child = command.spawn().map_err(unavailable)?;
    let (sender, answers) = mpsc::channel();
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let last_words = std::thread::spawn(move || stderr.map(|stderr| Output::default().read_complaints(stderr, drop)));
    std::thread::spawn(move || {
        let mut lines = stdout.into_iter().flat_map(|stdout| BufReader::new(stdout).lines().map_while(Result::ok));
        sender.send(lines.find_map(|line| Some(line.split_once(MARK)?.1.to_owned())))
    });
    let answer = answers.recv_timeout(PATIENCE);
    _ = child.kill();
    let how = describe(child.wait().map_err(unavailable)?);
    match answer {
        Ok(Some(json)) => serde_json::from_str(&json).map_err(|error| Fault::Unavailable(error.to_string())),
        Ok(None) => Err(Fault::Died { how, said: last_words.join().ok().flatten().unwrap_or_default() }),
        Err(_) => Err(Fault::Timeout(PATIENCE)),
    }
}

/// Makes this process end when the one that waits for its answer does.
pub fn follow_parent() {
    lifeline::Watch::start();
}

/// Ends this process with its answer.
pub fn answer(value: impl Serialize) -> ! {
    println!("{MARK}{}", serde_json::json!(value));
    lifeline::leave()
}
