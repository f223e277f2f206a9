//! Finds a link that works. Extension lists are wrong in both directions, so each link must carry
//! a pattern from OpenCL to GL before it is used.

use super::{
    context,
    copy::Copy,
    error::{LinkError, Refusal},
    gl::Gl,
    kind::Kind,
    shared::Shared,
    slot::Link,
};
use crate::{
    diagnostics::fault::Fault,
    plan::{
        contents::Contents,
        job::{Job, Op, Picture, Shape, Show, Spec},
        memory::Levels,
        number::Scalar,
        pixels::{Layout, Pixels},
        reflection::Device,
    },
    trace::{self, Call},
    worker::{self, Client, Launch, Output, Worker},
};
use std::{
    sync::{Arc, mpsc},
    time::Duration,
};

/// Odd, so that a wrong row pitch shows.
const PATTERN_SIZE: [usize; 2] = [67, 45];
const PROOF_TIME: Duration = Duration::from_secs(20);

/// A link that has passed its proof, and the engine behind it.
pub struct Connection {
    pub link: Box<dyn Link>,
    pub worker: Worker,
    pub device: Device,
    /// The calls that set it up.
    pub calls: Vec<Call>,
}

/// Why there is no connection.
#[derive(Debug, thiserror::Error)]
pub enum NoLink {
    #[error("{0}")]
    Device(Fault),
    /// The last link that was tried.
    #[error("the {} link does not work here: {}. {}", .0.link.name(), .0.why, .0.remedy())]
    Refused(Refusal),
}

/// An open worker, and the calls that opened it.
struct OpenWorker {
    client: Client,
    device: Device,
    calls: Vec<Call>,
}

/// What a thread has got ready.
enum Stage {
    Opened(Result<OpenWorker, Fault>),
    Prepared(OpenWorker, Kind, Result<Box<dyn Link>, LinkError>),
}

/// Tries links in turn. The slow steps run on a thread, so the window stays live.
pub struct Connector {
    launch: Launch,
    output: Output,
    /// `None` is `auto`.
    pub wanted: Option<Kind>,
    /// The shared link is first tried in a throw-away process, since some drivers crash at it.
    pub isolates_trial: bool,
    pub refusals: Vec<Refusal>,
    stage: mpsc::Receiver<Stage>,
    wake: Arc<dyn Fn() + Send + Sync>,
}

impl Connector {
    /// Needs no GL yet. `wake` is called when [`Self::poll`] has something to do.
    pub fn start(
        launch: Launch,
        wanted: Option<Kind>,
        output: Output,
        wake: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        let mut connector = Self {
            launch,
            output,
            wanted,
            isolates_trial: true,
            refusals: Vec::new(),
            stage: mpsc::channel().1,
            wake: Arc::new(wake),
        };
        connector.open();
        connector
    }

    fn in_background(&mut self, work: impl FnOnce() -> Stage + Send + 'static) {
        let ((sender, receiver), wake) = (mpsc::channel(), self.wake.clone());
        self.stage = receiver;
        std::thread::spawn(move || {
            _ = sender.send(work());
            wake();
        });
    }

    fn open(&mut self) {
        let (launch, output) = (self.launch.clone(), self.output.clone());
        self.in_background(move || {
            Stage::Opened(Client::spawn(&launch, output).and_then(|client| {
                let (device, calls) = trace::record(true, || client.open(&launch, Vec::new()));
                Ok(OpenWorker { client, device: device?, calls })
            }))
        });
    }

    /// Gives the outcome once there is one, waiting at most `patience` for each step.
    pub fn poll(&mut self, gl: &Gl, patience: Duration) -> Option<Result<Connection, NoLink>> {
        loop {
            let worker = match self.stage.recv_timeout(patience).ok()? {
                Stage::Opened(Err(fault)) => return Some(Err(NoLink::Device(fault))),
                Stage::Opened(Ok(worker)) => Some(worker),
                Stage::Prepared(worker, link, Err(why)) => {
                    self.refusals.push(Refusal { link, why });
                    Some(worker)
                }
                Stage::Prepared(worker, kind, Ok(link)) => match self.connect(gl, worker, link) {
                    Ok(connection) => return Some(Ok(connection)),
                    Err(why) => {
                        self.refusals.push(Refusal { link: kind, why });
                        None
                    }
                },
            };
            let untried = |&kind: &Kind| {
                self.wanted.is_none_or(|wanted| wanted == kind)
                    && self.refusals.iter().all(|refusal| refusal.link != kind)
            };
            match (Kind::ALL.into_iter().find(untried), worker) {
                (Some(kind), Some(worker)) => self.prepare(gl, worker, kind),
                (Some(_), None) => self.open(),
                (None, _) => return Some(Err(NoLink::Refused(self.refusals.last()?.clone()))),
            }
        }
    }

