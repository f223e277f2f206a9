//! Questions to the user: which file, how to record, which language, where a dropped file goes.

mod forms;
mod purpose;

pub use forms::Form;
pub use purpose::{Purpose, Recording};

use super::{action::Action, markdown, task::Task};
use crate::{
    export::{Export, Language},
    headless::{
        batch::{Batch, Failure},
        worker::RunOptions,
    },
    media::{camera::Camera, movie::Destination},
    paths,
    session::Session,
};
use eframe::egui::{self, Context};
use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

/// A system dialog that closes sooner than anyone could close it has not opened at all.
const TOO_QUICK: Duration = Duration::from_millis(400);

/// What a background job ends with.
enum Done {
    Notice(String),
    /// An export that would overwrite files.
    Clash(Export, PathBuf),
}

#[derive(Default)]
pub struct Dialogs {
    form: Option<Form>,
    /// What the system's dialog was for, its suggestion, and the answer if the dialog opened.
    picker: Task<(Purpose, PathBuf, Option<Option<PathBuf>>)>,
    /// The recordings and exports under way, each with the name of what it writes.
    jobs: Vec<(String, Task<Done>)>,
    /// Whether the format's reference is open.
    pub reference: bool,
}

impl Dialogs {
    pub fn open(&mut self, form: Form) {
        self.form = Some(form);
    }

    /// Asks with the system's dialog, or where there is none with a text field.
    pub fn choose_path(&mut self, context: &Context, purpose: Purpose, session: &Session) {
        let suggestion = purpose.suggestion(&session.snapshot().project.target);
        self.picker.start(context, move |_| {
            let (dialog, started) = (rfd::FileDialog::new().set_title(purpose.title()), Instant::now());
            let folder = suggestion.parent().unwrap_or(&suggestion);
            let chosen = match purpose {
                Purpose::Open => dialog
                    .set_directory(&suggestion)
                    .add_filter("Kernels and presets", &["cl", "toml"])
                    .add_filter("All files", &["*"])
                    .pick_file(),
                Purpose::Export(_) => dialog.set_directory(folder).pick_folder(),
                _ => dialog.set_directory(folder).set_file_name(paths::name(&suggestion)).save_file(),
            };
            let opened = chosen.is_some() || started.elapsed() > TOO_QUICK;
            (purpose, suggestion, opened.then_some(chosen))
        });
    }

    /// Binds a dropped file to a memory, asking where that is not plain.
    pub fn bind(&mut self, path: PathBuf, session: &Session) {
        self.form = Form::bind(path, session);
    }

    pub fn record(
        &mut self,
        context: &Context,
        session: &Session,
        run_options: RunOptions,
        recording: Recording,
        camera: Camera,
        path: PathBuf,
    ) -> anyhow::Result<()> {
        let (destination, mut project) = (Destination::of(&path)?, session.snapshot().project_with_values());
        if let Some(question) = Form::retake(recording, &destination).filter(|_| !recording.replaces_take) {
            log::debug!("the recording asks about an earlier take");
            self.open(question);
            return Ok(());
        }
        (project.settings.size, project.settings.precise) = (Some(recording.size), destination.is_precise());
        self.new_job(&path).start(context, move |progress| {
            let (mut done, frames) = (0, recording.timeline.frames as usize);
            let mut record = || {
                let mut batch = Batch::open(&project, &run_options)?;
                batch.camera = camera;
                let changes = batch.record(recording.timeline, Some(&destination), batch.changes(), || {
                    done += 1;
                    progress.report(done, frames)
                })?;
                Ok::<_, Failure>(changes.commit()?)
            };
            Done::Notice(record().map_or_else(
                |failure| format!("Nothing was recorded: {failure}"),
                |()| format!("Wrote {}.", path.display()),
            ))
        });
        Ok(())
    }

    pub fn export(
        &mut self,
        context: &Context,
        session: &Session,
        run_options: RunOptions,
        language: Language,
        folder: PathBuf,
    ) {
        let project = session.snapshot().project_as_shown();
        self.new_job(&folder).start(context, move |_| match Export::of(&project, &run_options, language) {
            Ok(export) if export.clashes(&folder).is_empty() => Done::Notice(forms::write_export(&export, &folder)),
            Ok(export) => Done::Clash(export, folder),
            Err(failure) => Done::Notice(format!("Nothing was exported: {failure}")),
        });
    }

    fn new_job(&mut self, path: &Path) -> &mut Task<Done> {
        &mut self.jobs.push_mut((paths::name(path), Task::default())).1
    }

    fn show_jobs(&mut self, context: &Context, session: &Session) {
        // A question waits until the one before it has been answered.
        let (can_ask, mut question) = (self.form.is_none(), None);
        self.jobs.retain_mut(|(_, job)| {
            let is_running = job.is_running();
            match job.result.take() {
                Some(Done::Notice(notice)) => session.tell(notice),
                Some(Done::Clash(export, folder)) if can_ask && question.is_none() => {
                    question = Some(Form::Overwrite(export, folder))
                }
                waiting => job.result = waiting,
            }
            is_running || job.result.is_some()
        });
        self.form = self.form.take().or(question);
        if self.jobs.is_empty() {
            return;
        }
        let window = egui::Window::new("Writing…").collapsible(false).resizable(false);
        window.anchor(egui::Align2::CENTER_BOTTOM, [0.0, -48.0]).show(context, |ui| {
            for (name, job) in &mut self.jobs {
                ui.horizontal(|ui| {
                    job.show_progress(ui);
                    ui.label(&*name);
                });
            }
        });
    }

    /// Returns a path once the user has chosen it.
    pub fn show(
        &mut self,
        context: &Context,
        session: &Session,
        actions: &mut Vec<Action>,
    ) -> Option<(Purpose, PathBuf)> {
        if self.reference {
            let size = context.content_rect().size() * egui::vec2(0.55, 0.8);
            egui::Window::new("Kernel format").open(&mut self.reference).default_size(size).scroll(true).show(
                context,
                |ui| {
                    markdown::show(ui, include_str!("../../docs/format.md"));
                },
            );
        }
        self.show_jobs(context, session);
        match self.picker.take() {
            Some((purpose, _, Some(chosen))) => return chosen.map(|path| (purpose, path)),
            Some((purpose, suggestion, None)) => {
                self.form = Some(Form::Path(purpose, suggestion.display().to_string()))
            }
            None => {}
        }
        let form = self.form.as_mut()?;
        let modal = egui::Modal::new(egui::Id::unique("form")).show(context, |ui| {
            ui.set_width(440.0);
            ui.spacing_mut().item_spacing.y = 8.0;
            // So that one form's button does not get the keyboard from the last form's.
            ui.push_id(std::mem::discriminant(form), |ui| form.show(ui, session, actions)).inner
        });
        if modal.should_close() || modal.inner.is_some() {
            self.form = None;
        }
        match modal.inner? {
            (purpose, Some(path)) => return Some((purpose, path)),
            (purpose, None) => self.choose_path(context, purpose, session),
        }
        None
    }
}
