//! The options that several subcommands share.

use crate::{
    build::project::{DEFAULT_PRESET, Project},
    finding::Finding,
    headless::worker::RunOptions,
    plan::preset::{Given, Override, Settings, check_size},
    source::options::Define,
    storage::files,
};
use std::{
    path::{Path, PathBuf},
    time::Duration,
};

#[derive(clap::Args)]
pub struct DeviceOption {
    /// The device's index, or a part of its or its platform's name [default: the first GPU]
    #[arg(long, env = "KERNELPAD_DEVICE", value_name = "INDEX|TEXT")]
    pub device: Option<String>,
}

#[derive(clap::Args)]
pub struct ProjectOptions {
    #[command(flatten)]
    pub on: DeviceOption,
    /// The size of the canvas
    #[arg(long, value_name = "WxH", value_parser = size)]
    pub size: Option<[usize; 2]>,
    /// Give a parameter a value, or a buffer its contents
    #[arg(long, value_name = "NAME=V[,V…]", value_parser = pair)]
    set: Vec<(String, String)>,
    /// Annotate an argument, a kernel, KERNEL.ARGUMENT, or * for the file
    #[arg(long, value_name = "NAME=TEXT", value_parser = pair)]
    annotate: Vec<(String, String)>,
    /// Look for headers in this folder too
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=V]", value_parser = define)]
    define: Vec<String>,
}

#[derive(clap::Args)]
pub struct TimeoutOption {
    /// The seconds that one build or one frame may take
    #[arg(long, value_name = "S", default_value = "60", value_parser = positive)]
    timeout: f64,
}

impl ProjectOptions {
    /// The project of `target`, or of the default demo.
    pub fn project(&self, target: Option<&Path>) -> Result<Project, Finding> {
        let settings = Settings {
            size: self.size,
            values: self.set.iter().map(|(name, text)| (name.clone(), Given::typed(text))).collect(),
            annotate: self
                .annotate
                .iter()
                .map(|(target, text)| Override::typed(target, text, &files::working_folder()))
                .collect(),
            include_folders: self.include.iter().map(|folder| files::absolute(folder)).collect(),
            defines: self.define.clone(),
            precise: false,
        };
        Project::named(target.unwrap_or(Path::new(DEFAULT_PRESET)), settings)
    }

    pub fn run_options(&self, timeout: &TimeoutOption) -> RunOptions {
        RunOptions { timeout: Duration::from_secs_f64(timeout.timeout), ..RunOptions::on(self.on.device.clone()) }
    }
}

fn size(text: &str) -> Result<[usize; 2], String> {
    let sides = text
        .split_once(['x', 'X', '×'])
        .and_then(|(width, height)| Some([width.trim().parse().ok()?, height.trim().parse().ok()?]));
    check_size(sides.ok_or("write a width and a height, as in 1280x720")?)
}

pub fn pair(text: &str) -> Result<(String, String), String> {
    text.split_once('=')
        .map(|(name, value)| (name.trim().into(), value.into()))
        .ok_or_else(|| "write a name, `=`, and a value".into())
}

fn define(text: &str) -> Result<String, String> {
    Define::parse(text).map(|_| text.into()).map_err(|why| format!("{why}: write NAME or NAME=VALUE"))
}

pub fn finite(text: &str) -> Result<f64, String> {
    text.parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| "write a number".into())
}

pub fn positive(text: &str) -> Result<f64, String> {
    finite(text)
        .ok()
        .filter(|number| (1e-3..=1e9).contains(number))
        .ok_or_else(|| "write a number from 0.001 to 1000000000".into())
}
