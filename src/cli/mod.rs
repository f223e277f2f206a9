//! The command line: one file for each subcommand.

mod bench;
mod check;
mod doctor;
mod export;
mod isolated;
mod lesson;
mod new;
mod options;
mod presets;
mod render;
mod report;
mod tune;
mod window;

use crate::{headless::batch::Failure, paths, storage::files};
use clap::{CommandFactory, Parser, Subcommand};
use std::process::ExitCode;

/// An OpenCL kernel playground: edit a kernel and see it live.
#[derive(Parser)]
#[command(name = "kernelpad", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    window: window::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// Run frames with no window, and write pictures, a movie or a memory's numbers
    Render(render::Arguments),
    /// Build kernels and read their annotations, without running them
    Check(check::Arguments),
    /// List platforms and devices, try each link, and say what to install
    Doctor(doctor::Arguments),
    /// Write a commented NAME.cl to start from
    New { name: std::path::PathBuf },
    /// Find the fastest work-group size of each pass
    Tune(tune::Arguments),
    /// Open a lesson
    Lesson(lesson::Arguments),
    /// List the built-in presets
    Presets,
    /// Write a stand-alone host program for a kernel
    Export(export::Arguments),
    /// Time edits and frames beside their baselines
    Bench(bench::Arguments),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    #[command(hide = true)]
    Worker(crate::worker::Arguments),
    #[command(hide = true)]
    Isolated(isolated::Arguments),
}

/// The exit status is 0 when all is well, 1 when the user's kernel, preset or data is at fault,
/// and 2 for a wrong call or no OpenCL.
pub fn main() -> ExitCode {
    // SAFETY: this is the first thing that the program does.
    unsafe { crate::worker::share_driver_cache() };
    env_logger::Builder::from_env(env_logger::Env::new().filter_or("KERNELPAD_LOG", "off"))
        .format_timestamp_millis()
        .init();
    paths::set_working_folder(files::working_folder());
    let cli = cfg_select! {
        // Windows' shells leave `*.cl` to the program.
        windows => Cli::parse_from(wild::args_os()),
        _ => Cli::parse(),
    };
    let outcome = match cli.command {
        None => window::run(&cli.window),
        Some(Command::Doctor(arguments)) => doctor::run(&arguments),
        Some(Command::New { name }) => new::run(&name),
        Some(Command::Tune(arguments)) => tune::run(&arguments),
        Some(Command::Lesson(arguments)) => lesson::run(&arguments),
        Some(Command::Isolated(arguments)) => isolated::run(&arguments),
        Some(Command::Render(arguments)) => render::run(&arguments),
        Some(Command::Check(arguments)) => check::run(&arguments),
        Some(Command::Export(arguments)) => export::run(&arguments),
        Some(Command::Bench(arguments)) => bench::run(&arguments),
        Some(Command::Presets) => presets::run(),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "kernelpad", &mut script);
            report::say(String::from_utf8_lossy(&script));
            Ok(true)
        }
        Some(Command::Worker(arguments)) => crate::worker::serve(arguments).map(|()| true).map_err(Failure::from),
    };
    // The window may have been closed during a recording.
    crate::storage::abandon_all();
    ExitCode::from(match outcome {
        Ok(well) => u8::from(!well),
        Err(Failure::Findings(findings)) => {
            report::complain(&findings);
            1
        }
        Err(Failure::Setup(error)) => {
            eprintln!("error: {error:#}");
            2
        }
    })
}