    fn prepare(&mut self, gl: &Gl, mut worker: OpenWorker, kind: Kind) {
        let (automatic, isolates_trial, external) = (self.wanted.is_none(), self.isolates_trial, external_opener(gl));
        let prepare = move || {
            let device = &worker.device;
            let (link, calls) = trace::record(true, || match kind {
                Kind::External => external(device),
                _ if automatic && let Some(why) = objection(kind, device) => Err(why),
                Kind::Shared if isolates_trial => {
                    let answer = worker::isolated::<Result<(), LinkError>>(
                        &["try", kind.name()],
                        Some(&device.index.to_string()),
                    );
                    answer.map_err(LinkError::Trial)?.map(|()| Box::new(Shared) as _)
                }
                Kind::Shared => Ok(Box::new(Shared) as _),
                Kind::Copy => Ok(Box::new(Copy) as _),
            });
            worker.calls.extend(calls.into_iter().filter(|_| link.is_ok()));
            Stage::Prepared(worker, kind, link)
        };
        self.in_background(prepare);
    }

    fn connect(
        &self,
        gl: &Gl,
        OpenWorker { mut client, device, mut calls }: OpenWorker,
        link: Box<dyn Link>,
    ) -> Result<Connection, LinkError> {
        let (proved, more) = trace::record(true, || {
            if link.kind() == Kind::Shared {
                (client, calls) = (Client::local(), Vec::new());
                client.open(&self.launch, context::properties()?)?;
            }
            prove(gl, &*link, &client)
        });
        calls.extend(more);
        proved.map(|()| Connection { link, worker: client.into_worker(), device, calls })
    }
}

/// Why `auto` passes a link over, though it may work.
///
/// Over `shared`, kernels run in the window's process. AMD's and Intel's drivers abort that process on a fault, and
/// of the others only NVIDIA's is known not to.
pub fn objection(link: Kind, device: &Device) -> Option<LinkError> {
    match link {
        Kind::Shared if !device.gpu => Some(LinkError::NotAGpu),
        Kind::Shared if !device.is_nvidia() => Some(LinkError::EndangersWindow),
        _ => None,
    }
}

type Opener = Box<dyn FnOnce(&Device) -> Result<Box<dyn Link>, LinkError> + Send>;

#[cfg(target_os = "linux")]
fn external_opener(gl: &Gl) -> Opener {
    let gl_device = super::external::gl_device(gl);
    Box::new(|device| Ok(Box::new(super::external::External::open(device, gl_device)?)))
}

#[cfg(not(target_os = "linux"))]
fn external_opener(_: &Gl) -> Opener {
    Box::new(|_| Err(LinkError::Unsupported("it is only built for Linux".into())))
}

/// OpenCL writes a pattern, and GL reads it back.
fn prove(gl: &Gl, link: &dyn Link, client: &Client) -> Result<(), LinkError> {
    let (size @ [width, height], name) = (PATTERN_SIZE, String::from("pattern"));
    let pattern: Vec<u8> =
        (0..width * height).flat_map(|at| [at % width * 3, at / width * 5, at, 255].map(|byte| byte as u8)).collect();
    let shape = Shape::Texture(size);
    let (slot, surface) = link.allocate(gl, shape)?;
    client.attach(shape, vec![surface])?;
    let spec = Spec { sides: [width, height, 1], count: width * height, element_size: 4, image: None };
    let pixels = Pixels { layout: Layout::Rgba, scalar: Scalar::U8, stride: 4, elements: 1 };
    let picture = Picture {
        memory: name.clone(),
        size,
        pixels,
        channels: pixels.layout.positions(),
        levels: Levels::Fixed([0.0, 255.0]),
        linear: false,
        flag: false,
    };
    let ops = vec![
        Op::Create { name: name.clone(), spec, contents: Contents::Pattern(pattern.clone()) },
        Op::Show(Show::Picture(picture)),
        Op::Free(name),
    ];
    let ran = client.run(Job { ops, ..Job::default() }, PROOF_TIME);
    // OpenCL lets go before GL's object is deleted.
    ran.and_then(|_| client.attach(shape, Vec::new()))?;
    slot.receive();
    if slot.object.read()? == pattern { Ok(()) } else { Err(LinkError::WrongPixels) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auto_shares_only_where_a_fault_cannot_end_the_window() {
        let passed_over = |platform: &str, gpu| {
            let device = Device { platform: platform.into(), gpu, ..Device::default() };
            Vec::from_iter(Kind::ALL.into_iter().filter(|&link| objection(link, &device).is_some()))
        };
        assert_eq!(passed_over("NVIDIA CUDA", true), []);
        assert_eq!(passed_over("Portable Computing Language", false), [Kind::Shared]);
        for platform in ["AMD Accelerated Parallel Processing", "Intel(R) OpenCL Graphics", "Apple", "rusticl", "New"] {
            assert_eq!(passed_over(platform, true), [Kind::Shared], "{platform}");
        }
    }
}
