//! Any memory after any pass: as a picture, a histogram, a plot or a table.

use super::table;
use crate::{
    plan::{
        memory::{Levels, Memory},
        showing,
        statistics::{BINS, Statistics},
    },
    session::core::{
        inspection::{Questions, View},
        snapshot::Snapshot,
    },
    ui::theme::{Palette, pages, paragraph},
};
use eframe::egui::{self, Color32, ComboBox, DragValue, RichText, Ui};
use egui_plot::{Bar, BarChart, Legend, Line, Plot};

#[derive(Default)]
pub struct Inspector {
    /// `None` follows the canvas.
    memory: Option<String>,
    after: Option<String>,
    channel: Option<usize>,
    levels: Option<Levels>,
    page: Page,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Page {
    #[default]
    Histogram,
    Plot,
    Table,
}

fn choose<T: PartialEq + Clone>(
    ui: &mut Ui,
    title: &str,
    value: &mut T,
    choices: impl IntoIterator<Item = (T, String)>,
) {
    let choices: Vec<_> = choices.into_iter().collect();
    let label = ui.label(title);
    let present = choices.iter().find(|(choice, _)| choice == value).or(choices.first()).map(|(_, name)| name.clone());
    let combo = ComboBox::from_id_salt(title).width(130.0).selected_text(present.unwrap_or_default());
    combo
        .show_ui(ui, |ui| choices.into_iter().for_each(|(choice, name)| _ = ui.selectable_value(value, choice, name)))
        .response
        .labelled_by(label.id);
    ui.end_row();
}

impl Inspector {
    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot, questions: &mut Questions) {
        let Some(program) = snapshot.running.as_ref() else {
            ui.weak("Nothing is running.");
            return;
        };
        let (plan, Some(scope)) = (&program.plan, snapshot.scope(program)) else { return };
        let shown = plan.display.as_ref().map(|display| display.memory);
        let Some(index) = self.memory.as_ref().and_then(|name| plan.memory(name)).or(shown) else {
            ui.weak("The kernels have no memory.");
            return;
        };
        let memory = &plan.memories[index];
        let statistics = snapshot
            .answers
            .statistics
            .as_ref()
            .filter(|(name, _)| *name == memory.name)
            .map(|(_, statistics)| statistics);

        egui::Panel::left("inspected").resizable(false).exact_size(300.0).frame(egui::Frame::NONE).show(ui, |ui| {
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                egui::Grid::new("choices").show(ui, |ui| {
                    let named = |name: &String| (Some(name.clone()), name.clone());
                    choose(
                        ui,
                        "Memory",
                        &mut self.memory,
                        [(None, "the canvas's".into())]
                            .into_iter()
                            .chain(plan.memories.iter().map(|memory| named(&memory.name))),
                    );
                    let passes = plan.passes.iter().filter(|pass| !pass.once).map(|pass| named(&pass.name));
                    choose(ui, "After", &mut self.after, [(None, "the whole frame".into())].into_iter().chain(passes));
                    let channels = (0..memory.pixels.map_or(0, |pixels| pixels.stride.min(16)))
                        .map(|channel| (Some(channel), format!("channel {channel}")));
                    choose(
                        ui,
                        "Picture",
                        &mut self.channel,
                        [(None, "all channels".into())].into_iter().chain(channels),
                    );
                    self.levels(
                        ui,
                        statistics
                            .and_then(|statistics| statistics.extremes)
                            .map(|ends| ends.map(|end| (end * memory.unit()) as f32)),
                    );
                });
                statistics.iter().for_each(|statistics| summary(ui, statistics, memory));
                paragraph(ui, RichText::new("Hover over the picture for values and ids. The wheel magnifies.").weak());
            });
        });
        egui::Frame::NONE.outer_margin(egui::Margin { left: 8, ..Default::default() }).show(ui, |ui| {
            ui.horizontal(|ui| {
                pages(
                    ui,
                    &mut self.page,
                    [(Page::Histogram, "Histogram"), (Page::Plot, "Plot"), (Page::Table, "Table")],
                )
            });
            match (self.page, statistics) {
                (Page::Table, _) => table::show(ui, &scope, index, &snapshot.answers, questions),
                (page, Some(statistics)) => chart(ui, statistics, memory, page),
                _ => {}
            }
        });
        // Vertices and tables stay as they are until a memory is asked for by name.
        let as_picture =
            self.memory.is_some() || matches!(showing::show(&scope), Ok(Some(crate::plan::job::Show::Picture(_))));
        questions.view =
            as_picture.then(|| View { memory: memory.name.clone(), channel: self.channel, levels: self.levels });
        questions.after = self.after.clone().filter(|name| plan.passes.iter().any(|pass| pass.name == *name));
        questions.measure = Some(memory.name.clone());
    }

    fn levels(&mut self, ui: &mut Ui, extremes: Option<[f32; 2]>) {
        let fixed = self
            .levels
            .filter(|levels| *levels != Levels::Stretch)
            .unwrap_or(Levels::Fixed(extremes.filter(|[least, most]| least < most).unwrap_or([0.0, 1.0])));
        choose(
            ui,
            "Levels",
            &mut self.levels,
            [(None, "its own"), (Some(Levels::Stretch), "stretched to the data"), (Some(fixed), "fixed")]
                .map(|(levels, name)| (levels, name.into())),
        );
        if let Some(Levels::Fixed(ends)) = &mut self.levels {
            let speed = ((ends[1] - ends[0]).abs() / 200.0).max(1e-6);
            ui.label("");
            ui.horizontal(|ui| {
                ends.iter_mut()
                    .zip(["black ", "white "])
                    .for_each(|(end, name)| _ = ui.add(DragValue::new(end).speed(speed).prefix(name)))
            });
            ui.end_row();
        }
    }
}

