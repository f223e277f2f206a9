//! Runs a project frame by frame, with no window, waiting for each.

use super::worker::{LazyWorker, RunOptions};
use crate::{
    build::{cache, prepare::prepare, program::Program, project::Project, reader::Reader},
    diagnostics::fault::{Activity, Fault},
    engine::{
        Surface,
        report::{Reading, Report},
    },
    finding::{Code, Finding},
    media::{
        camera::Camera,
        movie::{Destination, Movie},
        raster,
    },
    plan::{
        DEFAULT_CANVAS,
        job::{Job, Op, Picture, Shape, Show},
        memory::Levels,
        reflection::Device,
        schedule::{self, Scheduler},
        scope::{Clock, Scope, Values},
        showing,
    },
    shared_memory::{self, Mapping},
    storage::Changes,
    worker::Client,
};
use image::{DynamicImage, Rgba32FImage, RgbaImage};
use std::{sync::Arc, time::Duration};

/// Why a batch could not go on.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The kernel, the preset or their data is at fault.
    #[error("{}", .0.iter().filter(|finding| finding.is_error()).map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
    Findings(Vec<Finding>),
    /// There is no OpenCL or no such device, or the output cannot be written.
    #[error("{0:#}")]
    Setup(#[from] anyhow::Error),
}

impl From<Finding> for Failure {
    fn from(finding: Finding) -> Self {
        Self::Findings(vec![finding])
    }
}

/// Which frames to run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timeline {
    pub frames: u64,
    pub fps: f64,
    pub start: f64,
}

impl Timeline {
    pub fn of(frames: u64) -> Self {
        Self { frames, fps: 60.0, start: 0.0 }
    }

    pub fn clocks(self) -> impl Iterator<Item = Clock> {
        (0..self.frames).map(move |frame| Clock {
            time: self.start + frame as f64 / self.fps,
            dt: 1.0 / self.fps,
            frame,
        })
    }
}

pub struct Batch {
    client: Client,
    pub device: Device,
    pub program: Program,
    /// What the build and the plan had to say. None of it is an error.
    pub warnings: Vec<Finding>,
    pub canvas: [usize; 2],
    pub camera: Camera,
    pub timeout: Duration,
    scheduler: Scheduler,
    clock: Clock,
    surface: Option<(Shape, Mapping)>,
}

static NO_VALUES: Values = Values::new();

impl Batch {
    /// Builds a project and loads its program. A binary that the driver refuses is built once more.
    pub fn open(project: &Project, run_options: &RunOptions) -> Result<Self, Failure> {
        let mut batch = Self::build(project, run_options)?;
        if let Err(refusal) = batch.load() {
            log::info!("{refusal}; it is built anew");
            cache::forget(batch.program.code.binary.key);
            batch = Self::build(project, run_options)?;
            batch.load()?;
        }
        Ok(batch)
    }

    fn load(&mut self) -> Result<(), Finding> {
        let ops = self.scheduler.load_program(&self.program.code);
        self.run(Job { ops, ..Job::default() }).map(drop)
    }

    fn build(project: &Project, run_options: &RunOptions) -> Result<Self, Failure> {
        let mut worker = LazyWorker::new(run_options.clone());
        let prepared = prepare(project, &mut Reader::default(), &mut worker, drop).map_err(anyhow::Error::from)?;
        let findings = [prepared.findings, prepared.unbound].concat();
        let Some(program) = prepared.program.filter(|_| !findings.iter().any(Finding::is_error)) else {
            return Err(Failure::Findings(findings));
        };
        let (client, device) = worker.take().map_err(anyhow::Error::from)?;
        let program = Arc::unwrap_or_clone(program);
        let canvas = program.plan.canvas.unwrap_or(DEFAULT_CANVAS);
        let (scheduler, clock, camera) = Default::default();
        Ok(Self {
            client,
            device,
            program,
            warnings: findings,
            canvas,
            camera,
            timeout: run_options.timeout,
            scheduler,
            clock,
            surface: None,
        })
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope::new(&self.program.plan, &self.device, &NO_VALUES, self.canvas).during(self.clock, Default::default())
    }

    /// Makes the next frame start from fresh memory.
    pub fn reset(&mut self) {
        self.scheduler.reset();
    }

    /// The ops of the frame at `clock`. They must be run. `checked` keeps the bounds checks, where there are any.
    pub fn frame(&mut self, clock: Clock, checked: bool) -> Result<schedule::Frame, Finding> {
        self.clock = clock;
        let scope =
            Scope::new(&self.program.plan, &self.device, &NO_VALUES, self.canvas).during(clock, Default::default());
        let code = if checked { &self.program.code } else { &self.program.code.unchecked() };
        self.scheduler.frame(&scope, code)
    }

