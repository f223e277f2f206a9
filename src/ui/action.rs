//! All that the user can ask for, with its name, shortcut and menu.

use super::preferences::Tab;
use crate::{
    finding::{Fix, Span},
    link::Kind,
};
use Action::*;
use eframe::egui::{self, Key, KeyboardShortcut, Modifiers, Ui};
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    New,
    Open,
    Gallery,
    Save,
    SaveAs,
    SavePreset,
    Revert,
    OpenInEditor,
    Screenshot,
    Record,
    Export,
    Quit,
    Undo,
    Redo,
    Find,
    FindNext,
    GoToLine,
    Comment,
    Complete,
    NextError,
    FixError,
    FocusEditor,
    NextFile,
    Play,
    Step,
    Reset,
    Stop,
    CheckMemory,
    CheckDevices,
    Tune,
    ToggleEditor,
    ToggleParameters,
    ToggleTab(Tab),
    FullScreen,
    ToggleTheme,
    ZoomIn,
    ZoomOut,
    ZoomReset,
    Lessons,
    Reference,
    // These have no fixed place in a menu.
    OpenPath(PathBuf),
    /// Though that loses unsaved work.
    QuitAnyway,
    SwitchToRivalText,
    Show(Span),
    Apply(Fix),
    UseDevice(usize),
    UseLink(Option<Kind>),
}

/// The menus. `None` is a separator.
pub const MENUS: &[(&str, &[Option<Action>])] = &[
    (
        "File",
        &[
            Some(New),
            Some(Open),
            Some(Gallery),
            None,
            Some(Save),
            Some(SaveAs),
            Some(SavePreset),
            Some(Revert),
            Some(OpenInEditor),
            None,
            Some(Screenshot),
            Some(Record),
            Some(Export),
            None,
            Some(Quit),
        ],
    ),
    (
        "Edit",
        &[
            Some(Undo),
            Some(Redo),
            None,
            Some(Find),
            Some(FindNext),
            Some(GoToLine),
            Some(Comment),
            Some(Complete),
            None,
            Some(NextError),
            Some(FixError),
            Some(FocusEditor),
            Some(NextFile),
        ],
    ),
    (
        "Run",
        &[Some(Play), Some(Step), Some(Reset), Some(Stop), None, Some(CheckMemory), Some(CheckDevices), Some(Tune)],
    ),
    (
        "View",
        &[
            Some(ToggleEditor),
            Some(ToggleParameters),
            Some(FullScreen),
            None,
            Some(ToggleTab(Tab::Problems)),
            Some(ToggleTab(Tab::Log)),
            Some(ToggleTab(Tab::Console)),
            Some(ToggleTab(Tab::Inspector)),
            Some(ToggleTab(Tab::Profiler)),
            Some(ToggleTab(Tab::Lab)),
            None,
            Some(ToggleTheme),
            Some(ZoomIn),
            Some(ZoomOut),
            Some(ZoomReset),
        ],
    ),
    ("Learn", &[Some(Lessons), Some(Reference)]),
];

