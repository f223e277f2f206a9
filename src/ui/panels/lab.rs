//! The interop lab: the real calls, a timeline, all links side by side, and classic mistakes.

use crate::{
    lab::{Phase, experiment::Mistake, frames::Way, reason},
    link::{Kind, LinkError, Refusal, Screen},
    session::core::snapshot::Snapshot,
    trace::Call,
    ui::{
        task::Task,
        theme::{Palette, pages, paragraph, sentence},
    },
};
use eframe::egui::{self, Align2, Color32, Rect, RichText, Sense, Ui, vec2};
use indicatif::BinaryBytes;
use parking_lot::Mutex;
use std::{
    sync::Arc,
    time::{Duration, Instant},
};

/// Nobody can read a list that changes with every frame.
const REFRESH: Duration = Duration::from_millis(700);
const MEASURED_SIZE: [usize; 2] = [1920, 1080];

#[derive(Default)]
pub struct Lab {
    page: Page,
    /// The calls of the frame that is being shown. GL's draw joins them when the window is painted.
    gathering: Arc<Mutex<Vec<Call>>>,
    whole: bool,
    frame: Vec<Call>,
    refreshed: Option<Instant>,
    links: Task<Vec<(Kind, Result<f64, LinkError>)>>,
    experiments: [Task<String>; 8],
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Page {
    #[default]
    Calls,
    Links,
    Experiments,
}

impl Lab {
    /// Begins a frame of the window. `engine` has the engine's calls if it brings a new picture.
    pub fn note_frame(&mut self, engine: Option<&[Call]>, gl: Vec<Call>) {
        let whole = engine.is_some_and(|calls| !calls.is_empty());
        let last = std::mem::replace(&mut *self.gathering.lock(), [engine.unwrap_or_default(), &gl].concat());
        if std::mem::replace(&mut self.whole, whole) && self.refreshed.is_none_or(|at| at.elapsed() > REFRESH) {
            (self.frame, self.refreshed) = (last, Some(Instant::now()));
        }
    }

    pub fn recorder(&self) -> Arc<Mutex<Vec<Call>>> {
        self.gathering.clone()
    }

    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot, screen: Option<&Screen>, device: Option<String>) {
        ui.horizontal(|ui| {
            pages(
                ui,
                &mut self.page,
                [(Page::Calls, "Calls"), (Page::Links, "Links"), (Page::Experiments, "Experiments")],
            );
            screen.iter().for_each(|screen| {
                _ = ui.add(egui::Label::new(RichText::new(screen.gl().describe()).weak()).truncate())
            });
        });
        if self.whole {
            ui.ctx().request_repaint();
        }
        egui::ScrollArea::vertical().id_salt(self.page as u8).auto_shrink(false).show(ui, |ui| match self.page {
            Page::Calls => self.calls(ui, snapshot, screen),
            Page::Links => self.links(ui, device),
            Page::Experiments => self.experiments(ui, device),
        });
    }

    fn calls(&self, ui: &mut Ui, snapshot: &Snapshot, screen: Option<&Screen>) {
        if self.frame.is_empty() && !snapshot.is_playing {
            ui.weak("Play or step, to record a frame.");
        }
        timeline(ui, &self.frame, screen.is_some_and(|screen| screen.link() == Kind::Copy));
        egui::CollapsingHeader::new("The last frame").default_open(true).show(ui, |ui| list(ui, &self.frame));
        if let Some(screen) = screen {
            egui::CollapsingHeader::new(format!("Setting up the {} link", screen.link().name()))
                .default_open(true)
                .show(ui, |ui| list(ui, &screen.setup));
        }
    }

    fn links(&mut self, ui: &mut Ui, device: Option<String>) {
        ui.horizontal(|ui| {
            if !self.links.show_progress(ui) && ui.button("Measure all links").clicked() {
                self.links.start(ui.ctx(), move |progress| {
                    let wanted = Kind::ALL.into_iter().take_while(|&link| progress.report(link as usize, Kind::ALL.len()));
                    wanted.map(|link| (link, Way::from(link).measure(MEASURED_SIZE, device.as_deref()))).collect()
                });
            }
            ui.weak("A trivial kernel at 1920×1080, from the dispatch to GL's draw. Pause your own kernel for cleaner figures.");
        });
        let results = self.links.result.iter().flatten();
        let slowest = results.clone().filter_map(|(_, time)| time.clone().ok()).fold(0.0, f64::max);
        let bytes = MEASURED_SIZE[0] * MEASURED_SIZE[1] * 4;
        for (link, time) in results {
            ui.horizontal_wrapped(|ui| {
                ui.add_sized([70.0, 18.0], egui::Label::new(RichText::new(link.name()).strong()));
                match time {
                    Ok(time) => {
                        ui.add(
                            egui::ProgressBar::new((time / slowest) as f32)
                                .desired_width(260.0)
                                .text(format!("{time:.2} ms a frame")),
                        );
                        let on_device = if *link == Kind::Copy { 0 } else { bytes };
                        ui.label(format!(
                            "{} through the host, {} within the device",
                            BinaryBytes(link.host_traffic(bytes) as u64),
                            BinaryBytes(on_device as u64)
                        ));
                    }
                    Err(why) => {
                        ui.label(RichText::new(format!("Refused: {why}.")).color(Palette::of(ui).warning));
                        ui.label(Refusal { link: *link, why: why.clone() }.remedy());
                    }
                }
            });
        }
    }

