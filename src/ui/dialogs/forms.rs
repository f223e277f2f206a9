//! The contents of the modal dialogs.

use super::purpose::{Purpose, Recording};
use crate::{
    export::{Export, Language},
    headless::batch::Timeline,
    media::{input, movie::Destination},
    paths,
    plan::{DEFAULT_CANVAS, MAX_SIDE, contents::Raw, number::Scalar},
    session::{Session, core::snapshot::Snapshot},
    source::annotation::quote,
    storage::files,
    ui::{
        action::Action,
        theme::{Palette, paragraph},
    },
};
use eframe::egui::{self, DragValue, Ui};
use std::path::{Path, PathBuf};

const ENDINGS: [(&str, &str); 5] = [
    ("MP4", ".mp4"),
    ("GIF", ".gif"),
    ("Numbered PNGs", "-%04d.png"),
    ("Last frame as PNG", ".png"),
    ("as EXR", ".exr"),
];

pub enum Form {
    /// Stands in for the system's file dialog.
    Path(Purpose, String),
    Record(Recording),
    Export,
    Overwrite(Export, PathBuf),
    /// A recording to this path would replace numbered files, which the text describes.
    Retake(Recording, PathBuf, String),
    /// Quitting would lose what the text says.
    Quit(String),
    Bind {
        path: PathBuf,
        memories: Vec<String>,
        chosen: usize,
        raw: Option<Raw>,
    },
}

pub fn write_export(export: &Export, folder: &Path) -> String {
    match export.write(folder, true) {
        Ok(()) => format!("Wrote the host to {}. There, run: {}", folder.display(), export.language.command()),
        Err(failure) => format!("The export failed: {failure}"),
    }
}

fn load(session: &Session, memory: &str, path: &Path, raw: Option<Raw>) {
    let raw = raw.map(|Raw { scalar, size: [width, height] }| format!(" raw {} {width} {height}", scalar.code()));
    session.annotate(memory, &format!("@load {}{}", quote(&path.to_string_lossy()), raw.unwrap_or_default()));
    session.tell(format!("`{memory}` now loads {}. Save the values as a preset to keep that.", paths::name(path)));
}

fn sides(ui: &mut Ui, [width, height]: &mut [usize; 2]) {
    ui.add(DragValue::new(width).range(1..=MAX_SIDE));
    ui.label("×");
    ui.add(DragValue::new(height).range(1..=MAX_SIDE));
}

impl Form {
    pub fn record(snapshot: &Snapshot) -> Self {
        let size = snapshot.program.as_ref().and_then(|program| program.plan.canvas).unwrap_or(DEFAULT_CANVAS);
        Self::Record(Recording {
            size,
            timeline: Timeline { frames: 150, fps: 30.0, start: 0.0 },
            ending: ENDINGS[0].1,
            replaces_take: false,
        })
    }

    /// `None` where no numbered files are at the destination yet.
    pub(super) fn retake(recording: Recording, destination: &Destination) -> Option<Self> {
        let take = destination.earlier_take();
        let ((_, first), (last_index, last)) = take.first().zip(take.last())?;
        let mut earlier = match take.len() {
            1 => format!("{} is there already.", paths::name(first)),
            count => format!("{count} files are there already, from {} to {}.", paths::name(first), paths::name(last)),
        };
        if *last_index >= recording.timeline.frames {
            earlier +=
                &format!(" This recording ends before number {}, so later ones would stay.", recording.timeline.frames);
        }
        Some(Self::Retake(recording, destination.path.clone(), earlier))
    }

    /// `None` where there is nothing to ask.
    pub(super) fn bind(path: PathBuf, session: &Session) -> Option<Self> {
        let Some(program) = session.snapshot().program.clone() else {
            session.tell(format!("{} is data, and no kernel has built yet to load it into.", paths::name(&path)));
            return None;
        };
        let mut read: Vec<_> = program.plan.memories.iter().filter(|memory| memory.usage.read).collect();
        if read.iter().any(|memory| !memory.usage.changes()) {
            read.retain(|memory| !memory.usage.changes());
        }
        let headed = input::has_header(&path);
        match &read[..] {
            [] => session.tell("No kernel reads an image or a buffer. Add an argument such as `read_only image2d_t photo`, and then load the file again."),
            [only] if headed => load(session, &only.name, &path, None),
            [first, ..] => {
                let scalar = first.element.uniform().map_or(Scalar::U8, |(scalar, _)| scalar);
                let raw = (!headed).then_some(Raw { scalar, size: program.plan.canvas.unwrap_or([640, 480]) });
                return Some(Self::Bind { path, memories: read.iter().map(|memory| memory.name.clone()).collect(), chosen: 0, raw });
            }
        }
        None
    }

