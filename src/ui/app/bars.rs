//! The menu bar and the status line.

use super::App;
use crate::{
    link::Kind,
    paths,
    session::{
        Session,
        core::{
            command::Command,
            message::Frame,
            snapshot::{Snapshot, Status},
        },
    },
    ui::{
        action::{Action, MENUS},
        preferences::Tab,
        theme::{Palette, paragraph, sentence},
    },
    workspace::{keeper, recovery::Unsaved},
};
use eframe::egui::{self, Align, Layout, RichText, Ui};

impl App {
    pub(super) fn menu_bar(&mut self, ui: &mut Ui, snapshot: &Snapshot, session: &Session) {
        egui::MenuBar::new().ui(ui, |ui| {
            ui.spacing_mut().button_padding = egui::vec2(6.0, 3.0);
            for (title, items) in MENUS {
                ui.menu_button(*title, |ui| {
                    ui.set_min_width(250.0);
                    for item in *items {
                        match item {
                            Some(action) => action.menu_item(ui, &mut self.actions),
                            None => _ = ui.separator(),
                        }
                        match item {
                            Some(Action::Open) => _ = ui.menu_button("Open recent", |ui| self.recent_menu(ui)),
                            Some(Action::FullScreen) => {
                                _ = ui.menu_button("Render scale", |ui| scale_menu(ui, snapshot, session))
                            }
                            _ => {}
                        }
                    }
                });
            }
            ui.separator();
            Action::Gallery.button(ui, "Gallery", &mut self.actions);
            ui.separator();
            Action::Play.button(ui, if snapshot.is_playing { "Pause" } else { "Play" }, &mut self.actions);
            Action::Step.button(ui, "Step", &mut self.actions);
            Action::Reset.button(ui, "Reset", &mut self.actions);
            let clock = snapshot.clock;
            ui.label(RichText::new(format!("{:.1} s  frame {}", clock.time, clock.frame)).monospace().weak());
        });
    }

    fn recent_menu(&mut self, ui: &mut Ui) {
        let unsaved: Vec<_> = keeper::all::<Unsaved>().into_iter().map(|unsaved| unsaved.target).collect();
        let mut paths = self.preferences.recent.clone();
        paths.extend(unsaved.iter().filter(|target| !self.preferences.recent.contains(target)).cloned());
        if paths.is_empty() {
            ui.weak("Nothing yet");
        }
        for path in paths {
            let mark = if unsaved.contains(&path) { " (unsaved text)" } else { "" };
            if ui.button(paths::name(&path) + mark).on_hover_text(path.display().to_string()).clicked() {
                self.actions.push(Action::OpenPath(path));
            }
        }
    }

