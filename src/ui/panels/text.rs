//! The driver's log, and the console that `printf` writes to.

use crate::{
    build::order::Focus,
    session::{
        Session,
        core::{command::Command, snapshot::Snapshot},
    },
};
use eframe::egui::{self, RichText, ScrollArea, Ui};

pub fn lines<'a>(ui: &mut Ui, area: ScrollArea, count: usize, line: impl Fn(usize) -> &'a str) {
    ui.spacing_mut().item_spacing.y = 1.0;
    area.auto_shrink(false).show_rows(ui, ui.text_style_height(&egui::TextStyle::Monospace), count, |ui, rows| {
        rows.for_each(|row| {
            _ = ui.add(egui::Label::new(RichText::new(line(row)).monospace()).extend().selectable(true))
        });
    });
}

pub fn log(ui: &mut Ui, snapshot: &Snapshot) {
    ui.horizontal(|ui| {
        if ui.button("Copy").clicked() {
            ui.ctx().copy_text(snapshot.log.to_string());
        }
        ui.weak(match snapshot.log.trim() {
            "" => "The driver's log of the last final build is empty.",
            _ => "The driver's whole log of the last final build. Its line numbers count through all included files.",
        });
    });
    let all: Vec<_> = snapshot.log.lines().collect();
    lines(ui, ScrollArea::both().id_salt("log"), all.len(), |row| all[row]);
}

pub fn console(ui: &mut Ui, snapshot: &Snapshot, session: &Session) {
    let output = session.console.clone();
    ui.horizontal(|ui| {
        if ui.button("Clear").clicked() {
            output.clear();
        }
        match snapshot.focus {
            Some(Focus { pixel: [x, y], .. }) => {
                ui.label(format!("Only the work-item at ({x}, {y}) prints."));
                if ui.button("Let all print").clicked() {
                    session.send(Command::SetFocus(None));
                }
            }
            None => _ = ui.weak("What kernels printf. Click a pixel, and only its work-item prints."),
        }
        if let dropped @ 1.. = output.with_lines(|_, dropped| dropped) {
            ui.weak(format!("{dropped} older lines were dropped."));
        }
    });
    output.with_lines(|all, _| {
        lines(ui, ScrollArea::both().id_salt("console").stick_to_bottom(true), all.len(), |row| &all[row])
    });
}
