//! The app's real panels and session in this process, with no GL: frames land in host memory.

use crate::support::{Sandbox, device, eventually, use_in_this_process};
use eframe::egui::{self, Key, Modifiers};
use egui_kittest::{Harness, kittest::Queryable};
use image::RgbaImage;
use kernelpad::{
    build::project::Project,
    engine::Surface,
    headless::worker::RunOptions,
    plan::job::{Shape, Show},
    session::{
        Session,
        core::{
            message::Frame,
            snapshot::{Snapshot, Status},
        },
    },
    shared_memory::{self, Mapping},
    ui::{Action, App, Start},
};
use std::sync::Arc;

pub struct Panels {
    pub harness: Harness<'static, App>,
    slots: Vec<Mapping>,
    pub picture: RgbaImage,
    pub frames: Vec<Frame>,
}

/// Two surfaces in shared memory: this process's sides of them, and the worker's.
pub fn host_surfaces(shape: Shape) -> (Vec<Mapping>, Vec<Surface>) {
    let pairs = (0..2).map(|_| shared_memory::create(shape.bytes()).unwrap());
    pairs.map(|(mapping, handle)| (mapping, Surface::Host(handle))).unzip()
}

impl Panels {
    pub fn open(project: Project, paused: bool) -> Self {
        use_in_this_process();
        let host = RunOptions::on(Some(device()));
        let app = App::new(Start { paused, ..Start::with(project, host.launch.device.clone()) });
        let output = app.session().console.clone();
        let (client, device) = RunOptions { output, ..host }.connect().unwrap();
        app.session().run_on(Some((client.into_worker(), device)));
        let mut harness = Harness::builder()
            .with_size([1280.0, 720.0])
            .with_accessibility_check(false)
            .build_ui_state(|ui, app: &mut App| app.show(ui), app);
        let context = harness.ctx.clone();
        harness.state_mut().attach(&context, None, None).unwrap();
        let mut panels = Self { harness, slots: Vec::new(), picture: RgbaImage::default(), frames: Vec::new() };
        panels.until("the first build", |panels| panels.snapshot().is_built());
        panels
    }

    pub fn with(sandbox: &Sandbox, kernel: &str) -> Self {
        let mut panels = Self::open(Project::at(sandbox.write("k.cl", kernel).path("k.cl")), true);
        panels.settle();
        panels
    }

    pub fn session(&self) -> &Session {
        self.harness.state().session()
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.session().snapshot()
    }

    pub fn step(&mut self) {
        if let Some(frame) = self.session().take_frame(|| {}) {
            if let Some(show @ Show::Picture(_)) = &frame.show {
                self.picture = kernelpad::media::picture(show, self.slots[frame.slot].to_vec());
            }
            self.frames.push(frame.clone());
            self.harness.state_mut().note_frame(frame);
        }
        if let Some(slots) = self.session().provide_surfaces(|shape, _| Ok(host_surfaces(shape))) {
            self.slots = slots;
        }
        self.harness.step();
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) {
        eventually(what, || {
            self.step();
            holds(self)
        });
    }

    /// Waits until the final build of the newest text is showing, and no frame is due.
    #[track_caller]
    pub fn settle(&mut self) {
        self.step();
        self.until("the final picture", |panels| {
            let snapshot = panels.snapshot();
            matches!(snapshot.status, Status::Final | Status::Continued) && snapshot.is_still
        });
    }

    /// Does `change` to the files, and waits until the session has read them again.
    #[track_caller]
    pub fn after(&mut self, change: impl FnOnce()) {
        let revision = self.snapshot().revision;
        change();
        self.until("the edit", |panels| panels.snapshot().revision > revision);
    }

    #[track_caller]
    pub fn see(&mut self, words: &str) {
        self.until(words, |panels| panels.harness.query_all_by_label_contains(words).next().is_some());
    }

    #[track_caller]
    pub fn click(&mut self, label: &str) {
        self.until(label, |panels| panels.harness.query_all_by_label(label).next().is_some());
        self.harness.query_all_by_label(label).last().unwrap().click_accesskit();
        (0..3).for_each(|_| self.step());
    }

    pub fn act(&mut self, action: Action) {
        self.harness.state_mut().request(action);
        (0..3).for_each(|_| self.step());
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        (0..3).for_each(|_| self.step());
    }

    pub fn type_text(&mut self, text: &str) {
        self.harness.event(egui::Event::Text(text.into()));
        (0..2).for_each(|_| self.step());
    }

    /// The text of the file in the editor.
    pub fn text(&self) -> String {
        let workspace = self.harness.state().workspace();
        workspace.documents[workspace.active].text().into()
    }

    /// Where the middle of a pixel of the picture is, while it is not magnified.
    pub fn position(&self, [x, y]: [f32; 2]) -> egui::Pos2 {
        let (room, size) = (
            self.harness.get_by_label("Canvas").rect(),
            egui::vec2(self.picture.width() as f32, self.picture.height() as f32),
        );
        room.center() + (egui::vec2(x + 0.5, y + 0.5) - size / 2.0) * (room.size() / size).min_elem()
    }
}
