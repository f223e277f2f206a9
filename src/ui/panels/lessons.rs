//! A lesson beside the editor: its text, its target, and how far the learner is from it.

use crate::{
    headless::worker::RunOptions,
    lesson::{Judgement, Lesson},
    session::Session,
    storage::files::Files,
    ui::{
        preferences::{Preferences, Tab},
        task::Task,
        theme::{self, Palette, paragraph},
    },
    workspace::Workspace,
};
use eframe::egui::{self, Context, RichText, TextureHandle, Ui};
use image::RgbaImage;
use std::{path::PathBuf, sync::Arc};

#[derive(Default)]
pub struct Lessons {
    open: bool,
    course: Vec<Lesson>,
    /// The lesson to begin in the next frame.
    wanted: Option<usize>,
    attempt: Option<Attempt>,
}

#[derive(Default)]
struct Attempt {
    index: usize,
    file: PathBuf,
    hints: usize,
    solution: Option<String>,
    targets: Option<Arc<Vec<RgbaImage>>>,
    judging: Task<anyhow::Result<(Arc<Vec<RgbaImage>>, Judgement)>>,
    /// The revision that was last sent to be judged.
    judged: Option<u64>,
    verdict: Option<(bool, String)>,
    /// The target and the difference.
    pictures: [Option<TextureHandle>; 2],
}

impl Lessons {
    pub fn starting_with(start: Option<(Vec<Lesson>, usize)>) -> Self {
        start.map_or_else(Self::default, |(course, index)| Self {
            open: true,
            course,
            wanted: Some(index),
            ..Self::default()
        })
    }

    pub fn is_open(&self) -> bool {
        self.open
    }

    pub fn toggle(&mut self) -> anyhow::Result<()> {
        if self.course.is_empty() {
            self.course = Lesson::all(None)?;
        }
        (self.open, self.attempt) = (!self.open, None);
        Ok(())
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        workspace: &mut Workspace,
        preferences: &mut Preferences,
        device: Option<String>,
    ) {
        if let Some(index) = self.wanted.take() {
            match self.course[index].begin() {
                Ok(project) => {
                    self.attempt = Some(Attempt { index, file: project.target.clone(), ..Attempt::default() });
                    workspace.open(session, project);
                    let panel = self.course[index].open.as_deref().unwrap_or_default();
                    (preferences.editor, preferences.tab) =
                        (true, Tab::ALL.into_iter().find(|tab| tab.name().eq_ignore_ascii_case(panel)));
                }
                Err(error) => session.tell(format!("The lesson cannot begin: {error:#}")),
            }
        }
        let snapshot = session.snapshot();
        self.attempt.take_if(|attempt| attempt.file != snapshot.project.target);
        ui.add_space(6.0);
        let Some(attempt) = &mut self.attempt else { return self.contents(ui) };
        let (lesson, index) = (&self.course[attempt.index], attempt.index);
        attempt.judge(ui.ctx(), lesson, session, workspace, device);
        let row = ui.horizontal(|ui| {
            let leave = ui.button("All lessons").clicked();
            for (text, other) in
                [("Back", index.checked_sub(1)), ("Next", Some(index + 1).filter(|&next| next < self.course.len()))]
            {
                if ui.add_enabled(other.is_some(), egui::Button::new(text)).clicked() {
                    self.wanted = other;
                }
            }
            leave
        });
        paragraph(ui, RichText::new(format!("{}. {}", index + 1, lesson.title)).heading().strong());
        egui::Panel::bottom("verdict")
            .frame(egui::Frame::NONE.inner_margin(egui::vec2(0.0, 6.0)))
            .show(ui, |ui| attempt.progress(ui, session.snapshot().device.is_some()));
        egui::ScrollArea::vertical().id_salt(index).auto_shrink(false).show(ui, |ui| {
            crate::ui::markdown::show(ui, &lesson.text);
            attempt.help(ui, lesson, workspace);
        });
        if row.inner {
            self.attempt = None;
        }
    }

    fn contents(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.heading("Lessons");
            self.open &= !ui.button("Close").clicked();
        });
        paragraph(
            ui,
            RichText::new("Each checks your kernel as you type. Your files and your progress are kept.").weak(),
        );
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            for (index, lesson) in self.course.iter().enumerate() {
                let mark = RichText::new(if lesson.is_passed() { "passed" } else { "" }).color(Palette::of(ui).good);
                let button = egui::Button::new(format!("{}. {}", index + 1, lesson.title))
                    .right_text(mark)
                    .wrap()
                    .min_size(egui::vec2(ui.available_width(), 26.0));
                if ui.add(button).clicked() {
                    self.wanted = Some(index);
                }
            }
        });
    }
}

