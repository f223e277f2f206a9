//! `kernelpad lesson`.

use super::{
    options::DeviceOption,
    report::{Outcome, say},
};
use crate::{
    build::project::Project,
    headless::worker::RunOptions,
    lesson::Lesson,
    ui::{self, Start},
};
use anyhow::Context;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// The lesson's number [default: the first one not yet passed]
    #[arg(value_name = "N")]
    number: Option<usize>,
    /// Take the lessons from a teacher's folder
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// List the lessons, and which are passed
    #[arg(long)]
    list: bool,
    /// Check your answer, or FILE, with no window
    #[arg(long, value_name = "FILE")]
    check: Option<Option<PathBuf>>,
    #[command(flatten)]
    on: DeviceOption,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let opens_window = !arguments.list && arguments.check.is_none();
    if opens_window { super::window::without_own_console(|| serve(arguments)) } else { serve(arguments) }
}

fn serve(arguments: &Arguments) -> Outcome {
    let course = Lesson::all(arguments.from.as_deref())?;
    if arguments.list {
        for (index, lesson) in course.iter().enumerate() {
            say(format_args!("{:>2} {}{}", index + 1, lesson.title, if lesson.is_passed() { " (passed)" } else { "" }));
        }
        return Ok(true);
    }
    let index = arguments.number.map_or_else(
        || course.iter().position(|lesson| !lesson.is_passed()).unwrap_or(0),
        |number| number.wrapping_sub(1),
    );
    let lesson = course.get(index).with_context(|| format!("the lessons are numbered 1 to {}", course.len()))?;
    let Some(file) = &arguments.check else {
        let start = Start::with(lesson.begin()?, arguments.on.device.clone());
        ui::run(Start { lessons: Some((course, index)), ..start })?;
        return Ok(true);
    };
    let run_options = RunOptions::on(arguments.on.device.clone());
    let answer = match file {
        Some(file) => Project::named(file, Default::default())?,
        None => lesson.begin()?,
    };
    let judgement = lesson.judge(&answer, &lesson.targets(&run_options)?, &run_options)?;
    say(format_args!("{}: {}.", if judgement.passed { "Passed" } else { "Not yet" }, judgement.message));
    if judgement.passed && file.is_none() {
        lesson.mark_passed().context("cannot keep your progress")?;
    }
    Ok(judgement.passed)
}
