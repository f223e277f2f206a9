//! What has just happened. Notices queue up, and none replaces another.

use crate::ui::theme::paragraph;
use eframe::egui::Ui;

/// More than these wait their turn, so that they do not hide the picture.
const SHOWN: usize = 3;

#[derive(Default)]
pub struct Notices(Vec<Notice>);

struct Notice {
    text: String,
    /// From when on it has been showing, in egui's seconds.
    since: Option<f64>,
}

impl Notice {
    /// It stays long enough to be read.
    fn seconds_left(&self, now: f64) -> f64 {
        6.0 + self.text.len() as f64 / 12.0 - self.since.map_or(0.0, |since| now - since)
    }
}

impl Notices {
    /// One that is already there only starts its time anew.
    pub fn add(&mut self, text: String) {
        match self.0.iter_mut().find(|notice| notice.text == text) {
            Some(same) => same.since = None,
            None => self.0.push(Notice { text, since: None }),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let (now, shown) = (ui.input(|input| input.time), self.0.len().min(SHOWN));
        for notice in &self.0[..shown] {
            paragraph(ui, &notice.text);
        }
        let waiting = self.0.len() - shown;
        let is_dismissed =
            ui.small_button(if waiting == 0 { "OK".into() } else { format!("Next ({waiting} more)") }).clicked();
        let is_being_read = ui.ui_contains_pointer();
        for notice in &mut self.0[..shown] {
            if notice.since.is_none() || is_being_read {
                notice.since = Some(now);
            }
            ui.ctx().request_repaint_after_secs(notice.seconds_left(now).max(0.0) as f32);
        }
        if is_dismissed {
            self.0.drain(..shown);
            ui.ctx().request_repaint();
        }
        self.0.retain(|notice| notice.seconds_left(now) > 0.0);
    }
}