    fn experiments(&mut self, ui: &mut Ui, device: Option<String>) {
        let all = ui
            .horizontal(|ui| {
                (ui.button("Run all").clicked(), ui.weak("Each makes one mistake in a throw-away process."))
            })
            .inner
            .0;
        for (&mistake, task) in Mistake::all().iter().zip(&mut self.experiments) {
            ui.separator();
            ui.columns_const(|[name, rule, outcome]| {
                if name.button(mistake.title()).clicked() || all {
                    let device = device.clone();
                    task.start(name.ctx(), move |_| mistake.run(device.as_deref()));
                }
                rule.with_layout(Default::default(), |ui| paragraph(ui, format!("Specification: {}", mistake.rule())));
                let text = match (task.is_running(), &task.result) {
                    (true, _) => RichText::new("Trying…").weak(),
                    (_, Some(result)) => RichText::new(format!(
                        "Here: {}",
                        if result.starts_with("cl") { result.clone() } else { sentence(result) }
                    ))
                    .color(Palette::of(outcome).accent),
                    _ => RichText::new("Not tried yet.").weak(),
                };
                outcome.with_layout(Default::default(), |ui| paragraph(ui, text));
            });
        }
    }
}

fn list(ui: &mut Ui, calls: &[Call]) {
    egui::Grid::new("calls").striped(true).spacing([14.0, 2.0]).show(ui, |ui| {
        for same in calls.chunk_by(|a, b| (&a.name, &a.subject, &a.result) == (&b.name, &b.subject, &b.result)) {
            let (call, times) = (&same[0], if same.len() > 1 { format!(" ×{}", same.len()) } else { String::new() });
            ui.label(RichText::new(format!("{}{times}", call.name)).monospace().color(Palette::of(ui).function));
            ui.weak(call.subject.name());
            ui.monospace(&call.result);
            ui.monospace(format!(
                "{:8.3} ms",
                same.iter().map(|call| call.duration).sum::<Duration>().as_secs_f64() * 1e3
            ));
            ui.label(reason(call));
            ui.end_row();
        }
    });
}

/// One lane for OpenCL and one for GL. The shaded lane is the one that owns the picture.
fn timeline(ui: &mut Ui, calls: &[Call], copies: bool) {
    let Some((first, last)) = calls.first().zip(calls.last()) else { return };
    let between = |before: &Call, after: &Call| after.start.duration_since(before.start).unwrap_or_default();
    // The wait for the window's next paint would crowd the calls out, so gaps are cut short.
    let longest_gap = calls.iter().map(|call| call.duration).sum::<Duration>() / 8;
    let mut starts = vec![Duration::ZERO];
    for pair in calls.windows(2) {
        starts.push(starts[starts.len() - 1] + between(&pair[0], &pair[1]).min(pair[0].duration + longest_gap));
    }
    let seconds = |index: usize, end: bool| (starts[index] + calls[index].duration * u32::from(end)).as_secs_f32();
    let (palette, total) = (Palette::of(ui), seconds(calls.len() - 1, true).max(1e-6));
    let colors = [palette.keyword, palette.accent, palette.number, palette.annotation, palette.good];
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), 42.0), Sense::hover());
    let span = |gl: bool, from: f32, to: f32| {
        let x = |time: f32| egui::lerp(rect.left() + 130.0..=rect.right() - 4.0, time / total);
        Rect::from_x_y_ranges(
            x(from)..=x(to).max(x(from) + 2.0),
            rect.top() + 22.0 * f32::from(gl)..=rect.top() + 22.0 * f32::from(gl) + 20.0,
        )
    };
    let handover = calls.iter().rposition(|call| call.name.starts_with("cl")).map_or(0.0, |index| seconds(index, true));
    let owners = if copies { ["OpenCL's own copy", "GL's own copy"] } else { ["OpenCL owns it", "GL owns it"] };
    for (gl, from, to) in [(false, 0.0, handover), (true, handover, total)] {
        let lane = span(gl, from, to);
        ui.painter().rect_filled(lane, 3.0, Color32::GRAY.gamma_multiply(0.25));
        ui.painter().text(
            egui::pos2(rect.left(), lane.center().y),
            Align2::LEFT_CENTER,
            owners[usize::from(gl)],
            egui::TextStyle::Body.resolve(ui.style()),
            palette.text,
        );
    }
    let (mut phase, mut spent) = (Phase::Kernels, [0.0; Phase::ALL.len()]);
    for (index, call) in calls.iter().enumerate() {
        phase = Phase::of(call, phase);
        spent[phase as usize] += call.duration.as_secs_f64() * 1e3;
        ui.painter().rect_filled(
            span(call.name.starts_with("gl"), seconds(index, false), seconds(index, true)).shrink2(vec2(0.0, 3.0)),
            1.0,
            colors[phase as usize],
        );
    }
    ui.horizontal_wrapped(|ui| {
        for (phase, name) in Phase::ALL.into_iter().filter(|(phase, _)| spent[*phase as usize] > 0.0) {
            ui.label(RichText::new(format!("{name} {:.2} ms", spent[phase as usize])).color(colors[phase as usize]));
        }
        ui.weak(format!("{:.2} ms with the waits between", (between(first, last) + last.duration).as_secs_f64() * 1e3));
    });
}