impl Action {
    fn describe(&self) -> (&'static str, Option<(Modifiers, Key)>) {
        let plain = |key| Some((Modifiers::NONE, key));
        let command = |key| Some((Modifiers::COMMAND, key));
        let shifted = |key| Some((Modifiers::COMMAND | Modifiers::SHIFT, key));
        match self {
            New => ("New kernel", command(Key::N)),
            Open => ("Open…", command(Key::O)),
            Gallery => ("Gallery…", command(Key::P)),
            Save => ("Save", command(Key::S)),
            SaveAs => ("Save kernel as…", shifted(Key::S)),
            SavePreset => ("Save values as a preset…", shifted(Key::P)),
            Revert => ("Revert to the saved file", None),
            OpenInEditor => ("Open in editor", shifted(Key::O)),
            Screenshot => ("Screenshot…", plain(Key::F12)),
            Record => ("Record…", shifted(Key::R)),
            Export => ("Export host program…", shifted(Key::E)),
            Quit => ("Quit", command(Key::Q)),
            Undo => ("Undo", command(Key::Z)),
            Redo => ("Redo", shifted(Key::Z)),
            Find => ("Find and replace", command(Key::F)),
            FindNext => ("Find next", plain(Key::F3)),
            GoToLine => ("Go to line", command(Key::G)),
            Comment => ("Toggle comment", command(Key::Slash)),
            Complete => ("Complete", Some((Modifiers::CTRL, Key::Space))),
            NextError => ("Next error", plain(Key::F8)),
            FixError => ("Apply the fix", command(Key::Period)),
            FocusEditor => ("Go to the editor", command(Key::E)),
            NextFile => ("Next file", Some((Modifiers::CTRL, Key::PageDown))),
            Play => ("Play or pause", plain(Key::F5)),
            Step => ("Step", plain(Key::F6)),
            Reset => ("Reset", plain(Key::F7)),
            Stop => ("Stop a hanging kernel", Some((Modifiers::SHIFT, Key::F5))),
            CheckMemory => ("Check memory", shifted(Key::M)),
            CheckDevices => ("Check all devices", shifted(Key::D)),
            Tune => ("Tune work-group sizes", shifted(Key::T)),
            ToggleEditor => ("Editor", command(Key::B)),
            ToggleParameters => ("Parameters", shifted(Key::B)),
            ToggleTab(tab) => {
                (tab.name(), command([Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6][*tab as usize]))
            }
            FullScreen => ("Full-screen canvas", plain(Key::F11)),
            ToggleTheme => ("Light or dark theme", shifted(Key::L)),
            ZoomIn => ("Zoom in", command(Key::Plus)),
            ZoomOut => ("Zoom out", command(Key::Minus)),
            ZoomReset => ("Actual size", command(Key::Num0)),
            Lessons => ("Lessons", command(Key::L)),
            Reference => ("Kernel format", plain(Key::F1)),
            QuitAnyway | SwitchToRivalText | OpenPath(_) | Show(_) | Apply(_) | UseDevice(_) | UseLink(_) => ("", None),
        }
    }

    pub fn label(&self) -> &'static str {
        self.describe().0
    }

    fn shortcut(&self) -> Option<KeyboardShortcut> {
        self.describe().1.map(|(modifiers, key)| KeyboardShortcut::new(modifiers, key))
    }

    fn shortcut_text(&self, ui: &Ui) -> String {
        self.shortcut().map(|shortcut| ui.ctx().format_shortcut(&shortcut)).unwrap_or_default()
    }

    pub fn menu_item(&self, ui: &mut Ui, actions: &mut Vec<Self>) {
        if ui.add(egui::Button::new(self.label()).shortcut_text(self.shortcut_text(ui))).clicked() {
            actions.push(self.clone());
        }
    }

    /// A button with its own text, whose tooltip names the shortcut.
    pub fn button(&self, ui: &mut Ui, text: &str, actions: &mut Vec<Self>) {
        if ui
            .add(egui::Button::new(text).min_size(egui::vec2(48.0, 0.0)))
            .on_hover_text(format!("{}   {}", self.label(), self.shortcut_text(ui)))
            .clicked()
        {
            actions.push(self.clone());
        }
    }

    /// Takes this frame's shortcuts. Undo and redo are left to whichever text has the focus.
    pub fn pressed(context: &egui::Context) -> Vec<Self> {
        let all =
            MENUS.iter().flat_map(|(_, items)| items.iter().flatten()).filter(|action| !matches!(action, Undo | Redo));
        let mut all: Vec<_> = all.filter_map(|action| Some((action.shortcut()?, action))).collect();
        // egui lets a shortcut match with an extra Shift, so those with one go first.
        all.sort_by_key(|(shortcut, _)| !shortcut.modifiers.shift);
        context.input_mut(|input| {
            all.into_iter()
                .filter(|(shortcut, _)| input.consume_shortcut(shortcut))
                .map(|(_, action)| action.clone())
                .collect()
        })
    }
}