    pub(super) fn status_bar(&mut self, ui: &mut Ui, snapshot: &Snapshot, session: &Session) {
        let palette = Palette::of(ui);
        egui::MenuBar::new().ui(ui, |ui| {
            ui.spacing_mut().button_padding = egui::vec2(5.0, 3.0);
            ui.spacing_mut().item_spacing.x = 5.0;
            for tab in Tab::ALL {
                let (count, color) = match tab {
                    Tab::Problems => {
                        let all = &snapshot.findings;
                        (
                            all.len(),
                            all.iter().map(|finding| finding.severity).min().map(|worst| palette.severity(worst)),
                        )
                    }
                    Tab::Console => (session.console.with_lines(|lines, dropped| lines.len() + dropped), None),
                    _ => (0, None),
                };
                let text = RichText::new(if count > 0 { format!("{} {count}", tab.name()) } else { tab.name().into() });
                if ui
                    .selectable_label(self.preferences.tab == Some(tab), color.into_iter().fold(text, RichText::color))
                    .clicked()
                {
                    self.actions.push(Action::ToggleTab(tab));
                }
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.label(RichText::new(format!("{:6.1} ms", snapshot.frame_time.as_secs_f64() * 1e3)).monospace())
                    .on_hover_text("The last frame, from the window to the engine and back.");
                ui.separator();
                build_state(ui, snapshot);
                ui.separator();
                self.link_menu(ui, snapshot);
                self.device_menu(ui, snapshot);
                if let Some(Frame { show: Some(show), scale, .. }) = &self.frame {
                    ui.separator();
                    let ([width, height], chosen) = (show.size(), snapshot.fixed_scale.is_some());
                    let text = match *scale < 1.0 {
                        true => RichText::new(format!(
                            "{width}×{height}, {} to {:.0}%",
                            if chosen { "scaled" } else { "slow, so lowered" },
                            scale * 100.0
                        ))
                        .color(palette.warning),
                        false => RichText::new(format!("{width}×{height}")),
                    };
                    ui.add(egui::Label::new(text).truncate()).on_hover_text(
                        "The picture's size. View > Render scale sets how much of the window's resolution is used.",
                    );
                }
            });
        });
    }

    fn device_menu(&mut self, ui: &mut Ui, snapshot: &Snapshot) {
        let name = snapshot.device.as_deref().map_or("no device".into(), |device| shortened(&device.name, 28));
        ui.menu_button(name, |ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            let Some(survey) = self.linking.survey(ui.ctx()) else {
                ui.weak("Looking for devices…");
                return;
            };
            if survey.devices.is_empty() {
                ui.weak("There are none");
            }
            for device in &survey.devices {
                if ui
                    .radio(snapshot.device.as_deref() == Some(device), format!("{} ({})", device.name, device.platform))
                    .clicked()
                {
                    self.actions.push(Action::UseDevice(device.index));
                }
            }
        });
    }

    fn link_menu(&mut self, ui: &mut Ui, snapshot: &Snapshot) {
        let Some(link) = self.screen.as_ref().map(|screen| screen.link()).filter(|_| snapshot.device.is_some()) else {
            return;
        };
        let refusal = self.linking.refusals.last().filter(|_| link == Kind::Copy);
        // The whole reason is in the menu; the line has room for the cause.
        let short = refusal.map(|refusal| format!(" (no sharing: {})", shortened(&refusal.why.summary(), 48)));
        let title = if self.linking.is_switching() {
            "switching…".into()
        } else {
            format!("{} link{}", link.name(), short.filter(|_| ui.available_width() > 620.0).unwrap_or_default())
        };
        ui.menu_button(title, |ui| {
            ui.set_width(340.0);
            for choice in [None].into_iter().chain(Kind::ALL.map(Some)) {
                if ui
                    .radio(
                        self.linking.wanted == choice,
                        choice.map_or("auto: the first that works safely", Kind::name),
                    )
                    .clicked()
                {
                    self.actions.push(Action::UseLink(choice));
                }
                if let Some(refusal) = self.linking.refusals.iter().find(|refusal| Some(refusal.link) == choice) {
                    paragraph(
                        ui,
                        RichText::new(format!("Refused. {} {}", sentence(&refusal.why.to_string()), refusal.remedy()))
                            .weak(),
                    );
                }
            }
        });
    }
}

fn shortened(text: &str, letters: usize) -> String {
    text.char_indices().nth(letters).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

fn build_state(ui: &mut Ui, snapshot: &Snapshot) {
    let palette = Palette::of(ui);
    let (word, color, meaning) = match snapshot.status {
        Status::NoBuild => ("no build", palette.faint, "Nothing has run yet."),
        Status::Building => ("building", palette.accent, "The newest text is being built."),
        Status::Draft => ("draft", palette.accent, "A quick build is showing. The final one replaces it by itself."),
        Status::Updating => {
            ("updating", palette.accent, "The frame for the present text and values is being computed.")
        }
        Status::Final => (
            "final",
            palette.good,
            "The picture is what `kernelpad render` gives for this text, these values and this frame.",
        ),
        Status::Continued => (
            "continued",
            palette.accent,
            "Your text, built unchanged, goes on from memory that other text or values may have left. Reset starts it afresh.",
        ),
        Status::WithErrors => {
            ("with errors", palette.warning, "Your text runs without the settings that are in error.")
        }
        Status::LastGood => ("last good", palette.warning, "The newest text has errors, so an older build is showing."),
        Status::Stopped => ("stopped", palette.error, "A frame has failed. The banner says why."),
    };
    let waited = snapshot.building_since.map(|since| since.elapsed().as_secs());
    if waited.is_some() {
        ui.ctx().request_repaint_after_secs(1.0);
    }
    let (text, meaning) = match waited {
        Some(seconds @ 2..) => (
            RichText::new(format!("building, {seconds} s")).color(palette.warning),
            "The driver's compiler is slow. The next edit replaces this build.",
        ),
        _ => (RichText::new(word).color(color), meaning),
    };
    ui.add_sized([64.0, ui.available_height()], egui::Label::new(text).extend()).on_hover_text(meaning);
}

fn scale_menu(ui: &mut Ui, snapshot: &Snapshot, session: &Session) {
    for (name, choice) in
        [("Lower it for slow kernels", None), ("100%", Some(1.0)), ("50%", Some(0.5)), ("25%", Some(0.25))]
    {
        if ui.radio(snapshot.fixed_scale == choice, name).clicked() {
            session.send(Command::SetRenderScale(choice));
        }
    }
}
