//! The window's state, and the order of one of its frames.

mod bars;
mod linking;
mod perform;
mod quitting;
mod screenshot;

use super::{
    action::Action,
    canvas::Canvas,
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
    session::{Delivery, Live, Session, inspection::Questions},
    trace,
    worker::Launch,
    workspace::Workspace,
};
use eframe::egui::{self, CentralPanel, Context, Panel, Ui};
use linking::Linking;
use parking_lot::Mutex;
use std::{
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
    live: Arc<Live>,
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
        let live = Arc::new(Live::start(start.project, Launch::on(start.device.clone()), wake.clone()));
        let mut session = live.lock();
        session.set_playing(!start.paused);
        let linking = Linking::start(start.device, start.link, session.output.clone(), Arc::new(wake));
        let mut workspace = Workspace::default();
        if start.remote.is_none() {
            workspace.keep_adjustments(&mut session);
        }
        drop(session);
        Self {
            live,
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
            let ((sender, painted), context, live) = (mpsc::channel(), context.clone(), self.live.clone());
            let (keyboard, typed) = mpsc::channel();
            (self.painted, self.keyboard) = (Some(sender), Some(typed));
            std::thread::spawn(move || {
                let waker = context.clone();
                work(Remote { live, painted, keyboard, repaint: Box::new(move || waker.request_repaint()) });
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

    pub fn live(&self) -> &Arc<Live> {
        &self.live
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
        let (context, started, live) = (ui.ctx().clone(), Instant::now(), self.live.clone());
        let in_lab = self.tab() == Some(Tab::Lab);
        let mut delivery = None;
        if let Some(screen) = &mut self.screen {
            self.linking.poll(&context, screen, &live);
            let engine_calls = live.lock().calls.clone();
            let calls;
            (delivery, calls) = trace::record(in_lab, || screen.update(&live));
            self.lab.note_frame(delivery.as_ref().and(engine_calls), calls);
        }

        let session = &mut *live.lock();
        if let Some(delivery) = delivery.as_ref().filter(|_| !session.is_playing()) {
            let (name, build) =
                (paths::stem(&session.project().target), if delivery.draft { "draft" } else { "final" });
            log::debug!("paused on {name}, frame {}, {build}", session.clock().frame);
        }
        self.workspace.sync(session);
        self.actions.extend(Action::pressed(&context));
        self.take_dropped_files(&context, session);
        self.perform_actions(&context, session);
        self.tend_screenshot(&context, session);
        let mut questions = Questions::default();
        if !self.full_screen {
            self.panels(ui, session, &mut questions);
        }
        CentralPanel::no_frame().show(ui, |ui| self.centre(ui, session, &mut questions));
        self.gallery.show(&context, &mut self.actions);
        self.show_dialogs(&context, session);
        if !self.actions.is_empty() {
            context.request_repaint();
        }
        self.workspace.sync(session);
        self.profiler.resume(session);
        session.ask(questions);
        session.observe(self.tab() == Some(Tab::Profiler), in_lab);
        session.advance();
        self.retitle(&context, session);
        self.report_paint(&context, delivery, started);
    }

    fn tab(&self) -> Option<Tab> {
        self.preferences.tab.filter(|_| !self.full_screen)
    }

    fn panels(&mut self, ui: &mut Ui, session: &mut Session, questions: &mut Questions) {
        let whole = ui.available_size();
        Panel::top("menu").show(ui, |ui| self.menu_bar(ui, session));
        Panel::bottom("status").show(ui, |ui| self.status_bar(ui, session));
        if self.lessons.is_open() {
            Panel::left("lesson").default_size(310.0).size_range(220.0..=whole.x * 0.4).show(ui, |ui| {
                let device = self.linking.device(session);
                self.lessons.show(ui, session, &mut self.workspace, &mut self.preferences, device);
            });
        }
        if let Some(tab) = self.tab() {
            Panel::bottom("tools").resizable(true).default_size(whole.y * 0.32).size_range(100.0..=whole.y * 0.7).show(
                ui,
                |ui| {
                    ui.take_available_space();
                    ui.add_space(4.0);
                    let device = self.linking.device(session);
                    match tab {
                        Tab::Problems => self.problems.show(ui, session, &mut self.actions),
                        Tab::Log => panels::text::log(ui, session),
                        Tab::Console => panels::text::console(ui, session),
                        Tab::Inspector => self.inspector.show(ui, session, questions),
                        Tab::Profiler => self.profiler.show(ui, session, &mut self.actions),
                        Tab::Lab => self.lab.show(ui, session, self.screen.as_ref(), device),
                    }
                },
            );
        }
        // The picture is the hero: the side panels always leave it some room.
        if self.preferences.parameters
            && (!self.lessons.is_open() || session.program().is_some_and(|program| !program.plan.parameters.is_empty()))
        {
            Panel::right("parameters")
                .default_size(250.0)
                .size_range(190.0..=(ui.available_width() * 0.35).max(190.0))
                .show(ui, |ui| {
                    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                        panels::parameters::show(ui, session, &mut self.actions);
                        panels::passes::show(ui, session);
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
                    let findings = [session.diagnostics(), self.problems.checked(session)].concat();
                    self.editor.show(ui, &mut self.workspace, &findings, &mut self.actions);
                });
        }
    }

    fn centre(&mut self, ui: &mut Ui, session: &mut Session, questions: &mut Questions) {
        let (rect, tab) = (ui.available_rect_before_wrap(), self.tab());
        if let Some(why) = self.linking.error.as_ref().filter(|_| session.device().is_none()) {
            return super::canvas::explain(ui, "kernelpad cannot run kernels here", why);
        }
        let picture = self.screen.as_mut().and_then(|screen| {
            let (picture, calls) = trace::record(tab == Some(Tab::Lab), || screen.picture(self.canvas.camera));
            self.lab.recorder().lock().extend(calls);
            picture
        });
        self.canvas.show(ui, session, picture, tab, questions, self.lab.recorder());
        super::canvas::banners(ui, rect, session, &mut self.actions);
    }

    fn retitle(&mut self, context: &Context, session: &Session) {
        let dirty = if self.workspace.documents.iter().any(|document| document.is_dirty()) { "• " } else { "" };
        let title = format!("{dirty}{} – kernelpad", paths::name(&session.project().target));
        if title != self.title {
            self.preferences.note_recent(&session.project().target);
            context.send_viewport_cmd(egui::ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }

    fn report_paint(&self, context: &Context, delivery: Option<Delivery>, started: Instant) {
        let Some((sender, screen)) = self.painted.clone().zip(self.screen.as_ref()) else { return };
        let (gl, link) = (screen.gl().clone(), screen.link());
        let typed = context.input(|input| input.events.iter().any(|event| matches!(event, egui::Event::Text(_))));
        let typing = typed.then(|| started.elapsed());
        let callback = eframe::egui_glow::CallbackFn::new(move |_, _| {
            gl.finish();
            _ = sender.send(Painted {
                delivery: delivery.clone(),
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
        if self.live.lock().stuck {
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
        self.live.lock().unhost();
        self.screen = None;
    }
}
