//! Times edits from outside the process, by watching the X server's screen: `cargo bench`.
//! `KERNELPAD_DEVICE` chooses the device.

#![allow(clippy::unwrap_used, dead_code, reason = "it borrows the tests' helpers, and needs few of them")]

#[path = "../tests/support/mod.rs"]
mod support;

use kernelpad::session::core::profile::median;
use std::time::{Duration, Instant};
use support::{Sandbox, flat, window::Window};

fn main() {
    let sandbox = Sandbox::new().with("KERNELPAD_DEVICE", &std::env::var("KERNELPAD_DEVICE").unwrap_or_default());
    let text =
        |red, green| format!("// @canvas 320 180\nconstant int salt = {};\n{}", std::process::id(), flat(red, green));
    let window = Window::open(sandbox.write("k.cl", text(0, 0)), "k.cl");
    window.wait_for([0, 0, 51]);
    let time = |red, green| {
        // The builds behind the last picture finish meanwhile.
        std::thread::sleep(Duration::from_millis(1500));
        let started = Instant::now();
        sandbox.write("k.cl", text(red, green));
        window.wait_for([red, green, 51]);
        started.elapsed().as_secs_f64() * 1e3
    };
    let rounds: Vec<_> = (1..=5).map(|round| [time(round, 0), time(round, round), time(round, 0)]).collect();
    let [float, other, undo] = [0, 1, 2].map(|kind| median(rounds.iter().map(|round| round[kind])));
    println!(
        "From the save to the screen: any other edit {other:.0} ms, a float {float:.0} ms ({:.1}x sooner), undo {undo:.0} ms ({:.1}x)",
        other / float,
        other / undo
    );
}
