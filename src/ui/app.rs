//! The window's state, and the order of one of its frames.

mod bars;
mod linking;
mod perform;
mod quitting;
mod screenshot;

use super::{
    action::Action,
    canvas::{Canvas, Notices, Scene},
    dialogs::Dialogs,
    editor::Editor,
    gallery::Gallery,
    input::Backlog,
    panels::{self, inspector::Inspector, lab::Lab, lessons::Lessons, problems::Problems, profiler::Profiler},
    preferences::{Preferences, Tab},
    theme,
};
use crate::{
    bench::remote::{Painted, Remote},
    build::project::Project,
    lesson::Lesson,
    link::{Gl, Kind, LinkError, Screen},
    paths,
    plan::scope::Controls,
    session::{
        Session,
        core::{
            command::{Command, Viewport},
            inspection::Questions,
            message::Frame,
            snapshot::Snapshot,
        },
    },
    trace,
    worker::Launch,
    workspace::Workspace,
};
use eframe::egui::{self, CentralPanel, Context, Panel, Ui};
use linking::Linking;
use parking_lot::Mutex;
use std::{
    path::Path,
    sync::{Arc, OnceLock, mpsc},
    time::{Duration, Instant},
};

/// What the window opens with.
pub struct Start {
    pub project: Project,
    pub device: Option<String>,
    /// `None` is `auto`.
    pub link: Option<Kind>,
    pub paused: bool,
    /// A course, and the index of the lesson to open.
    pub lessons: Option<(Vec<Lesson>, usize)>,
    /// Runs on a thread beside the window, as the benchmark does. The window closes when it returns.
    pub remote: Option<Box<dyn FnOnce(Remote) + Send>>,
}

impl Start {
    pub fn with(project: Project, device: Option<String>) -> Self {
        Self { project, device, link: None, paused: false, lessons: None, remote: None }
    }
}

pub struct App {
    session: Arc<Session>,
    /// The last frame that has been taken from it.
    frame: Option<Frame>,
    /// What it was last told of the window.
    viewport: Viewport,
    notices: Notices,
    /// `None` where there is no GL, as in the panels' tests.
    screen: Option<Screen>,
    context: Arc<OnceLock<Context>>,
    linking: Linking,
    workspace: Workspace,
    preferences: Preferences,
    actions: Vec<Action>,
    backlog: Backlog,
    editor: Editor,
    canvas: Canvas,
    problems: Problems,
    inspector: Inspector,
    profiler: Profiler,
    lab: Lab,
    lessons: Lessons,
    gallery: Gallery,
    dialogs: Dialogs,
    full_screen: bool,
    /// A screenshot waits for a frame at the full scale.
    screenshot_is_due: bool,
    /// The user has agreed to lose what cannot be kept.
    may_lose_work: bool,
    /// A kernel hangs in this process, and the user has asked to stop it.
    is_stuck: bool,
    title: String,
    remote: Option<Box<dyn FnOnce(Remote) + Send>>,
    painted: Option<mpsc::Sender<Painted>>,
    keyboard: Option<mpsc::Receiver<Option<String>>>,
}

impl App {
    pub fn new(start: Start) -> Self {
        let context: Arc<OnceLock<Context>> = Arc::default();
        let shared = context.clone();
        let wake = move || shared.get().into_iter().for_each(|context| context.request_repaint());
        let session = Arc::new(Session::start(Launch::on(start.device.clone()), wake.clone()));
        let linking = Linking::start(start.device, start.link, session.console.clone(), Arc::new(wake));
        let mut workspace =
            if start.remote.is_some() { Workspace::forgetting_adjustments() } else { Workspace::default() };
        session.send(Command::SetPlaying(!start.paused));
        workspace.open(&session, start.project);
        Self {
            session,
            frame: None,
            viewport: Viewport::default(),
            notices: Notices::default(),
            is_stuck: false,
            screen: None,
            backlog: Backlog::default(),
            context,
            linking,
            workspace,
            preferences: Preferences::default(),
            actions: Vec::new(),
            editor: Editor::default(),
            canvas: Canvas::default(),
            problems: Problems::default(),
            inspector: Inspector::default(),
            profiler: Profiler::default(),
            lab: Lab::default(),
            lessons: Lessons::starting_with(start.lessons),
            gallery: Gallery::default(),
            dialogs: Dialogs::default(),
            full_screen: false,
            screenshot_is_due: false,
            may_lose_work: false,
            title: String::new(),
            remote: start.remote,
            painted: None,
            keyboard: None,
        }
    }

    /// Gives the app its window.
    pub fn attach(
        &mut self,
        context: &Context,
        storage: Option<&dyn eframe::Storage>,
        gl: Option<&Gl>,
    ) -> Result<(), LinkError> {
        self.context.get_or_init(|| context.clone());
        theme::install(context);
        self.screen = gl.map(Screen::new).transpose()?;
        self.preferences = storage.and_then(|storage| eframe::get_value(storage, eframe::APP_KEY)).unwrap_or_default();
        if let Some(work) = self.remote.take() {
            let (context, session) = (context.clone(), self.session.clone());
            let (sender, painted) = mpsc::channel();
            let (keyboard, typed) = mpsc::channel();
            (self.painted, self.keyboard) = (Some(sender), Some(typed));
            std::thread::spawn(move || {
                let waker = context.clone();
                work(Remote { session, painted, keyboard, repaint: Box::new(move || waker.request_repaint()) });
                context.send_viewport_cmd(egui::ViewportCommand::Close);
                context.request_repaint();
            });
        }
        Ok(())
    }

