//! Lessons that check themselves: a folder of Markdown, kernels and presets each.

use crate::{
    build::project::Project,
    folders,
    headless::{
        batch::{Batch, Failure, Timeline},
        worker::RunOptions,
    },
    paths,
    plan::preset::Settings,
    storage::{
        self,
        files::{self, Files},
    },
};
use anyhow::{Context, ensure};
use image::{Rgba, RgbaImage};
use serde::Deserialize;
use std::path::{Path, PathBuf};

const TEXT: &str = "lesson.md";
const STARTER: &str = "starter.cl";
const SOLUTION: &str = "solution.cl";
/// An empty file in the learner's folder, once the lesson is passed.
const PASSED: &str = "passed";

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lesson {
    pub title: String,
    #[serde(default)]
    pub hints: Vec<String>,
    /// How many frames run before the pictures are compared.
    #[serde(default = "one")]
    pub frames: u64,
    /// How far a channel may be off, out of 255.
    #[serde(default = "two")]
    pub tolerance: u8,
    /// The share of pixels that may be further off.
    #[serde(default)]
    pub outliers: f64,
    /// The bottom panel to open.
    pub open: Option<String>,
    #[serde(skip)]
    pub text: String,
    #[serde(skip)]
    pub folder: PathBuf,
    /// The settings under which the two kernels are compared.
    #[serde(skip)]
    trials: Vec<Settings>,
}

fn one() -> u64 {
    1
}

fn two() -> u8 {
    2
}

/// How an answer did.
pub struct Judgement {
    pub passed: bool,
    pub message: String,
    /// The target, dimmed, with the wrong pixels in red.
    pub difference: Option<RgbaImage>,
}

impl Lesson {
    /// The lessons in a teacher's folder, or the built-in ones.
    pub fn all(folder: Option<&Path>) -> anyhow::Result<Vec<Self>> {
        let folder = folder.map_or_else(
            || paths::built_in("kernels/lessons"),
            |folder| files::absolute(&folder.join(TEXT)).with_file_name(""),
        );
        let inside = files::list(&folder).with_context(|| format!("cannot read {}", folder.display()))?;
        let found = std::iter::once(folder.clone())
            .chain(inside)
            .filter(|folder| Files::default().text(&folder.join(TEXT)).is_ok());
        let lessons = found
            .map(|folder| Self::read(&folder).with_context(|| format!("the lesson in {}", paths::display(&folder))));
        let lessons = lessons.collect::<anyhow::Result<Vec<_>>>()?;
        ensure!(
            !lessons.is_empty(),
            "{} holds no lessons: each is a folder with {TEXT}, {STARTER} and {SOLUTION}",
            folder.display()
        );
        Ok(lessons)
    }

    fn read(folder: &Path) -> anyhow::Result<Self> {
        let whole = Files::default().text(&folder.join(TEXT))?;
        let parts = whole.trim_start().strip_prefix("+++").and_then(|rest| rest.split_once("\n+++"));
        let (head, text) =
            parts.with_context(|| format!("{TEXT} must begin with its title between two lines of +++"))?;
        let presets = files::list(folder)?.into_iter().filter(|path| paths::extension(path) == "toml");
        let mut trials =
            presets.map(|path| Ok(Project::at(path).preset()?.settings)).collect::<anyhow::Result<Vec<_>>>()?;
        trials.resize(trials.len().max(1), Settings::default());
        trials.iter_mut().for_each(|trial| _ = trial.size.get_or_insert([256, 160]));
        let lesson = Self { text: text.trim().into(), folder: folder.into(), trials, ..toml::from_str(head)? };
        for kernel in [lesson.starter(), lesson.solution()] {
            Files::default().text(&kernel).with_context(|| format!("cannot read {}", paths::name(&kernel)))?;
        }
        Ok(lesson)
    }

    pub fn starter(&self) -> PathBuf {
        self.folder.join(STARTER)
    }

    pub fn solution(&self) -> PathBuf {
        self.folder.join(SOLUTION)
    }

    fn learners_folder(&self) -> PathBuf {
        let course =
            self.folder.parent().filter(|_| !paths::is_built_in(&self.folder)).map_or("built-in".into(), paths::name);
        folders::data().join("lessons").join(course).join(paths::name(&self.folder))
    }

