//! The device's time for each pass, what the driver made of the kernels, and the tuner.

use crate::{
    headless::{
        tune::{Sweep, tune},
        worker::RunOptions,
    },
    session::{
        Session,
        core::{
            command::Command,
            profile::{Profile, median},
            snapshot::Snapshot,
        },
    },
    ui::{
        action::Action,
        task::Task,
        theme::{Palette, pages, paragraph},
    },
};
use eframe::egui::{self, Color32, Context, RichText, Ui};
use egui_plot::{Legend, Line, Plot, VLine};

#[derive(Default)]
pub struct Profiler {
    page: Page,
    tuning: Task<Result<Vec<Sweep>, String>>,
    /// Frames were paused for the tuner's sake.
    resume: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Page {
    #[default]
    Times,
    Assembly,
    Tuner,
}

impl Profiler {
    pub fn tune(&mut self, context: &Context, session: &Session, run_options: RunOptions) {
        let snapshot = session.snapshot();
        let project = snapshot.project_as_shown();
        self.page = Page::Tuner;
        self.tuning.result = None;
        // Frames on the same device would spoil its timings.
        self.resume |= snapshot.is_playing;
        session.send(Command::SetPlaying(false));
        self.tuning.start(context, move |progress| {
            tune(&project, &run_options, |done, total| progress.report(done, total))
                .map_err(|failure| failure.to_string())
        });
    }

    /// Lets the frames go on once the tuner is done.
    pub fn resume(&mut self, session: &Session) {
        if !self.tuning.is_running() && std::mem::take(&mut self.resume) {
            session.send(Command::SetPlaying(true));
        }
    }

    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot, session: &Session, actions: &mut Vec<Action>) {
        ui.horizontal(|ui| {
            pages(
                ui,
                &mut self.page,
                [(Page::Times, "Times"), (Page::Assembly, "Assembly"), (Page::Tuner, "Work-group sizes")],
            );
            ui.separator();
            if !self.tuning.show_progress(ui) {
                Action::Tune.button(ui, "Tune", actions);
            }
            if let Some(verdict) = snapshot.profile.as_deref().and_then(Profile::verdict) {
                ui.label(RichText::new(verdict).strong());
            }
        });
        match (self.page, &self.tuning.result) {
            (Page::Times, _) => times(ui, snapshot),
            (Page::Assembly, _) => assembly(ui, snapshot),
            (Page::Tuner, None) => {
                _ = ui.weak("Tune tries each legal work-group size, and drops those that change the output.")
            }
            (Page::Tuner, Some(Err(why))) => _ = paragraph(ui, RichText::new(why).color(Palette::of(ui).error)),
            (Page::Tuner, Some(Ok(sweeps))) if sweeps.is_empty() => {
                _ = ui.weak("No pass has a work-group size to choose.")
            }
            (Page::Tuner, Some(Ok(sweeps))) => {
                egui::ScrollArea::both()
                    .auto_shrink(false)
                    .show(ui, |ui| sweeps.iter().for_each(|sweep| heat_map(ui, sweep, snapshot, session, actions)));
            }
        }
    }
}

