//! A memory as numbers. Only the rows in view are read from the device.

use crate::{
    plan::scope::Scope,
    session::core::inspection::{Answers, Questions},
    ui::theme::Palette,
};
use eframe::egui::{self, DragValue, RichText, Ui, text::LayoutJob};

const COLUMN: usize = 15;
const MAX_COLUMNS: usize = 32;
/// egui scrolls in `f32`, which cannot tell more rows apart. Longer tables go by pages.
const PAGE: usize = 200_000;
/// Rows are read in blocks, so that a little scrolling needs no new reading.
const BLOCK: usize = 128;

pub fn show(ui: &mut Ui, scope: &Scope, index: usize, answers: &Answers, questions: &mut Questions) {
    let (memory, palette) = (&scope.plan.memories[index], Palette::of(ui));
    let count = scope.spec(index).map_or(0, |spec| spec.count);
    let id = ui.scope_id().with(&memory.name);
    let mut wanted = ui.data(|data| data.get_temp(id)).unwrap_or(0_usize).min(count.saturating_sub(1));
    let jump = ui.horizontal(|ui| {
        ui.label(RichText::new(&memory.name).strong());
        ui.weak(format!("{count} elements of {}", memory.element.name));
        let label = ui.label("go to");
        ui.add(DragValue::new(&mut wanted).range(0..=count.saturating_sub(1)).speed(count as f64 / 500.0))
            .labelled_by(label.id)
            .changed()
    });
    let height = ui.text_style_height(&egui::TextStyle::Monospace);
    ui.spacing_mut().item_spacing.y = 2.0;
    let headings: String = memory
        .element
        .headings()
        .iter()
        .take(MAX_COLUMNS)
        .map(|name| format!("{:>COLUMN$}", if name.is_empty() { "value" } else { name }))
        .collect();
    let first = wanted / PAGE * PAGE;
    let mut jump = jump.inner;
    egui::ScrollArea::horizontal().id_salt(id).auto_shrink(false).show(ui, |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        ui.horizontal(|ui| {
            ui.label(RichText::new(format!("{:>10}{headings}", "index")).monospace().weak());
            for (text, page) in [
                ("Earlier rows", first.checked_sub(PAGE)),
                ("Later rows", Some(first + PAGE).filter(|&next| next < count)),
            ] {
                if let Some(page) = page.filter(|_| ui.small_button(text).clicked()) {
                    (wanted, jump) = (page, true);
                }
            }
        });
        let (first, mut rows) = (wanted / PAGE * PAGE, egui::ScrollArea::vertical().auto_shrink(false));
        if jump {
            rows = rows.vertical_scroll_offset((wanted - first) as f32 * (height + 2.0));
        }
        rows.show_rows(ui, height, (count - first).min(PAGE), |ui, visible| {
            let visible = first + visible.start..first + visible.end;
            questions
                .rows
                .push((memory.name.clone(), visible.start / BLOCK * BLOCK..visible.end.next_multiple_of(BLOCK)));
            let font = egui::TextStyle::Monospace.resolve(ui.style());
            for row in visible {
                let mut samples = answers.rows.iter().filter(|sample| sample.memory == memory.name);
                let numbers = samples.find_map(|sample| sample.elements.get(row.checked_sub(sample.first)?));
                let mut line = LayoutJob::default();
                line.append(&format!("{row:>10}"), 0.0, egui::TextFormat::simple(font.clone(), palette.faint));
                for number in numbers.into_iter().flatten().take(MAX_COLUMNS) {
                    let color = if number.real().is_finite() { palette.text } else { palette.error };
                    line.append(
                        &format!(" {:>1$}", number.to_string(), COLUMN - 1),
                        0.0,
                        egui::TextFormat::simple(font.clone(), color),
                    );
                }
                ui.label(line);
            }
        });
    });
    ui.data_mut(|data| data.insert_temp(id, wanted));
}