impl Attempt {
    fn judge(
        &mut self,
        context: &Context,
        lesson: &Lesson,
        session: &Session,
        workspace: &mut Workspace,
        device: Option<String>,
    ) {
        match self.judging.take() {
            Some(Ok((targets, judgement))) => {
                self.pictures = [targets.first(), judgement.difference.as_ref()]
                    .map(|picture| picture.map(|picture| theme::texture(context, picture)));
                if judgement.passed
                    && let Err(error) = workspace.save().and_then(|()| lesson.mark_passed())
                {
                    session.tell(format!("Your progress cannot be kept: {error:#}"));
                }
                (self.targets, self.verdict) = (Some(targets), Some((judgement.passed, judgement.message)));
            }
            Some(Err(error)) => self.verdict = Some((false, format!("the lesson cannot be checked: {error:#}"))),
            None => {}
        }
        let snapshot = session.snapshot();
        // The final build is in the cache by now, so judging only runs it.
        if !snapshot.is_built() || self.judged == Some(snapshot.revision) || self.judging.is_running() {
            return;
        }
        self.judged = Some(snapshot.revision);
        let (lesson, answer, known) = (lesson.clone(), snapshot.project.clone(), self.targets.clone());
        self.judging.start(context, move |_| {
            let run_options = RunOptions::on(device);
            let targets = known.map_or_else(|| lesson.targets(&run_options).map(Arc::new), Ok)?;
            let judgement = lesson.judge(&answer, &targets, &run_options)?;
            Ok((targets, judgement))
        });
    }

    fn progress(&self, ui: &mut Ui, has_device: bool) {
        let side = ((ui.available_width() - 8.0) / 2.0).min(220.0);
        ui.horizontal(|ui| {
            for (picture, title) in self.pictures.iter().zip(["Target", "Difference (red)"]) {
                ui.vertical(|ui| {
                    ui.small(title);
                    let (rect, _) = ui.allocate_exact_size(egui::vec2(side, side * 0.625), egui::Sense::hover());
                    ui.painter().rect_filled(rect, 0.0, egui::Color32::BLACK);
                    if let Some(picture) = picture {
                        let size = picture.resolution_vec2() * (rect.size() / picture.resolution_vec2()).min_elem();
                        egui::Image::new(picture).paint_at(ui, egui::Rect::from_center_size(rect.center(), size));
                    }
                });
            }
        });
        let palette = Palette::of(ui);
        paragraph(
            ui,
            match &self.verdict {
                Some((true, why)) => RichText::new(format!("Passed: {why}.")).color(palette.good),
                Some((false, why)) => RichText::new(format!("Not yet: {why}.")).color(palette.warning),
                None if has_device => RichText::new("Checking…").weak(),
                None => RichText::new("Your answer is checked once there is a device.").weak(),
            },
        );
    }

    fn help(&mut self, ui: &mut Ui, lesson: &Lesson, workspace: &mut Workspace) {
        ui.add_space(6.0);
        lesson
            .hints
            .iter()
            .take(self.hints)
            .for_each(|hint| _ = paragraph(ui, RichText::new(hint).color(Palette::of(ui).accent)));
        let text = |path: PathBuf| Files::default().text(&path).unwrap_or_default().to_string();
        let mut replacement = None;
        ui.horizontal_wrapped(|ui| {
            self.hints +=
                usize::from(ui.add_enabled(self.hints < lesson.hints.len(), egui::Button::new("Hint")).clicked());
            if ui.selectable_label(self.solution.is_some(), "Solution").clicked() {
                self.solution = self.solution.is_none().then(|| text(lesson.solution()));
            }
            if ui.button("Start over").on_hover_text("Undo brings your text back.").clicked() {
                replacement = Some(text(lesson.starter()));
            }
        });
        if let Some(solution) = &self.solution {
            theme::code(ui, solution);
            if ui.button("Put it in the editor").on_hover_text("Undo brings your text back.").clicked() {
                replacement = Some(solution.clone());
            }
        }
        if let Some((text, position)) = replacement.zip(workspace.position(&self.file)) {
            workspace.documents[position].set_text(&text);
        }
    }
}
