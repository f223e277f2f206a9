//! Which device and link the window uses, and the change from one to another.

use crate::{
    diagnostics::fault::Fault,
    engine::Survey,
    link::{Connector, Kind, NoLink, Refusal, Screen, objection},
    session::{Session, core::snapshot::Snapshot},
    ui::{task::Task, theme::sentence},
    worker::{Client, Launch, Output},
};
use eframe::egui::{Context, ViewportCommand};
use parking_lot::Mutex;
use std::{sync::Arc, time::Duration};

pub struct Linking {
    connector: Option<Connector>,
    /// As given at the start.
    first_device: Option<String>,
    /// `None` is `auto`.
    pub wanted: Option<Kind>,
    /// Why the links before the present one were passed over.
    pub refusals: Vec<Refusal>,
    /// Why there is no link at all.
    pub error: Option<NoLink>,
    /// Why the window closed: what the command line asked for is not to be had.
    pub fatal: Arc<Mutex<Option<String>>>,
    survey: Task<Survey>,
    output: Output,
    wake: Arc<dyn Fn() + Send + Sync>,
}

impl Linking {
    pub fn start(
        device: Option<String>,
        wanted: Option<Kind>,
        output: Output,
        wake: Arc<dyn Fn() + Send + Sync>,
    ) -> Self {
        let (refusals, error, fatal, survey) = Default::default();
        let mut linking = Self {
            connector: None,
            first_device: device.clone(),
            wanted,
            refusals,
            error,
            fatal,
            survey,
            output,
            wake,
        };
        linking.switch(device, wanted);
        linking
    }

    /// The present link goes on until the new one has passed its proof.
    pub fn switch(&mut self, device: Option<String>, link: Option<Kind>) {
        if self.error.is_some() {
            // A driver may have been installed since.
            self.survey = Task::default();
        }
        let wake = self.wake.clone();
        self.connector = Some(Connector::start(Launch::on(device), link, self.output.clone(), move || wake()));
    }

    pub fn is_switching(&self) -> bool {
        self.connector.is_some()
    }

    /// What names the session's device to another process.
    pub fn device(&self, snapshot: &Snapshot) -> Option<String> {
        snapshot.device.as_deref().map(|device| device.index.to_string()).or(self.first_device.clone())
    }

    /// All devices, once they have been asked for.
    pub fn survey(&mut self, context: &Context) -> Option<&Survey> {
        if !self.survey.is_running() && self.survey.result.is_none() {
            self.survey.start(context, |_| {
                let survey = Client::survey().unwrap_or_default();
                log::debug!("{} devices are found", survey.devices.len());
                survey
            });
        }
        self.survey.result.as_ref()
    }

    pub fn poll(&mut self, context: &Context, screen: &mut Screen, session: &Session) {
        let Some(outcome) = self.connector.as_mut().and_then(|connector| connector.poll(screen.gl(), Duration::ZERO))
        else {
            return;
        };
        let Some(connector) = self.connector.take() else { return };
        let first = session.snapshot().device.is_none();
        match outcome {
            Ok(connection) => {
                log::info!(
                    "device {}, link {}, refused {:?}",
                    connection.device.name,
                    connection.link.kind().name(),
                    Vec::from_iter(connector.refusals.iter().map(|refusal| refusal.why.to_string()))
                );
                if connection.worker.is_local() {
                    self.output.capture_stdout();
                }
                if objection(connection.link.kind(), &connection.device).is_some() {
                    session.tell(
                        "Kernels now run in the window's process. With this driver, a bad index can close the window.",
                    );
                }
                session.connect(screen, connection);
                (self.wanted, self.refusals, self.error) = (connector.wanted, connector.refusals, None);
                if !first {
                    session.tell(format!(
                        "Now over the {} link. That is a reset: time and memory start again.",
                        screen.link().name()
                    ));
                }
            }
            Err(why) if !first => session.tell(sentence(&why.to_string())),
            Err(why @ NoLink::Device(Fault::NoSuchDevice { .. })) => self.give_up(context, &why),
            Err(why @ NoLink::Refused(_)) if connector.wanted.is_some() => self.give_up(context, &why),
            Err(why) => self.error = Some(why),
        }
    }

    /// Closes the window, since what the command line has asked for is not to be had.
    fn give_up(&self, context: &Context, why: &NoLink) {
        *self.fatal.lock() = Some(why.to_string());
        context.send_viewport_cmd(ViewportCommand::Close);
    }
}
