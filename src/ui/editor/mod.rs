//! The code editor. It lays out only the lines in view, and opens a gap under each finding's line,
//! neither of which egui's `TextEdit` can do.

mod commands;
mod complete;
mod find;
mod highlight;
mod keys;
mod pointer;
mod scrub;
mod syntax;
mod view;

use super::{action::Action, theme::Palette};
use crate::{
    finding::{Finding, Fix, Span},
    paths,
    workspace::{Workspace, document::Document, is_library},
};
use eframe::egui::{self, RichText, Ui};

#[derive(Default)]
pub struct Editor {
    highlighter: highlight::Highlighter,
    completion: Option<complete::Completion>,
    bar: find::Bar,
    scrub: Option<scrub::Scrub>,
    /// The column that moving up and down tries to keep.
    goal: Option<usize>,
    /// Scroll to the caret in the next frame.
    reveal: bool,
    /// Take the keyboard in the next frame.
    focus: bool,
}

impl Editor {
    pub fn show(&mut self, ui: &mut Ui, workspace: &mut Workspace, findings: &[Finding], actions: &mut Vec<Action>) {
        let strip = egui::Frame::NONE.fill(ui.visuals().panel_fill).inner_margin(4);
        strip.show(ui, |ui| {
            ui.take_available_width();
            tabs(ui, workspace, findings);
            if workspace.has_rival_text() {
                offer_rival_text(ui, actions);
            }
            if let Some(document) = workspace.documents.get_mut(workspace.active) {
                conflict(ui, document);
                let (moved, done) = self.bar.show(ui, document);
                (self.reveal, self.focus) = (self.reveal || moved, self.focus || done);
            }
        });
        if let Some(document) = workspace.documents.get_mut(workspace.active) {
            self.view(ui, document, findings, actions);
            if is_library(&document.path) {
                document.revert();
            }
        }
    }

    pub fn perform(&mut self, action: &Action, workspace: &mut Workspace, findings: &[Finding]) {
        let here = workspace.documents.get(workspace.active).map(|document| {
            (document.path.clone(), document.line_of(document.caret) + 1, document.column_of(document.caret) + 1)
        });
        let Some((file, line, column)) = here else { return };
        (self.reveal, self.focus) = (true, !matches!(action, Action::Find | Action::GoToLine | Action::FindNext));
        let document = &mut workspace.documents[workspace.active];
        match action {
            Action::Undo => document.undo(false),
            Action::Redo => document.undo(true),
            Action::Revert => document.revert(),
            Action::Comment => commands::toggle_comment(document),
            Action::Complete => self.completion = complete::Completion::at(document, 0),
            Action::Find => self.bar.open_find(document),
            Action::FindNext => self.bar.next(document),
            Action::GoToLine => self.bar.open_line(),
            Action::NextFile => workspace.active = (workspace.active + 1) % workspace.documents.len(),
            Action::Show(place) => _ = go_to(workspace, place),
            Action::Apply(fix) => apply(workspace, fix),
            Action::NextError => {
                let worst = findings.iter().map(|finding| finding.severity).min();
                let mut places: Vec<_> = findings
                    .iter()
                    .filter(|finding| Some(finding.severity) == worst)
                    .filter_map(|finding| finding.span.as_ref())
                    .collect();
                places.sort();
                let here = Span { file, line, column, end_column: usize::MAX };
                places
                    .iter()
                    .find(|place| ***place > here)
                    .or(places.first())
                    .and_then(|place| go_to(workspace, place));
            }
            Action::FixError => {
                let fixes = findings.iter().filter_map(|finding| finding.fix.as_deref());
                fixes
                    .min_by_key(|fix| (fix.span.file != file, fix.span.line.abs_diff(line)))
                    .into_iter()
                    .for_each(|fix| apply(workspace, fix));
            }
            _ => {}
        }
    }
}

fn go_to<'a>(workspace: &'a mut Workspace, place: &Span) -> Option<&'a mut Document> {
    workspace.active = workspace.position(&place.file)?;
    let document = &mut workspace.documents[workspace.active];
    let offset = document.offset(place.line - 1, place.column - 1);
    document.select(offset..offset);
    Some(document)
}

/// Does nothing where the text is no longer what the fix was made for.
fn apply(workspace: &mut Workspace, fix: &Fix) {
    if let Some(document) =
        go_to(workspace, &fix.span).filter(|document| document.text()[document.caret..].starts_with(&fix.old))
    {
        document.replace(document.caret..document.caret + fix.old.len(), &fix.new);
    }
}

fn tabs(ui: &mut Ui, workspace: &mut Workspace, findings: &[Finding]) {
    let palette = Palette::of(ui);
    egui::ScrollArea::horizontal().id_salt("tabs").show(ui, |ui| {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for (index, document) in workspace.documents.iter().enumerate() {
                let own = findings
                    .iter()
                    .filter(|finding| finding.span.as_ref().is_some_and(|place| place.file == document.path));
                let (library, worst) = (is_library(&document.path), own.map(|finding| finding.severity).min());
                let color =
                    worst.map_or(if library { palette.faint } else { palette.text }, |worst| palette.severity(worst));
                let title = RichText::new(paths::name(&document.path) + if document.is_dirty() { " •" } else { "" })
                    .color(color);
                let tip = match paths::is_built_in(&document.path) {
                    true if library => "A header of the built-in library. It is read-only.".into(),
                    true => "Built in. Editing it makes your own copy.".into(),
                    false => document.path.display().to_string(),
                };
                if ui.selectable_label(workspace.active == index, title).on_hover_text(tip).clicked() {
                    workspace.active = index;
                }
            }
        });
    });
}

fn offer_rival_text(ui: &mut Ui, actions: &mut Vec<Action>) {
    ui.horizontal_wrapped(|ui| {
        ui.label(RichText::new("Another window left other unsaved text of this file.").color(Palette::of(ui).warning));
        if ui.button("Switch to it").on_hover_text("This text is kept too, and you can switch back.").clicked() {
            actions.push(Action::SwitchToRivalText);
        }
    });
}

fn conflict(ui: &mut Ui, document: &mut Document) {
    if document.conflict {
        ui.horizontal_wrapped(|ui| {
            ui.label(
                RichText::new("This file has changed on disk, and you have unsaved text.")
                    .color(Palette::of(ui).warning),
            );
            if ui.button("Keep mine").on_hover_text("The next save replaces the file.").clicked() {
                document.conflict = false;
                document.version += 1;
            }
            if ui.button("Take the file's").on_hover_text("Undo brings your text back.").clicked() {
                document.revert();
            }
        });
    }
}
