//! Ends the app, or starts it anew, only with all unsaved work on disk or given up.

use super::App;
use crate::{
    console,
    ui::{dialogs::Form, theme::sentence},
    worker,
};
use eframe::egui::{Context, ViewportCommand};

impl App {
    pub(super) fn guard_quitting(&mut self, context: &Context) {
        if self.may_lose_work || !context.input(|input| input.viewport().close_requested()) {
            return;
        }
        if let Some(risk) = self.workspace.at_risk(&self.session) {
            context.send_viewport_cmd(ViewportCommand::CancelClose);
            context.send_viewport_cmd(ViewportCommand::Minimized(false));
            self.dialogs.open(Form::Quit(sentence(&risk)));
        }
    }

    /// Starts the app anew over `copy`, with text, values and layout as they are, and leaves.
    pub(super) fn relaunch(&mut self) {
        let session = &*self.session;
        if let Some(risk) = self.workspace.at_risk(session) {
            session.tell(format!("Stop starts kernelpad anew, so save first. {}", sentence(&risk)));
            return;
        }
        self.workspace.release(session);
        let snapshot = session.snapshot();
        let mut command = console::windowless(worker::program());
        command
            .args(snapshot.project_with_values().arguments())
            .arg("--link=copy")
            .args(self.linking.device(&snapshot).map(|device| format!("--device={device}")));
        match command.stdout(std::process::Stdio::null()).spawn() {
            Ok(_) => worker::leave(),
            Err(error) => session.tell(format!("kernelpad cannot start itself anew: {error}")),
        }
    }
}