    /// Returns what comes next: a purpose, with its path if that is known.
    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        session: &Session,
        actions: &mut Vec<Action>,
    ) -> Option<(Purpose, Option<PathBuf>)> {
        match self {
            Self::Path(purpose, text) => {
                ui.heading(purpose.title());
                let field = ui.add(egui::TextEdit::singleline(text).desired_width(f32::INFINITY));
                let entered = field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
                if ui.memory(|memory| memory.focused().is_none()) {
                    field.request_focus();
                }
                ui.weak("This system has no file dialog (xdg-desktop-portal or zenity), so type the path.");
                let path = files::absolute(Path::new(text.trim()));
                let replaces = path.is_file() && !matches!(purpose, Purpose::Open);
                let agreed =
                    conclude(ui, if replaces { "Replace" } else { "OK" }, replaces.then_some("This file exists."));
                (agreed || entered && !replaces).then(|| (purpose.clone(), Some(path)))
            }
            Self::Record(recording) => {
                ui.heading("Record");
                paragraph(
                    ui,
                    "The kernels run anew from frame 0 with the present values, at a fixed time step. The window stays live.",
                );
                ui.horizontal(|ui| {
                    sides(ui, &mut recording.size);
                    ui.add(DragValue::new(&mut recording.timeline.frames).range(1..=1_000_000).suffix(" frames"));
                    ui.add(DragValue::new(&mut recording.timeline.fps).range(1.0..=240.0).suffix(" a second"));
                    ui.weak(format!("{:.1} s", recording.timeline.frames as f64 / recording.timeline.fps));
                });
                ui.horizontal_wrapped(|ui| {
                    ENDINGS
                        .into_iter()
                        .for_each(|(name, ending)| _ = ui.selectable_value(&mut recording.ending, ending, name))
                });
                conclude(ui, "Record…", None).then_some((Purpose::Record(*recording), None))
            }
            Self::Export => {
                ui.heading("Export host program");
                paragraph(
                    ui,
                    "A small program of your own that runs these kernels with the present values, and shares their output with GL.",
                );
                let row = ui.horizontal(|ui| {
                    let chosen = Language::ALL.map(|language| ui.button(language.name()).clicked().then_some(language));
                    if ui.button("Cancel").clicked() {
                        ui.close();
                    }
                    chosen.into_iter().flatten().next()
                });
                row.inner.map(|language| (Purpose::Export(language), None))
            }
            Self::Overwrite(export, folder) => {
                ui.heading("Overwrite these files?");
                let names: Vec<_> = export.clashes(folder).iter().map(|path| path.display().to_string()).collect();
                if conclude(ui, "Overwrite", Some(&names.join("\n"))) {
                    session.tell(write_export(export, folder));
                    ui.close();
                }
                None
            }
            Self::Retake(recording, path, earlier) => {
                ui.heading("Replace the earlier take?");
                let replacing = Recording { replaces_take: true, ..*recording };
                conclude(ui, "Replace", Some(earlier)).then(|| (Purpose::Record(replacing), Some(path.clone())))
            }
            Self::Quit(risk) => {
                ui.heading("Quit, and lose unsaved work?");
                paragraph(ui, egui::RichText::new(&*risk).color(Palette::of(ui).warning));
                let choices: [(&str, &[Action]); 3] = [
                    ("Save and quit", &[Action::Save, Action::Quit]),
                    ("Quit and lose it", &[Action::QuitAnyway]),
                    ("Cancel", &[]),
                ];
                ui.horizontal(|ui| {
                    for (label, chosen) in choices {
                        if ui.button(label).clicked() {
                            actions.extend_from_slice(chosen);
                            ui.close();
                        }
                    }
                });
                None
            }
            Self::Bind { path, memories, chosen, raw } => {
                ui.heading(format!("Load {} into", paths::name(path)));
                ui.horizontal_wrapped(|ui| {
                    memories.iter().enumerate().for_each(|(index, name)| _ = ui.radio_value(chosen, index, name))
                });
                let mut mismatch = None;
                if let Some(Raw { scalar, size }) = raw {
                    ui.horizontal(|ui| {
                        ui.label("A raw file of");
                        egui::ComboBox::from_id_salt("type").selected_text(scalar.code()).show_ui(ui, |ui| {
                            Scalar::ALL
                                .into_iter()
                                .for_each(|choice| _ = ui.selectable_value(scalar, choice, choice.code()));
                        });
                        sides(ui, size);
                    });
                    let (has, needs) =
                        (path.metadata().map_or(0, |about| about.len()), (size[0] * size[1] * scalar.size()) as u64);
                    mismatch = (has != needs).then(|| format!("That makes {needs} bytes, and the file has {has}."));
                }
                if conclude(ui, "Load", mismatch.as_deref()) {
                    load(session, &memories[*chosen], path, *raw);
                    ui.close();
                }
                None
            }
        }
    }
}

/// The row that ends a form. Returns whether the user has agreed.
fn conclude(ui: &mut egui::Ui, verb: &str, warning: Option<&str>) -> bool {
    if let Some(warning) = warning {
        paragraph(ui, egui::RichText::new(warning).color(Palette::of(ui).warning));
    }
    let row = ui.horizontal(|ui| {
        let agreed = ui.button(verb).clicked();
        if ui.button("Cancel").clicked() {
            ui.close();
        }
        agreed
    });
    row.inner
}
