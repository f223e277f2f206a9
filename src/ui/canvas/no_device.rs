//! What stands in for the picture where no kernel can run.

use crate::{
    diagnostics::{fault::Fault, install},
    link::NoLink,
    ui::{
        action::Action,
        theme::{DARK, paragraph, sentence},
    },
};
use eframe::egui::{self, Frame, RichText, ScrollArea, Ui};

const WIDTH: f32 = 460.0;

/// `is_trying` says that the device is being looked for again.
pub fn no_device(ui: &mut Ui, why: &NoLink, is_trying: bool, actions: &mut Vec<Action>) {
    // The canvas is dark in both themes.
    ui.set_style(ui.ctx().style_of(egui::Theme::Dark));
    let side = ((ui.available_width() - WIDTH) / 2.0).clamp(16.0, f32::from(i8::MAX));
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        Frame::NONE.inner_margin(egui::Margin::symmetric(side as i8, 32)).show(ui, |ui| {
            if matches!(why, NoLink::Device(Fault::NoDevice { .. })) {
                ways_to_a_driver(ui);
            } else {
                ui.heading("kernelpad cannot run kernels here");
                paragraph(ui, sentence(&why.to_string()));
                paragraph(ui, "In a terminal, `kernelpad doctor` tries each device and link.");
            }
            ui.add_space(12.0);
            if ui.add_enabled(!is_trying, egui::Button::new("Look again")).clicked() {
                actions.push(Action::UseLink(None));
            }
        });
    });
}

fn ways_to_a_driver(ui: &mut Ui) {
    ui.heading("This computer has no OpenCL driver");
    paragraph(ui, "Kernels need one to run. You can edit and save meanwhile.");
    for way in install::WAYS {
        ui.add_space(8.0);
        paragraph(ui, RichText::new(format!("{}{}", way.text, if way.command.is_some() { ":" } else { "." })));
        let Some(command) = way.command else { continue };
        ui.horizontal_wrapped(|ui| {
            if ui.button("Copy").clicked() {
                ui.ctx().copy_text(command.into());
            }
            ui.label(RichText::new(command).monospace().color(DARK.annotation));
        });
    }
}