    /// The learner's kernel, as the window opens it. The first time, it is a copy of the starter.
    pub fn begin(&self) -> anyhow::Result<Project> {
        let folder = self.learners_folder();
        std::fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let kernel = files::absolute(&folder.join(format!("{}.cl", paths::name(&self.folder))));
        for original in files::list(&self.folder)? {
            let copy = match &*paths::name(&original) {
                STARTER => kernel.clone(),
                TEXT | SOLUTION => continue,
                _ if paths::extension(&original) == "toml" || original.is_dir() => continue,
                name => folder.join(name),
            };
            if !copy.exists() {
                storage::write(&copy, &files::read(&original, u64::MAX)?)?;
            }
        }
        Ok(Project { settings: self.trials[0].clone(), ..Project::at(kernel) })
    }

    pub fn is_passed(&self) -> bool {
        self.learners_folder().join(PASSED).exists()
    }

    pub fn mark_passed(&self) -> anyhow::Result<()> {
        let mark = self.learners_folder().join(PASSED);
        storage::make_folder_for(&mark)?;
        storage::write(&mark, b"")
    }

    fn render(&self, kernel: &Project, trial: &Settings, run_options: &RunOptions) -> Result<RgbaImage, Failure> {
        let mut batch = Batch::open(&Project { settings: trial.clone(), ..kernel.clone() }, run_options)?;
        Timeline::of(self.frames.max(1)).clocks().try_for_each(|clock| batch.step(clock))?;
        Ok(batch.picture()?)
    }

    /// The solution's picture in each trial. They are made on the learner's own device.
    pub fn targets(&self, run_options: &RunOptions) -> Result<Vec<RgbaImage>, Failure> {
        self.trials.iter().map(|trial| self.render(&Project::at(self.solution()), trial, run_options)).collect()
    }

    /// Compares the pictures of `answer` with the [`Self::targets`].
    pub fn judge(
        &self,
        answer: &Project,
        targets: &[RgbaImage],
        run_options: &RunOptions,
    ) -> anyhow::Result<Judgement> {
        let mut first = None;
        for (number, (trial, target)) in self.trials.iter().zip(targets).enumerate() {
            let fail = |why: String, difference| {
                let trial =
                    if number == 0 { "" } else { "It is right as shown, but not with other values or another size: " };
                Ok(Judgement { passed: false, message: format!("{trial}{why}"), difference })
            };
            let picture = match self.render(answer, trial, run_options) {
                Ok(picture) => picture,
                Err(Failure::Setup(error)) => return Err(error),
                Err(Failure::Findings(findings)) => {
                    return fail(
                        findings.into_iter().find(|f| f.is_error()).map(|f| f.message).unwrap_or_default(),
                        None,
                    );
                }
            };
            if picture.dimensions() != target.dimensions() {
                return fail(
                    format!(
                        "the picture is {}x{}, and should be {}x{}",
                        picture.width(),
                        picture.height(),
                        target.width(),
                        target.height()
                    ),
                    None,
                );
            }
            let (wrong, difference) = self.compare(&picture, target);
            let all = target.pixels().len();
            if wrong as f64 > self.outliers * all as f64 {
                return fail(
                    format!("{wrong} of {all} pixels are off by more than {} of 255", self.tolerance),
                    Some(difference),
                );
            }
            first.get_or_insert(difference);
        }
        Ok(Judgement {
            passed: true,
            message: format!("it matches the target, within {} of 255", self.tolerance),
            difference: first,
        })
    }

    fn compare(&self, picture: &RgbaImage, target: &RgbaImage) -> (usize, RgbaImage) {
        let (mut wrong, mut difference) = (0, target.clone());
        for (pixel, own) in difference.pixels_mut().zip(picture.pixels()) {
            let off = (0..3).map(|channel| pixel[channel].abs_diff(own[channel])).max().unwrap_or(0);
            let dim = pixel[0] / 12 + pixel[1] / 8 + pixel[2] / 20;
            wrong += usize::from(off > self.tolerance);
            *pixel = Rgba(if off > self.tolerance { [127 + off / 2, 30, 40, 255] } else { [dim, dim, dim, 255] });
        }
        (wrong, difference)
    }
}
