//! How the window holds up: under a slow frame, after a crash, at rest and at the start.

use super::{kernels, pilot::Pilot, setup::Benchmark};
use crate::{link::Kind, plan::number::Number, session::core::command::Command, worker};
use std::time::{Duration, Instant};

const SLOW_FRAME: f64 = 2.0;
const REST: Duration = Duration::from_secs(2);

pub fn run(benchmark: &Benchmark, pilot: &mut Pilot) -> anyhow::Result<()> {
    let say = benchmark.say;
    say(format!("\nOver the {} link:", pilot.link.name()));
    say(format!("- the slowest frame of the window during a build: {:.0} ms", pilot.slowest_paint.as_secs_f64() * 1e3));
    say(format!("- the longest wait between its frames during a {SLOW_FRAME} s kernel: {:.0} ms", slow_frame(pilot)?));

    let before = (pilot.remote.session.snapshot().dispatched, processor_time());
    std::thread::sleep(REST);
    let share = processor_time()
        .zip(before.1)
        .map_or("unknown".into(), |(now, before)| format!("{:.1}%", (now - before) / REST.as_secs_f64() * 100.0));
    say(format!(
        "- at rest: {} dispatches, and {share} of a core",
        pilot.remote.session.snapshot().dispatched - before.0
    ));

    let mut project = pilot.open(&kernels::long(10), Default::default())?;
    project.settings.size = Some([331, 207]);
    let resize = |pilot: &Pilot| {
        pilot.remote.session.send(Command::Retarget(Box::new(project)));
        Ok(())
    };
    say(format!("- a new canvas size: {:.0} ms to its picture", pilot.time(resize)?));

    // There, a crash would end the link that is being measured.
    if pilot.link != Kind::Shared {
        // Without bounds checks, a wild write can break a GPU for other programs too. A near miss ends the worker as well.
        let fault = if benchmark.device.gpu && !benchmark.device.is_nvidia() { "-1" } else { "1L << 33" };
        let mended = |salt: u32| kernels::writing_at("0", salt);
        pilot.open(&mended(0), Default::default())?;
        std::fs::write(pilot.file(), kernels::writing_at(fault, 0))?;
        pilot.watch(|_, snapshot| Ok(snapshot.stoppage.is_some() && snapshot.is_settled))?;
        say(format!(
            "- from the save that mends a crash to a picture: {:.0} ms",
            pilot.edit(&mended(std::process::id()))?
        ));
    }
    let memory = status("RssAnon:").map_or("unknown".into(), |kilobytes| format!("{:.0} MB", kilobytes / 1e3));
    say(format!("- the window's own memory, with its GL driver's: {memory}"));

    pilot.remote.session.send(Command::SetPlaying(false));
    let start = || {
        let started = Instant::now();
        let answered = worker::isolated::<()>(&["start"], Some(&benchmark.device.index.to_string()));
        answered.map(|()| started.elapsed().as_secs_f64() * 1e3)
    };
    say(format!("- from the start to the first picture, caches warm: {:.0} ms", start().and_then(|_| start())?));
    say(format!("- a key press in a file of 5,000 lines, before GL draws it: {:.1} ms", key_press(pilot)?));
    Ok(())
}

/// The median milliseconds of a frame of the window that takes a typed letter.
fn key_press(pilot: &mut Pilot) -> anyhow::Result<f64> {
    pilot.edit(&format!("#if 0\n{}#endif\n{}", kernels::long(5000), kernels::writing_at("0", 1)))?;
    let mut times = Vec::new();
    for text in std::iter::repeat_n(Some(" ".to_owned()), 21).chain([None]) {
        let typed = text.is_some();
        pilot.remote.keyboard.send(text)?;
        (pilot.remote.repaint)();
        pilot.watch(|painted, _| {
            times.extend(painted.typing.map(|time| time.as_secs_f64() * 1e3));
            Ok(painted.typing.is_some() || !typed)
        })?;
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(crate::session::core::profile::median(times))
}

/// Makes a frame slow, and returns the most milliseconds between two paints meanwhile.
fn slow_frame(pilot: &mut Pilot) -> anyhow::Result<f64> {
    pilot.open(kernels::SLOW, Default::default())?;
    let (mut turns, mut longest) = (1e5, 0.0_f64);
    loop {
        pilot
            .remote
            .session
            .send(Command::SetValue { name: "turns".into(), numbers: Some(vec![Number::Whole(turns as i128)]) });
        let mut last = Instant::now();
        loop {
            (pilot.remote.repaint)();
            let mut done = false;
            let at = pilot.watch(|painted, _| {
                done = painted.frame.is_some();
                Ok(true)
            })?;
            longest = longest.max(at.saturating_duration_since(std::mem::replace(&mut last, at)).as_secs_f64() * 1e3);
            if done {
                break;
            }
        }
        let took = pilot.remote.session.snapshot().frame_time.as_secs_f64();
        if took > 0.8 * SLOW_FRAME {
            return Ok(longest);
        }
        (turns, longest) = (turns * (SLOW_FRAME / took).min(10.0), 0.0);
    }
}

/// A number from this process's status, on systems that have the file.
fn status(key: &str) -> Option<f64> {
    std::fs::read_to_string("/proc/self/status").ok()?.split_once(key)?.1.split_whitespace().next()?.parse().ok()
}

/// The seconds that this process has run for, on systems that tell.
fn processor_time() -> Option<f64> {
    let stat = std::fs::read_to_string("/proc/self/stat").ok()?;
    let ticks = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2).map(|ticks| ticks.parse::<f64>().ok());
    Some(ticks.sum::<Option<f64>>()? / 100.0)
}
