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
    pub(super) fn tend_screenshot(&mut self, context: &Context, session: &mut Session) {
        if !self.screenshot_is_due {
            return;
        }
        let is_lowered = session.shows_lowered_scale();
        self.screenshot_is_due = is_lowered && !session.is_hindered();
        session.demand_full_scale(self.screenshot_is_due);
        if self.screenshot_is_due {
            return context.request_repaint_after_secs(0.05);
        }
        let Some(picture) = self.screen.as_mut().and_then(|screen| screen.read(self.canvas.camera)) else {
            session.notice = Some("There is no picture to save.".into());
            return;
        };
        if is_lowered {
            session.notice = Some("The kernels cannot run now, so the screenshot has the lowered render scale.".into());
        }
        self.dialogs.choose_path(context, Purpose::Screenshot(picture), session);
    }

    pub(super) fn save_screenshot(&self, picture: RgbaImage, path: &Path, session: &mut Session) -> anyhow::Result<()> {
        let mut movie = Movie::start(Destination::of(path)?, 1, 1.0, self.workspace.changes(session))?;
        movie.push(picture.into());
        movie.finish()?.commit()?;
        session.notice = Some(format!("Wrote {}.", path.display()));
        Ok(())
    }
}
