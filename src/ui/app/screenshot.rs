//! Saves the canvas's picture, at its full size even while a lowered render scale is showing.

use super::App;
use crate::{
    media::movie::{Destination, Movie},
    session::Session,
    ui::dialogs::Purpose,
};
use eframe::egui::Context;
use image::RgbaImage;
use std::path::Path;

impl App {
    pub(super) fn tend_screenshot(&mut self, context: &Context, session: &Session) {
        if !self.screenshot_is_due {
            return;
        }
        let snapshot = session.snapshot();
        let can_be_drawn_in_full = snapshot.running.as_ref().is_some_and(|program| program.plan.is_scalable());
        let is_lowered = can_be_drawn_in_full && self.frame.as_ref().is_some_and(|frame| frame.scale < 1.0);
        self.screenshot_is_due = is_lowered && !snapshot.is_hindered;
        if self.screenshot_is_due {
            return context.request_repaint_after_secs(0.05);
        }
        let Some(picture) = self.screen.as_mut().and_then(|screen| screen.read(self.canvas.camera)) else {
            session.tell("There is no picture to save.");
            return;
        };
        if is_lowered {
            session.tell("The kernels cannot run now, so the screenshot has the lowered render scale.");
        }
        self.dialogs.choose_path(context, Purpose::Screenshot(picture), session);
    }

    pub(super) fn save_screenshot(&self, picture: RgbaImage, path: &Path, session: &Session) -> anyhow::Result<()> {
        let mut movie = Movie::start(Destination::of(path)?, 1, 1.0, self.workspace.changes(&session.snapshot()))?;
        movie.push(picture.into());
        movie.finish()?.commit()?;
        session.tell(format!("Wrote {}.", path.display()));
        Ok(())
    }
}