    /// Where the app leaves its reason, if it closes by itself.
    pub(super) fn failure(&self) -> Arc<Mutex<Option<String>>> {
        self.linking.fatal.clone()
    }

    pub fn session(&self) -> &Arc<Session> {
        &self.session
    }

    /// Notes a frame that has been taken from the session. With GL, the app takes them itself.
    pub fn note_frame(&mut self, frame: Frame) {
        self.frame = Some(frame);
    }

    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// Does `action` in the next frame, as its menu entry would.
    pub fn request(&mut self, action: Action) {
        self.actions.push(action);
    }

    /// One frame of the window.
    pub fn show(&mut self, ui: &mut Ui) {
        let (context, started) = (ui.ctx().clone(), Instant::now());
        let session = &*self.session.clone();
        let new_frame = self.present(&context, session);

        self.workspace.sync(session);
        self.actions.extend(Action::pressed(&context));
        self.take_dropped_files(&context, session);
        self.perform_actions(&context, session);
        self.tend_screenshot(&context, session);

        let snapshot = &*session.snapshot();
        self.frame.take_if(|frame| frame.origin.project != snapshot.project_number);
        for notice in session.take_notices() {
            self.notices.add(notice);
        }
        let mut viewport = self.blank_viewport();
        if !self.full_screen {
            self.panels(ui, snapshot, session, &mut viewport.questions);
        }
        CentralPanel::no_frame().show(ui, |ui| self.centre(ui, snapshot, session, &mut viewport));
        self.gallery.show(&context, &mut self.actions);
        self.show_dialogs(&context, snapshot, session);
        if !self.actions.is_empty() || session.has_notices() {
            context.request_repaint();
        }

        self.workspace.sync(session);
        self.profiler.resume(session);
        // Movements add up, so the same one twice is news too.
        if viewport != self.viewport || viewport.controls.mouse_delta != [0.0; 2] {
            self.viewport = viewport.clone();
            session.send(Command::SetViewport(viewport.into()));
        }
        self.retitle(&context, &snapshot.project.target);
        self.report_paint(&context, new_frame, started);
    }

    /// Tends the link, and returns the session's frame if this frame of the window is the first to show it.
    fn present(&mut self, context: &Context, session: &Session) -> Option<Frame> {
        let is_in_lab = self.tab() == Some(Tab::Lab);
        let screen = self.screen.as_mut()?;
        self.linking.poll(context, screen, session);
        let (frame, gl_calls) = trace::record(is_in_lab, || session.present_on(screen));
        let snapshot = session.snapshot();
        screen.follow_engine(snapshot.is_local);
        self.lab.note_frame(frame.as_ref().map(|_| &*snapshot.calls), gl_calls);
        let frame = frame?;
        if !snapshot.is_playing {
            let build = if frame.is_draft { "draft" } else { "final" };
            let memory = if frame.is_continued { ", continued" } else { "" };
            log::debug!("paused on {}, frame {}, {build}{memory}", paths::stem(&snapshot.project.target), frame.number);
        }
        self.note_frame(frame.clone());
        Some(frame)
    }

    /// For the panels and the canvas to fill in. Where they do not, the size and the controls stay as they were.
    fn blank_viewport(&self) -> Viewport {
        Viewport {
            room: self.viewport.room,
            controls: Controls { mouse_delta: [0.0; 2], ..self.viewport.controls },
            questions: Questions::default(),
            times_passes: self.tab() == Some(Tab::Profiler),
            records_calls: self.tab() == Some(Tab::Lab),
            demands_full_scale: self.screenshot_is_due,
        }
    }

    fn tab(&self) -> Option<Tab> {
        self.preferences.tab.filter(|_| !self.full_screen)
    }

