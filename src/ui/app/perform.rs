//! Carries actions out.

use super::App;
use crate::{
    build::project::{self, Project},
    folders,
    headless::worker::RunOptions,
    media::input,
    paths,
    plan::preset::Settings,
    session::{
        Session,
        core::{command::Command, snapshot::Snapshot},
    },
    storage::files,
    ui::{
        action::Action,
        dialogs::{Form, Purpose},
        preferences::Tab,
        theme::sentence,
    },
};
use anyhow::Context as _;
use eframe::egui::{self, Context, Key, ViewportCommand};
use std::path::Path;

impl App {
    pub(super) fn perform_actions(&mut self, context: &Context, session: &Session) {
        if self.full_screen && context.input(|input| input.key_pressed(Key::Escape)) {
            self.actions.push(Action::FullScreen);
        }
        for action in std::mem::take(&mut self.actions) {
            let outcome = self.perform(action, context, session);
            report(session, outcome);
        }
    }

    fn perform(&mut self, action: Action, context: &Context, session: &Session) -> anyhow::Result<()> {
        let snapshot = session.snapshot();
        let run_options = RunOptions::on(self.linking.device(&snapshot));
        match action {
            Action::New => self.open(&project::create_untitled(&folders::data().join("sketches"))?, session)?,
            Action::OpenPath(path) => self.open(&path, session)?,
            Action::Open => self.dialogs.choose_path(context, Purpose::Open, session),
            Action::SaveAs => self.dialogs.choose_path(context, Purpose::SaveAs, session),
            Action::SavePreset => self.dialogs.choose_path(context, Purpose::SavePreset, session),
            Action::Screenshot => self.screenshot_is_due = true,
            Action::Record => self.dialogs.open(Form::record(&snapshot)),
            Action::Export => self.dialogs.open(Form::Export),
            Action::Reference => self.dialogs.reference = !self.dialogs.reference,
            Action::Gallery => self.gallery.toggle(),
            Action::Lessons => self.lessons.toggle()?,
            Action::Save => self.workspace.save()?,
            Action::OpenInEditor => {
                self.workspace.own(session)?;
                self.workspace.save()?;
                let path = &self.workspace.documents.get(self.workspace.active).context("no file is open")?.path;
                open::that_detached(path).with_context(|| format!("no program opens {}", path.display()))?;
                session.tell(format!("Save {} in any editor, and the picture follows.", path.display()));
            }
            Action::Quit => context.send_viewport_cmd(ViewportCommand::Close),
            Action::QuitAnyway => {
                self.may_lose_work = true;
                self.actions.push(Action::Quit);
            }
            Action::SwitchToRivalText => self.workspace.switch_to_rival_text(session),
            Action::Play => session.send(Command::SetPlaying(!snapshot.is_playing)),
            Action::Step => session.send(Command::Step),
            Action::Reset => session.send(Command::Reset),
            // A kernel that hangs in this very process only ends with it.
            Action::Stop if snapshot.is_local => self.is_stuck = snapshot.slow_frame.is_some(),
            Action::Stop => session.send(Command::Stop),
            Action::CheckMemory | Action::CheckDevices => {
                self.preferences.tab = Some(Tab::Problems);
                self.problems.check(context, &snapshot, run_options, action == Action::CheckMemory);
            }
            Action::Tune => {
                self.preferences.tab = Some(Tab::Profiler);
                self.profiler.tune(context, session, run_options);
            }
            Action::ToggleEditor => self.preferences.editor ^= true,
            Action::ToggleParameters => self.preferences.parameters ^= true,
            Action::ToggleTab(tab) => self.preferences.tab = Some(tab).filter(|&tab| self.preferences.tab != Some(tab)),
            Action::FullScreen => {
                self.full_screen ^= true;
                context.send_viewport_cmd(ViewportCommand::Fullscreen(self.full_screen));
            }
            Action::ToggleTheme => {
                context.set_theme(egui::Theme::from_dark_mode(context.theme() == egui::Theme::Light))
            }
            Action::ZoomIn => egui::gui_zoom::zoom_in(context),
            Action::ZoomOut => egui::gui_zoom::zoom_out(context),
            Action::ZoomReset => context.set_zoom_factor(1.0),
            Action::UseDevice(index) => self.linking.switch(Some(index.to_string()), None),
            Action::UseLink(link) => self.linking.switch(run_options.launch.device, link),
            editing => {
                self.preferences.editor = true;
                self.editor.perform(
                    &editing,
                    &mut self.workspace,
                    &[snapshot.findings.clone(), self.problems.checked(&snapshot)].concat(),
                );
            }
        }
        Ok(())
    }

    /// A file that holds no text is data for the kernels that are open.
    fn open(&mut self, path: &Path, session: &Session) -> anyhow::Result<()> {
        let project = if paths::is_built_in(path) {
            Project::at(path.into())
        } else {
            Project::named(path, Settings::default()).map_err(|finding| anyhow::anyhow!(finding.message))?
        };
        if !is_kernel_or_preset(path) && path.is_file() {
            let is_text = project.files.text(&project.target).is_ok_and(|text| !text.contains('\0'));
            if !is_text || input::has_header(path) {
                self.dialogs.bind(project.target, session);
                return Ok(());
            }
        }
        project.files.text(&project.target).with_context(|| format!("cannot open {}", paths::display(path)))?;
        self.workspace.open(session, project);
        self.canvas = Default::default();
        Ok(())
    }

    pub(super) fn take_dropped_files(&mut self, context: &Context, session: &Session) {
        let Some(path) =
            context.input(|input| input.raw.dropped_files.first().map(|file| files::absolute(file.path())))
        else {
            return;
        };
        if is_kernel_or_preset(&path) {
            self.actions.push(Action::OpenPath(path));
        } else {
            self.dialogs.bind(path, session);
        }
    }

    pub(super) fn show_dialogs(&mut self, context: &Context, snapshot: &Snapshot, session: &Session) {
        let run_options = RunOptions::on(self.linking.device(snapshot));
        let Some((purpose, path)) = self.dialogs.show(context, session, &mut self.actions) else { return };
        let outcome = match purpose {
            Purpose::Open => self.open(&path, session),
            Purpose::SaveAs => self.workspace.save_as(session, &path),
            Purpose::SavePreset => self.workspace.save_preset(session, &path),
            Purpose::Screenshot(picture) => self.save_screenshot(picture, &path, session),
            Purpose::Record(recording) => {
                self.dialogs.record(context, session, run_options, recording, self.canvas.camera, path)
            }
            Purpose::Export(language) => {
                self.dialogs.export(context, session, run_options, language, path);
                Ok(())
            }
        };
        report(session, outcome);
    }
}

fn is_kernel_or_preset(path: &Path) -> bool {
    matches!(&*paths::extension(path), "cl" | "ocl" | "opencl" | "c" | "h" | "txt" | "toml")
}

fn report(session: &Session, outcome: anyhow::Result<()>) {
    let Err(error) = outcome else { return };
    let why = format!("{error:#}");
    // A file's name keeps its spelling.
    let begins_with_file = why.split(' ').next().is_some_and(|first| first.contains('.'));
    session.tell(if begins_with_file { why } else { sentence(&why) });
}