    pub fn step(&mut self, clock: Clock) -> Result<(), Finding> {
        let ops = self.frame(clock, true)?.into_ops();
        self.run(Job { ops, ..Job::default() }).map(drop)
    }

    pub fn run(&self, job: Job) -> Result<Report, Finding> {
        let activities: Vec<Activity> = job.ops.iter().map(Activity::from).collect();
        self.client.run(job, self.timeout).map_err(|fault| {
            let activity = activities.get(self.client.worker().progress()).cloned().unwrap_or_default();
            self.program.explain(&fault, &activity, self.clock.frame)
        })
    }

    /// All the bytes of a memory.
    pub fn read(&self, memory: &str) -> Result<Vec<u8>, Finding> {
        let job = Job { ops: vec![Op::Read { memory: memory.into(), elements: 0..usize::MAX }], ..Job::default() };
        Ok(if let Some(Reading::Bytes(bytes)) = self.run(job)?.readings.pop() { bytes } else { Vec::new() })
    }

    /// What the canvas shows. A table's numbers come out as pixels.
    pub fn show(&self) -> Result<Show, Finding> {
        let scope = self.scope();
        if let Some(show) = showing::show(&scope)? {
            return Ok(show);
        }
        if let Some(display) = &self.program.plan.display
            && let Some(table) = showing::picture(&scope, display.memory)?
        {
            return Ok(Show::Picture(table));
        }
        Err(Finding::error(Code::Output, "the kernels write nothing that makes a picture")
            .at(self.program.loaded.source.place(0))
            .hint("Write to an image or a buffer of numbers, or save a buffer with --dump NAME=FILE.npy."))
    }

    /// The present picture.
    pub fn picture(&mut self) -> Result<RgbaImage, Finding> {
        let show = self.show()?;
        let shape = show.shape();
        let memory = match self.surface.take().filter(|(attached, _)| *attached == shape) {
            Some((_, memory)) => memory,
            None => {
                self.attach(shape).map_err(|fault| self.program.explain(&fault, &Activity::Other, self.clock.frame))?
            }
        };
        self.run(Job { ops: vec![Op::Show(show.clone())], ..Job::default() })?;
        let (_, bytes) = self.surface.insert((shape, memory));
        if let Show::Geometry(geometry) = &show {
            return Ok(raster::draw(geometry, bytes, &self.camera));
        }
        Ok(crate::media::picture(&show, bytes.to_vec()))
    }

    fn attach(&self, shape: Shape) -> Result<Mapping, Fault> {
        let (memory, handle) = shared_memory::create(shape.bytes())?;
        self.client.attach(shape, vec![Surface::Host(handle)]).map(|()| memory)
    }

    /// The present picture with its levels applied, and nothing clamped, rounded or encoded.
    fn precise_picture(&mut self) -> Result<Rgba32FImage, Finding> {
        let Show::Picture(Picture { memory, size, pixels, channels, levels: Levels::Fixed([black, white]), .. }) =
            self.show()?
        else {
            return Ok(DynamicImage::from(self.picture()?).into_rgba32f());
        };
        let mut picture = Rgba32FImage::new(size[0] as u32, size[1] as u32);
        for (to, from) in picture.pixels_mut().zip(self.read(&memory)?.chunks_exact(pixels.bytes())) {
            let level = |position: usize| {
                (pixels.scalar.read(&from[position * pixels.scalar.size()..]).real() as f32 - black) / (white - black)
            };
            to.0 = std::array::from_fn(|channel| channels[channel].map_or(if channel == 3 { 1.0 } else { 0.0 }, level));
        }
        Ok(picture)
    }

    /// Changes that spare the files that this batch has read.
    pub fn changes(&self) -> Changes {
        Changes::sparing(self.program.inputs())
    }

    /// Runs `timeline`, and adds its pictures to `changes`, which the caller commits. `progress` is
    /// called after each frame, and stops the run by returning false.
    pub fn record(
        &mut self,
        timeline: Timeline,
        to: Option<&Destination>,
        changes: Changes,
        mut progress: impl FnMut() -> bool,
    ) -> Result<Changes, Failure> {
        let mut step = |batch: &mut Self, clock| {
            batch.step(clock)?;
            if progress() { Ok(()) } else { Err(Failure::from(anyhow::anyhow!("the recording was cancelled"))) }
        };
        let Some(to) = to else {
            timeline.clocks().try_for_each(|clock| step(self, clock))?;
            return Ok(changes);
        };
        let mut movie = Movie::start(to.clone(), timeline.frames, timeline.fps, changes)?;
        for clock in timeline.clocks() {
            step(self, clock)?;
            if to.takes_all() || clock.frame + 1 == timeline.frames {
                let picture = if to.is_precise() { self.precise_picture()?.into() } else { self.picture()?.into() };
                if !movie.push(picture) {
                    break;
                }
            }
        }
        Ok(movie.finish()?)
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.client.close();
    }
}
