//! Slow work on a thread, whose result a panel picks up.

use eframe::egui;
use eframe::egui::Context;
use eframe::egui::Ui;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;

/// Dropping a task, or starting it anew, cancels the work.
pub struct Task<T> {
    running: Option<(mpsc::Receiver<T>, Progress)>,
    /// The last result.
    pub result: Option<T>,
}

#[derive(Clone)]
pub struct Progress {
    /// The bits of a float from 0 to 1.
    share: Arc<AtomicU32>,
    cancelled: Arc<AtomicBool>,
    context: Context,
}

impl Progress {
    /// Returns whether to go on.
    pub fn report(&self, done: usize, total: usize) -> bool {
        self.share.store((done as f32 / total as f32).to_bits(), Relaxed);
        self.context.request_repaint_after_secs(0.1);
        !self.cancelled.load(Relaxed)
    }
}

impl<T> Default for Task<T> {
    fn default() -> Self {
        Self { running: None, result: None }
    }
}

impl<T: Send + 'static> Task<T> {
    pub fn start(&mut self, context: &Context, work: impl FnOnce(&Progress) -> T + Send + 'static) {
        self.cancel();
        let (sender, receiver) = mpsc::channel();
        let progress = Progress { share: Arc::default(), cancelled: Arc::default(), context: context.clone() };
        self.running = Some((receiver, progress.clone()));
        std::thread::spawn(move || {
            _ = sender.send(work(&progress));
            progress.context.request_repaint();
        });
    }

    /// Picks up a finished result, and says whether the work still goes on.
    pub fn is_running(&mut self) -> bool {
        match self.running.as_ref().map(|(receiver, _)| receiver.try_recv()) {
            Some(Err(mpsc::TryRecvError::Empty)) => return true,
            Some(Ok(result)) => self.result = Some(result),
            _ => {}
        }
        self.running = None;
        false
    }

    /// Hands a finished result over, once.
    pub fn take(&mut self) -> Option<T> {
        self.is_running();
        self.result.take()
    }

    /// While the work goes on, shows a bar and a button to cancel it, and returns true.
    pub fn show_progress(&mut self, ui: &mut Ui) -> bool {
        let running = self.is_running();
        if let Some((_, progress)) = &self.running {
            ui.add(
                egui::ProgressBar::new(f32::from_bits(progress.share.load(Relaxed)))
                    .desired_width(180.0)
                    .show_percentage(),
            );
            if ui.button("Cancel").clicked() {
                self.cancel();
            }
        }
        running
    }
}

impl<T> Task<T> {
    fn cancel(&mut self) {
        self.running.take().into_iter().for_each(|(_, progress)| progress.cancelled.store(true, Relaxed));
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.cancel();
    }
}
