//! The eframe app: canvas, editor, parameters, inspector and lab.

mod action;
mod app;
mod canvas;
mod dialogs;
mod editor;
mod gallery;
mod input;
mod markdown;
mod panels;
mod preferences;
mod stored_layout;
mod task;
mod theme;

pub use action::Action;
pub use app::{App, Start};
pub use preferences::Tab;

use crate::{
    folders,
    link::{Gl, LinkError},
};
use anyhow::anyhow;
use eframe::egui::ViewportBuilder;
use parking_lot::Mutex;
use std::sync::Arc;

fn gl_of(creation: &eframe::CreationContext) -> Result<Gl, LinkError> {
    let both = creation.gl.clone().zip(creation.get_proc_address.clone());
    both.map(|(context, load)| Gl { context, load }).ok_or_else(|| LinkError::Gl("the window has no GL context".into()))
}

fn window_error(error: &eframe::Error) -> LinkError {
    match error {
        eframe::Error::WinitEventLoop(_) => LinkError::NoDisplay,
        other => LinkError::Gl(format!("the window cannot be opened: {other}")),
    }
}

/// Opens the window, and returns when it closes.
pub fn run(start: Start) -> anyhow::Result<()> {
    let icon = eframe::icon_data::from_png_bytes(include_bytes!("../../assets/icon.png"))?;
    let remembers = start.remote.is_none();
    let mut layout = if remembers { folders::data() } else { folders::cache() }.join("window.ron");
    if let Err(error) = stored_layout::mend(&layout) {
        log::warn!("the stored layout is damaged, and is passed over: {error:#}");
        layout = folders::cache().join("window.ron");
    }
    let is_first_start = remembers && !layout.exists();
    let options = eframe::NativeOptions {
        viewport: ViewportBuilder::default()
            .with_app_id("kernelpad")
            .with_icon(icon)
            .with_inner_size([1440.0, 860.0])
            .with_min_inner_size([640.0, 400.0])
            .with_clamp_size_to_monitor_size(true),
        dithering: false,
        persistence_path: Some(layout),
        ..Default::default()
    };
    // The drivers start while the window does.
    let mut app = App::new(start);
    let failure: Arc<Mutex<Option<String>>> = app.failure();
    let create = |creation: &eframe::CreationContext| {
        if is_first_start {
            fill_a_small_screen(creation);
        }
        app.attach(&creation.egui_ctx, creation.storage.filter(|_| remembers), Some(&gl_of(creation)?))?;
        Ok(Box::new(app) as Box<dyn eframe::App>)
    };
    eframe::run_native("kernelpad", options, Box::new(create))
        .map_err(|error| anyhow!("{}. `kernelpad render` needs no window.", window_error(&error)))?;
    failure.lock().take().map_or(Ok(()), |why| Err(anyhow!(why)))
}

/// eframe shrinks the window to the screen, but leaves no room for its title and a taskbar, which then hides the status line.
fn fill_a_small_screen(creation: &eframe::CreationContext) {
    const TITLE_AND_TASKBAR: f64 = 90.0;
    let Some(window) = creation.winit_window() else { return };
    let needed = f64::from(window.inner_size().height) + TITLE_AND_TASKBAR * window.scale_factor();
    if window.current_monitor().is_some_and(|monitor| f64::from(monitor.size().height) < needed) {
        window.set_maximized(true);
    }
}

/// Shows an error in the system's own dialog, which needs no GL.
pub fn alert(message: &str) {
    let dialog = rfd::MessageDialog::new().set_level(rfd::MessageLevel::Error).set_title("kernelpad");
    dialog.set_description(message).show();
}

/// Calls `work` with a GL context like the app's, in a window that is never shown.
pub fn with_gl(work: impl FnOnce(Result<Gl, LinkError>) -> std::convert::Infallible) -> ! {
    let viewport = ViewportBuilder::default().with_visible(false).with_inner_size([64.0, 64.0]);
    let options = eframe::NativeOptions {
        viewport,
        persistence_path: Some(folders::cache().join("hidden.ron")),
        ..Default::default()
    };
    let work = std::cell::Cell::new(Some(work));
    let finish = |gl| work.take().map_or_else(|| std::process::abort(), |work| work(gl));
    let error = eframe::run_native("kernelpad", options, Box::new(|creation| match finish(gl_of(creation)) {})).err();
    match finish(Err(error.as_ref().map_or(LinkError::NoDisplay, window_error))) {}
}
