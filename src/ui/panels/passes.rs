//! What is shown, and each pass's range and each memory's size. Guesses are marked, and every
//! change is an annotation, so it saves into a preset.

use crate::{
    paths,
    plan::{
        contents::Contents,
        display::{Display, Primitive, Style},
        job::Range,
        memory::{Levels, Size},
        pixels::{Layout, Pixels},
        scope::Scope,
    },
    session::{
        Session,
        core::{command::Command, snapshot::Snapshot},
    },
    ui::theme::{self, paragraph},
};
use eframe::egui::{self, CollapsingHeader, ComboBox, RichText, Ui};

/// Annotations to add, each with its target.
type Changes = Vec<(String, String)>;

pub fn show(ui: &mut Ui, snapshot: &Snapshot, session: &Session) {
    sections(ui, snapshot, session);
    // An override may be the very reason why there is no program.
    if !snapshot.project.settings.annotate.is_empty() && ui.button("Undo these overrides").clicked() {
        session.send(Command::ClearOverrides);
    }
}

fn sections(ui: &mut Ui, snapshot: &Snapshot, session: &Session) {
    let Some(program) = snapshot.program.clone() else { return };
    let Some(scope) = snapshot.scope(&program) else { return };
    let (plan, mut changes) = (&program.plan, Changes::new());
    let section = |title: &str, open| CollapsingHeader::new(RichText::new(title).strong()).default_open(open);
    if let Some(display) = &plan.display {
        section("Output", true).show_unindented(ui, |ui| output(ui, &scope, display, &mut changes));
    }
    section("Passes", false)
        .show_unindented(ui, |ui| (0..plan.passes.len()).for_each(|index| pass(ui, &scope, index, &mut changes)));
    section("Memory", false)
        .show_unindented(ui, |ui| (0..plan.memories.len()).for_each(|index| memory(ui, &scope, index, &mut changes)));
    changes.into_iter().for_each(|(target, text)| session.annotate(&target, &text));
}

fn output(ui: &mut Ui, scope: &Scope, display: &Display, changes: &mut Changes) {
    let memory = &scope.plan.memories[display.memory];
    let mut change = |name: &str, text: &str| changes.push((name.into(), text.into()));
    egui::Grid::new("output").min_col_width(0.0).show(ui, |ui| {
        let label = ui.label("show");
        ComboBox::from_id_salt("shown")
            .selected_text(&memory.name)
            .show_ui(ui, |ui| {
                for other in &scope.plan.memories {
                    if ui.selectable_label(other.name == memory.name, &other.name).clicked() {
                        change(&memory.name, "@no show");
                        change(&other.name, "@show");
                    }
                }
            })
            .response
            .labelled_by(label.id);
        if display.guessed && scope.plan.memories.len() > 1 {
            theme::guess(ui, "@show");
        }
        ui.end_row();

        let present = match (&display.style, memory.pixels) {
            (Style::Geometry(drawing), _) => Primitive::ALL[drawing.primitive as usize].0,
            (_, Some(pixels)) if !scope.shows_table() => pixels.layout.name(),
            _ => "table",
        };
        let layouts = Layout::ALL.into_iter().filter(|&layout| {
            Pixels::of(&memory.element, layout, None).is_ok()
                && (memory.image.is_none() || memory.element.fields[0].lanes >= layout.channels())
        });
        let drawable =
            memory.image.is_none() && memory.pixels.is_some_and(|pixels| pixels.scalar.is_float() && pixels.stride > 1);
        let styles = layouts
            .map(|layout| (layout.name(), format!("@no draw @show @layout {}", layout.name())))
            .chain([("table", "@show table".into())]);
        let styles = styles.chain(
            Primitive::ALL.into_iter().filter(|_| drawable).map(|(name, _)| (name, format!("@show @draw {name}"))),
        );
        let label = ui.label("as");
        ComboBox::from_id_salt("style")
            .selected_text(present)
            .show_ui(ui, |ui| {
                styles
                    .filter(|(name, _)| ui.selectable_label(*name == present, *name).clicked())
                    .for_each(|(_, text)| change(&memory.name, &text));
            })
            .response
            .labelled_by(label.id);
        if memory.layout_guessed && (display.guessed || display.style == Style::Natural) {
            theme::guess(ui, "@layout or @draw");
        }
        ui.end_row();
    });
    let mut stretch = memory.levels == Levels::Stretch;
    if !scope.shows_table()
        && !matches!(display.style, Style::Geometry(_))
        && ui.checkbox(&mut stretch, "Stretch levels to the data").changed()
    {
        let white = memory.pixels.map_or(1.0, |pixels| pixels.white()) * memory.unit();
        change(&memory.name, &if stretch { "@levels auto".into() } else { format!("@levels 0 {white}") });
    }
}

/// A row with a field that overrides `@word`. It shows the present numbers until the user types.
fn field(ui: &mut Ui, target: &str, word: &str, sides: &[usize], guessed: bool, changes: &mut Changes) {
    ui.horizontal(|ui| {
        let label = ui.add_sized([44.0, 18.0], egui::Label::new(RichText::new(word).weak()));
        let (id, present) = (egui::Id::unique((target, word)), Range::spell(sides).replace('x', " "));
        let mut text = ui
            .data(|data| data.get_temp::<String>(id))
            .filter(|_| ui.memory(|memory| memory.has_focus(id) || memory.had_focus_last_frame(id)))
            .unwrap_or(present.clone());
        let edit = ui.add(egui::TextEdit::singleline(&mut text).id(id).desired_width(100.0)).labelled_by(label.id);
        if edit.lost_focus() && text != present && !ui.input(|input| input.key_pressed(egui::Key::Escape)) {
            changes.push((
                target.into(),
                if text.trim().is_empty() { format!("@no {word}") } else { format!("@{word} {text}") },
            ));
        }
        edit.on_hover_text("Numbers or expressions, such as `width/2 height`. Empty it to have kernelpad choose.");
        ui.data_mut(|data| data.insert_temp(id, text));
        if guessed {
            theme::guess(ui, &format!("@{word}"));
        }
    });
}

fn pass(ui: &mut Ui, scope: &Scope, index: usize, changes: &mut Changes) {
    let pass = &scope.plan.passes[index];
    let how = match scope.repeats(pass) {
        _ if pass.once => ", once".into(),
        Ok(count) if count != 1 => format!(", {count} times"),
        _ => String::new(),
    };
    ui.label(format!("{}{how}", pass.name));
    let Range { global, local, dimensions } =
        scope.range(index).unwrap_or(Range { global: [0; 3], local: [0; 3], dimensions: 0 });
    field(ui, &pass.name, "global", &global[..dimensions], pass.global.is_none(), changes);
    field(ui, &pass.name, "local", &local[..dimensions], pass.local.is_none(), changes);
}

fn memory(ui: &mut Ui, scope: &Scope, index: usize, changes: &mut Changes) {
    let memory = &scope.plan.memories[index];
    let origin = match (&memory.file, &memory.contents) {
        (Some(file), _) => format!(", from {}", paths::name(file)),
        (_, Contents::Sample(_)) => ", the sample picture (drop a file on the window)".into(),
        _ => String::new(),
    };
    paragraph(ui, format!("{}: {}{origin}", memory.name, memory.describe()));
    if let Ok(extent) = scope.extent(index)
        && !matches!(memory.size, Size::Fixed(_))
    {
        field(ui, &memory.name, "size", &extent.sides[..extent.rank()], matches!(memory.size, Size::Canvas), changes);
    }
}
