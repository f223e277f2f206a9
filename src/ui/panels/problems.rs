//! All findings in a list, with those of the memory check and of other devices.

use crate::{
    build::reader::Reader,
    diagnostics::fault::Fault,
    finding::Finding,
    headless::{
        check::{Checker, Verdict, check_memory},
        worker::RunOptions,
    },
    paths,
    session::core::snapshot::Snapshot,
    ui::{
        action::Action,
        task::Task,
        theme::{Palette, paragraph, sentence},
    },
};
use eframe::egui::{self, Context, RichText, Ui};

#[derive(Default)]
pub struct Problems {
    task: Task<Result<Vec<Verdict>, Fault>>,
    /// The text that was checked.
    text: Option<String>,
}

impl Problems {
    /// Starts a check under Oclgrind, or else on all devices.
    pub fn check(&mut self, context: &Context, snapshot: &Snapshot, run_options: RunOptions, memory: bool) {
        let project = snapshot.project_with_values();
        (self.task.result, self.text) = (None, project.load().ok().map(|loaded| loaded.source.text.clone()));
        self.task.start(context, move |_| match memory {
            true => Ok(vec![check_memory(&project, run_options.timeout)?]),
            false => Checker::for_all_devices(&run_options)?
                .iter_mut()
                .map(|checker| checker.check(&project, &mut Reader::default()))
                .collect(),
        });
    }

    fn is_current(&self, snapshot: &Snapshot) -> bool {
        self.text.as_ref() == snapshot.loaded.as_ref().map(|loaded| &loaded.source.text)
    }

    /// The errors that the last check found, while the text is the one that it saw.
    pub fn checked(&mut self, snapshot: &Snapshot) -> Vec<Finding> {
        self.task.is_running();
        let verdicts = self.task.result.iter().flatten().flatten().filter(|_| self.is_current(snapshot));
        let own = &snapshot.findings;
        let named = verdicts.flat_map(|verdict| {
            let new = verdict.findings.iter().filter(|finding| finding.is_error() && !own.contains(finding));
            new.map(|finding| Finding {
                message: format!("{}: {}", verdict.device, finding.message),
                ..finding.clone()
            })
        });
        named.collect()
    }

    pub fn show(&mut self, ui: &mut Ui, snapshot: &Snapshot, actions: &mut Vec<Action>) {
        let palette = Palette::of(ui);
        ui.horizontal(|ui| {
            Action::CheckMemory.button(ui, "Check memory", actions);
            Action::CheckDevices.button(ui, "Check all devices", actions);
            if self.task.is_running() {
                ui.weak("Checking…");
            }
        });
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let own = &snapshot.findings;
            own.iter().for_each(|finding| row(ui, finding, actions));
            match self.task.result.as_ref().filter(|_| self.is_current(snapshot)) {
                None if own.is_empty() => _ = ui.weak("No problems."),
                None => {}
                Some(Err(fault)) => {
                    _ = paragraph(ui, RichText::new(sentence(&fault.to_string())).color(palette.warning))
                }
                Some(Ok(verdicts)) => {
                    for verdict in verdicts {
                        let (text, color) = if verdict.is_ok() {
                            ("finds nothing wrong", palette.good)
                        } else {
                            ("finds errors", palette.error)
                        };
                        ui.label(RichText::new(format!("{} {text}", verdict.device)).color(color));
                        verdict
                            .findings
                            .iter()
                            .filter(|finding| !own.contains(finding))
                            .for_each(|finding| row(ui, finding, actions));
                    }
                }
            }
        });
    }
}

fn row(ui: &mut Ui, finding: &Finding, actions: &mut Vec<Action>) {
    ui.horizontal_wrapped(|ui| {
        ui.label(RichText::new(finding.severity.to_string()).color(Palette::of(ui).severity(finding.severity)));
        if let Some(place) = finding
            .span
            .as_ref()
            .filter(|place| ui.link(format!("{}:{}:{}", paths::name(&place.file), place.line, place.column)).clicked())
        {
            actions.push(Action::Show(place.clone()));
        }
        ui.add(egui::Label::new(&finding.message).selectable(true));
        finding.hint.iter().for_each(|hint| _ = ui.weak(hint));
        if let Some(fix) = finding.fix.as_ref().filter(|_| ui.small_button("Apply the fix").clicked()) {
            actions.push(Action::Apply((**fix).clone()));
        }
    });
}