fn summary(ui: &mut Ui, statistics: &Statistics, memory: &Memory) {
    let seen = |value: f64| (value * memory.unit()) as f32;
    if let Some([least, most]) = statistics.extremes {
        paragraph(ui, format!("least {}, greatest {}, mean {:.4}", seen(least), seen(most), seen(statistics.mean)));
    }
    match statistics.first_odd {
        Some(first) => {
            let text = format!(
                "{} NaN (magenta) and {} infinite (cyan); the first is element {first}",
                statistics.nans, statistics.infinities
            );
            paragraph(ui, RichText::new(text).color(Palette::of(ui).error))
        }
        None => ui.weak("No NaN, and no infinity."),
    };
}

fn chart(ui: &mut Ui, statistics: &Statistics, memory: &Memory, page: Page) {
    let Some([least, most]) = statistics.extremes.map(|ends| ends.map(|end| end * memory.unit())) else { return };
    let (palette, names) = (Palette::of(ui), memory.element.headings());
    let colors = if names.len() == 1 {
        [palette.accent; 4]
    } else {
        [palette.error, palette.good, palette.accent, Color32::GRAY]
    };
    let name = |lane: usize| names.get(lane).filter(|name| !name.is_empty()).unwrap_or(&memory.name).clone();
    let is_flat = |histogram: &Vec<u32>| histogram.iter().filter(|&&count| count > 0).count() == 1;
    let width = if most > least { (most - least) / BINS as f64 } else { 1.0 };
    Plot::new((page == Page::Plot, &memory.name)).legend(Legend::default()).allow_scroll(false).show_grid(false).show(
        ui,
        |plot| {
            for (lane, (histogram, points)) in statistics.histograms.iter().zip(&statistics.plots).enumerate() {
                // A lane with one value, as alpha often is, would dwarf the others.
                if page == Page::Histogram && is_flat(histogram) && !statistics.histograms.iter().all(is_flat) {
                    continue;
                }
                if page == Page::Histogram {
                    let bars =
                        histogram.iter().enumerate().filter(|(_, count)| **count > 0).map(|(bin, &count)| {
                            Bar::new(least + (bin as f64 + 0.5) * width, count.into()).width(width)
                        });
                    plot.bar_chart(BarChart::new(name(lane), bars.collect()).color(colors[lane % 4]));
                } else {
                    // Each step's least and greatest, so that no spike is lost between the points.
                    let ends = points.iter().enumerate().flat_map(|(step, ends)| {
                        ends.map(|end| [(step * statistics.plot_step) as f64, f64::from(end) * memory.unit()])
                    });
                    plot.line(
                        Line::new(name(lane), ends.filter(|[_, value]| value.is_finite()).collect::<Vec<_>>())
                            .color(colors[lane % 4]),
                    );
                }
            }
        },
    );
}
