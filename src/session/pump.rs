//! The thread that moves a session on.

use super::{
    Session,
    arbiter::{Arbiter, Ruling},
};
use crate::{
    build::{
        pool::{Builder, Finished},
        project::Project,
    },
    media::input::InputCache,
    storage::watcher::{Change, Watcher},
    worker::{Event, Launch},
};
use parking_lot::{Mutex, MutexGuard};
use std::{
    sync::{Arc, mpsc},
    thread::JoinHandle,
    time::{Duration, Instant},
};

/// How long after a write the file is read, where no event says that the writer is done.
const SETTLE: Duration = Duration::from_millis(25);
/// How long a file may be empty or missing before that is believed. Editors save in steps.
const GRACE: Duration = Duration::from_millis(300);

pub(super) enum Message {
    Disk(Change),
    /// The project was changed from inside.
    Edited,
    Built(Box<Finished>),
    Decided(Box<Ruling>),
    /// From the runner of this generation.
    Runner(u64, Event),
    /// A deadline may have moved.
    Wake,
    Quit,
}

/// A [`Session`] and its thread. Dropping it ends all of the session's processes.
pub struct Live {
    session: Arc<Mutex<Session>>,
    thread: Option<JoinHandle<()>>,
}

impl Live {
    /// `wake` is called whenever there is something new to show.
    pub fn start(project: Project, launch: Launch, wake: impl Fn() + Send + 'static) -> Self {
        let (messages, inbox) = mpsc::channel();
        let (to_builder, to_arbiter, to_watcher) = (messages.clone(), messages.clone(), messages.clone());
        let watcher = Watcher::new(move |change| _ = to_watcher.send(Message::Disk(change)));
        let session = Session {
            builder: Builder::new(launch.clone(), move |finished| _ = to_builder.send(Message::Built(finished.into()))),
            arbiter: Arbiter::new(move |ruling| _ = to_arbiter.send(Message::Decided(ruling.into()))),
            undecided_since: None,
            project,
            messages,
            launch,
            device: None,
            revision: 0,
            edits: [1, 0],
            loaded: None,
            unrequested: false,
            aside_since: None,
            input_paths: Vec::new(),
            newest: None,
            good: None,
            findings: Vec::new(),
            obstacle: None,
            halted: None,
            condemned: None,
            values: Default::default(),
            waiting_values: Default::default(),
            values_are_saved: false,
            overruled: Default::default(),
            player: Default::default(),
            frames: Default::default(),
            room: None,
            scale: Default::default(),
            questions: Default::default(),
            focus: None,
            news: false,
            log: String::new(),
            disk_changes: 0,
            notice: None,
            stuck: false,
            output: Default::default(),
            shown: None,
            answers: Default::default(),
            profile: None,
            calls: None,
        };
        let session = Arc::new(Mutex::new(session));
        let pump = Pump {
            session: session.clone(),
            watcher,
            watched: Vec::new(),
            inputs: InputCache::default(),
            read_at: Some(Instant::now()),
            doubted_since: None,
        };
        let thread = std::thread::spawn(move || pump.run(&inbox, wake));
        Self { session, thread: Some(thread) }
    }

    pub fn lock(&self) -> MutexGuard<'_, Session> {
        self.session.lock()
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        _ = self.lock().messages.send(Message::Quit);
        _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Pump {
    session: Arc<Mutex<Session>>,
    watcher: Watcher,
    watched: Vec<std::path::PathBuf>,
    inputs: InputCache,
    /// When the files are to be read next.
    read_at: Option<Instant>,
    /// Since when a change on disk has waited to be believed.
    doubted_since: Option<Instant>,
}

impl Pump {
    fn run(mut self, inbox: &mpsc::Receiver<Message>, wake: impl Fn()) {
        loop {
            let read = self.read_at.take_if(|at| *at <= Instant::now()).is_some();
            if read {
                self.read();
            }
            let mut session = self.session.lock();
            let built = Session::tend_builds(&mut session, &mut self.inputs);
            session.proceed();
            session.unpack_number_draft();
            let (deadline, news) = (session.deadline(), std::mem::take(&mut session.news));
            session.frames.alarm = deadline;
            let paths = (read || built).then(|| session.watched());
            drop(session);
            if news {
                wake();
            }
            if let Some(paths) = paths.filter(|paths| read || *paths != self.watched) {
                self.watched = paths;
                if let Err(error) = self.watcher.watch(self.watched.clone()) {
                    self.session.lock().notice = Some(format!("Changes on disk will go unnoticed: {error}"));
                }
            }
            let wait = deadline
                .into_iter()
                .chain(self.read_at)
                .min()
                .map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()));
            for message in inbox.recv_timeout(wait).into_iter().chain(inbox.try_iter()) {
                let mut session = self.session.lock();
                match message {
                    Message::Disk(Change { path, complete }) => {
                        self.inputs.forget(&path);
                        let at = Instant::now() + if complete { Duration::ZERO } else { SETTLE };
                        self.read_at = Some(self.read_at.map_or(at, |earlier| earlier.min(at)));
                        self.doubted_since.get_or_insert_with(Instant::now);
                    }
                    Message::Edited => self.read_at = Some(Instant::now()),
                    Message::Built(finished) => session.builder.finished(*finished),
                    Message::Decided(ruling) => session.hear_ruling(*ruling),
                    Message::Runner(generation, event) => session.hear(generation, event),
                    Message::Wake => {}
                    Message::Quit => return,
                }
            }
        }
    }

    /// Reads the project. The session stays unlocked meanwhile, since a large source takes a while.
    fn read(&mut self) {
        let session = self.session.lock();
        let (project, edits, before) = (session.project.clone(), session.edits[0], session.loaded.clone());
        let inputs = session.input_paths.clone();
        drop(session);
        let loaded = project.load();
        let vanished = |path: &std::path::Path| {
            !crate::paths::is_built_in(path) && !path.metadata().is_ok_and(|about| about.len() > 0)
        };
        let mut had_content = before
            .iter()
            .flat_map(|before| &before.source.files)
            .filter(|file| !file.text.is_empty())
            .map(|file| &file.path);
        let half_saved = vanished(&project.target)
            || had_content.any(|path| vanished(path))
            || inputs.iter().any(|path| vanished(path));
        if let Some(until) =
            self.doubted_since.map(|since| since + GRACE).filter(|&until| half_saved && Instant::now() < until)
        {
            self.read_at = Some(until);
            return;
        }
        let mut session = self.session.lock();
        session.disk_changes += u64::from(self.doubted_since.take().is_some());
        // Otherwise another reading is due, and this one may even be of another project.
        if session.project.target == project.target {
            session.edits[1] = edits;
            session.take(loaded);
        }
    }
}