    fn panels(&mut self, ui: &mut Ui, snapshot: &Snapshot, session: &Session, questions: &mut Questions) {
        let whole = ui.available_size();
        Panel::top("menu").show(ui, |ui| self.menu_bar(ui, snapshot, session));
        Panel::bottom("status").show(ui, |ui| self.status_bar(ui, snapshot, session));
        if self.lessons.is_open() {
            Panel::left("lesson").default_size(310.0).size_range(220.0..=whole.x * 0.4).show(ui, |ui| {
                let device = self.linking.device(snapshot);
                self.lessons.show(ui, session, &mut self.workspace, &mut self.preferences, device);
            });
        }
        if let Some(tab) = self.tab() {
            Panel::bottom("tools").resizable(true).default_size(whole.y * 0.32).size_range(100.0..=whole.y * 0.7).show(
                ui,
                |ui| {
                    ui.take_available_space();
                    ui.add_space(4.0);
                    let device = self.linking.device(snapshot);
                    match tab {
                        Tab::Problems => self.problems.show(ui, snapshot, &mut self.actions),
                        Tab::Log => panels::text::log(ui, snapshot),
                        Tab::Console => panels::text::console(ui, snapshot, session),
                        Tab::Inspector => self.inspector.show(ui, snapshot, questions),
                        Tab::Profiler => self.profiler.show(ui, snapshot, session, &mut self.actions),
                        Tab::Lab => self.lab.show(ui, snapshot, self.screen.as_ref(), device),
                    }
                },
            );
        }
        // The picture is the hero: the side panels always leave it some room.
        if self.preferences.parameters
            && (!self.lessons.is_open()
                || snapshot.program.as_ref().is_some_and(|program| !program.plan.parameters.is_empty()))
        {
            Panel::right("parameters")
                .default_size(250.0)
                .size_range(190.0..=(ui.available_width() * 0.35).max(190.0))
                .show(ui, |ui| {
                    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                        panels::parameters::show(ui, snapshot, session, &mut self.actions);
                        panels::passes::show(ui, snapshot, session);
                    });
                });
        }
        if self.preferences.editor {
            let (frame, room) = (egui::Frame::NONE.fill(ui.visuals().extreme_bg_color), ui.available_width());
            Panel::left("editor")
                .frame(frame)
                .default_size((room * 0.48).min(720.0))
                .size_range(160.0..=(room - 200.0).max(160.0))
                .show(ui, |ui| {
                    let findings = [snapshot.findings.clone(), self.problems.checked(snapshot)].concat();
                    self.editor.show(ui, &mut self.workspace, &findings, &mut self.actions);
                });
        }
    }

    fn centre(&mut self, ui: &mut Ui, snapshot: &Snapshot, session: &Session, viewport: &mut Viewport) {
        let (rect, tab) = (ui.available_rect_before_wrap(), self.tab());
        if let Some(why) = self.linking.error.as_ref().filter(|_| snapshot.device.is_none()) {
            return super::canvas::no_device(ui, why, self.linking.is_switching(), &mut self.actions);
        }
        let picture = self.screen.as_mut().and_then(|screen| {
            let (picture, calls) = trace::record(tab == Some(Tab::Lab), || screen.picture(self.canvas.camera));
            self.lab.recorder().lock().extend(calls);
            picture
        });
        let scene = Scene { snapshot, frame: self.frame.as_ref(), picture, tab, calls: self.lab.recorder() };
        self.canvas.show(ui, scene, session, viewport);
        super::canvas::banners(ui, rect, snapshot, &mut self.notices, &mut self.actions);
    }

    fn retitle(&mut self, context: &Context, target: &Path) {
        let dirty = if self.workspace.documents.iter().any(|document| document.is_dirty()) { "• " } else { "" };
        let title = format!("{dirty}{} – kernelpad", paths::name(target));
        if title != self.title {
            self.preferences.note_recent(target);
            context.send_viewport_cmd(egui::ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }

    fn report_paint(&self, context: &Context, frame: Option<Frame>, started: Instant) {
        let Some((sender, screen)) = self.painted.clone().zip(self.screen.as_ref()) else { return };
        let (gl, link) = (screen.gl().clone(), screen.link());
        let typed = context.input(|input| input.events.iter().any(|event| matches!(event, egui::Event::Text(_))));
        let typing = typed.then(|| started.elapsed());
        let callback = eframe::egui_glow::CallbackFn::new(move |_, _| {
            gl.finish();
            _ = sender.send(Painted {
                frame: frame.clone(),
                link,
                at: Instant::now(),
                took: started.elapsed(),
                typing,
            });
        });
        context.debug_painter().add(egui::PaintCallback { rect: context.content_rect(), callback: Arc::new(callback) });
    }
}

impl eframe::App for App {
    fn logic(&mut self, context: &Context, _: &mut eframe::Frame) {
        self.guard_quitting(context);
    }

    fn ui(&mut self, ui: &mut Ui, frame: &mut eframe::Frame) {
        self.show(ui);
        if std::mem::take(&mut self.is_stuck) {
            if let Some(storage) = frame.storage_mut() {
                ui.memory(|memory| eframe::set_value(storage, "egui", memory));
                self.save(storage);
                storage.flush();
            }
            self.relaunch();
        }
    }

    fn raw_input_hook(&mut self, context: &Context, input: &mut egui::RawInput) {
        self.backlog.pace(context, &mut input.events);
        if let Some(typed) = self.keyboard.as_ref().and_then(|keyboard| keyboard.try_recv().ok()) {
            self.actions.push(if typed.is_some() { Action::FocusEditor } else { Action::Revert });
            input.events.extend(typed.map(egui::Event::Text));
            input.focused = true;
        }
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        eframe::set_value(storage, eframe::APP_KEY, &self.preferences);
    }

    fn auto_save_interval(&self) -> Duration {
        Duration::from_secs(10)
    }

    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        super::canvas::BACKDROP.to_normalized_gamma_f32()
    }

    fn on_exit(&mut self, _: Option<&eframe::glow::Context>) {
        self.session.run_on(None);
        self.screen = None;
    }
}