fn times(ui: &mut Ui, snapshot: &Snapshot) {
    let Some((program, profile)) = snapshot.running.as_ref().zip(snapshot.profile.as_ref()) else { return };
    egui::Panel::left("passes").resizable(false).exact_size(380.0).frame(egui::Frame::NONE).show(ui, |ui| {
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            egui::Grid::new("times").striped(true).min_col_width(64.0).show(ui, |ui| {
                ["pass", "on the device", "private", "local"].into_iter().for_each(|heading| _ = ui.weak(heading));
                ui.end_row();
                for pass in &program.plan.passes {
                    let recent = profile
                        .passes
                        .get(&pass.name)
                        .map(|points| median(points.iter().rev().take(30).map(|[_, time]| *time)));
                    ui.label(&pass.name);
                    ui.monospace(
                        recent.map_or(if pass.once { "once".into() } else { "…".into() }, |time| {
                            format!("{time:.3} ms")
                        }),
                    );
                    [pass.signature.private_memory, pass.signature.local_memory]
                        .into_iter()
                        .for_each(|bytes| _ = ui.monospace(format!("{bytes} B")));
                    ui.end_row();
                }
            });
            if !snapshot.is_playing {
                ui.weak("Play, to time the passes.");
            }
        });
    });
    let plot = Plot::new("times")
        .legend(Legend::default().position(egui_plot::Corner::LeftTop))
        .include_y(0.0)
        .y_axis_label("ms");
    plot.allow_drag(false).allow_zoom(false).allow_scroll(false).show_grid(false).show(ui, |plot| {
        profile.passes.iter().for_each(|(name, points)| plot.line(Line::new(name, Vec::from(points.clone()))));
        profile.reloads.iter().for_each(|&frame| plot.vline(VLine::new("reload", frame).color(Color32::GRAY)));
    });
}

fn assembly(ui: &mut Ui, snapshot: &Snapshot) {
    let bytes = snapshot.running.as_ref().map_or(&[][..], |program| &program.code.binary.bytes);
    match std::str::from_utf8(bytes)
        .map(|text| text.trim_end_matches('\0'))
        .ok()
        .filter(|text| !text.is_empty() && !text.contains('\0'))
    {
        Some(text) => {
            let all: Vec<_> = text.lines().collect();
            super::text::lines(ui, egui::ScrollArea::both().id_salt("assembly"), all.len(), |row| all[row]);
        }
        None => _ = ui.weak("This driver gives its program as machine code, with no listing. NVIDIA's gives PTX."),
    }
}

fn heat_map(ui: &mut Ui, sweep: &Sweep, snapshot: &Snapshot, session: &Session, actions: &mut Vec<Action>) {
    ui.horizontal(|ui| {
        ui.label(RichText::new(&sweep.kernel).strong());
        if let Some(annotation) =
            sweep.annotation().filter(|annotation| ui.button(format!("Write {annotation}")).clicked())
        {
            match snapshot
                .loaded
                .as_ref()
                .and_then(|loaded| crate::source::rewrite::set_local(&loaded.source, &sweep.kernel, &annotation))
            {
                Some(fix) => actions.push(Action::Apply(fix)),
                None => session.annotate(&sweep.kernel, &annotation),
            }
        }
        ui.label(sweep.summary());
    });
    let ([columns, rows], best) = (sweep.axes(), sweep.ranking().first().map_or(1.0, |(_, time)| *time));
    egui::Grid::new(&sweep.kernel).spacing([2.0, 2.0]).min_col_width(48.0).min_row_height(14.0).show(ui, |ui| {
        ui.small("y \\ x");
        columns.iter().for_each(|x| _ = ui.small(x.to_string()));
        ui.end_row();
        for &y in &rows {
            ui.small(y.to_string());
            for &x in &columns {
                let (text, color, tip) = match sweep.at(x, y).map(|trial| &trial.time) {
                    Some(Ok(time)) => {
                        let color = Color32::from_rgb(60, 190, 110)
                            .lerp_to_gamma(Color32::from_rgb(225, 110, 90), (time / best).log2().min(1.0) as f32);
                        (format!("{:5.2}x", time / best), color, format!("{x} × {y}: {time:.4} ms"))
                    }
                    Some(Err(why)) => ("  no  ".into(), Color32::GRAY, format!("{x} × {y} is dropped: {why}")),
                    None => (String::new(), Color32::TRANSPARENT, "Not a legal size".into()),
                };
                ui.label(RichText::new(text).monospace().color(Color32::BLACK).background_color(color))
                    .on_hover_text(tip);
            }
            ui.end_row();
        }
    });
    ui.add_space(8.0);
}
