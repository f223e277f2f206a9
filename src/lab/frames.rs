//! The time of a frame: through each link as the window runs it, and through hand-written loops.

use super::{in_own_process, spelling};
use crate::{
    build::project::Project,
    engine::bare::Bare,
    link::{
        Gl, Kind, LinkError, Screen, context,
        gl::Object,
        painter::{Painter, Picture, Sampling},
    },
    paths,
    plan::job::Shape,
    session::{
        Session,
        core::{
            command::{Command, Viewport},
            profile::median,
        },
    },
    worker::Launch,
};
use clap::ValueEnum;
use std::{
    sync::mpsc,
    time::{Duration, Instant},
};

/// A trivial kernel, so that the way to the screen is what counts.
const KERNEL: &str = "kernel void fill(write_only image2d_t out, int frame)
{
    int2 p = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, p, (float4)((p.x + frame & 255) / 255.0f, (p.y & 255) / 255.0f, 0.5f, 1.0f));
}";
/// The range and the number of the small dispatches.
const SMALL: ([usize; 2], usize) = ([16, 16], 200);
const WARM_UP: usize = 5;
const DURATION: Duration = Duration::from_millis(1200);

/// A way to make a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Way {
    External,
    Shared,
    Copy,
    /// glFinish, acquire, dispatch, release, clFinish, draw.
    BareShared,
    /// Dispatch, read back, upload, draw.
    BareCopy,
    /// Many small dispatches over the copy link, and the same as bare enqueues.
    Small,
    BareSmall,
}

impl From<Kind> for Way {
    fn from(link: Kind) -> Self {
        [Self::External, Self::Shared, Self::Copy][link as usize]
    }
}

impl Way {
    /// The median milliseconds of a frame, measured in a throw-away process.
    pub fn measure(self, size: [usize; 2], device: Option<&str>) -> Result<f64, LinkError> {
        in_own_process(&["measure", &spelling(&self), &size[0].to_string(), &size[1].to_string()], device)
    }

    /// The same, in this process.
    pub fn time(self, gl: &Gl, size: [usize; 2], device: Option<&str>) -> Result<f64, LinkError> {
        let (size, dispatches) = if matches!(self, Self::Small | Self::BareSmall) { SMALL } else { (size, 1) };
        let window = Object::with_storage(gl, Shape::Texture(size))?;
        let draw = |picture: Picture| {
            window.as_target(|_| picture.paint(&gl.context, [0.0, 0.0, 1.0, 1.0], Sampling::OneToOne))
        };
        match self {
            Self::External => through_link(gl, Kind::External, size, dispatches, device, draw),
            Self::Shared => through_link(gl, Kind::Shared, size, dispatches, device, draw),
            Self::Copy | Self::Small => through_link(gl, Kind::Copy, size, dispatches, device, draw),
            Self::BareShared | Self::BareCopy | Self::BareSmall => {
                by_hand(gl, self == Self::BareShared, size, dispatches, device, draw)
            }
        }
    }
}

/// The median milliseconds of `frame`.
fn repeat(mut frame: impl FnMut() -> Result<(), LinkError>) -> Result<f64, LinkError> {
    (0..WARM_UP).try_for_each(|_| frame())?;
    let (started, mut times) = (Instant::now(), Vec::new());
    while times.len() < WARM_UP || started.elapsed() < DURATION {
        let start = Instant::now();
        frame()?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    Ok(median(times))
}

fn through_link(
    gl: &Gl,
    link: Kind,
    size: [usize; 2],
    dispatches: usize,
    device: Option<&str>,
    draw: impl Fn(Picture) -> Result<(), LinkError>,
) -> Result<f64, LinkError> {
    let connection = super::connect(gl, link, device)?;
    let mut project = Project::at(paths::built_in("frames.cl"));
    project.files.set_buffer(project.target.clone(), Some(format!("// @repeat {dispatches}\n{KERNEL}").into()));
    project.settings.size = Some(size);
    let (wake, woken) = mpsc::channel();
    let mut screen = Screen::new(gl)?;
    let session = Session::start(Launch::on(device.map(Into::into)), move || _ = wake.send(()));
    session.connect(&mut screen, connection);
    session.send(Command::Open { project: project.into(), moved_values: Default::default() });
    session.send(Command::SetViewport(Viewport { room: Some(size), ..Viewport::default() }.into()));
    let mut is_next_frame_a_draft = || loop {
        if let Some(frame) = session.present_on(&mut screen) {
            screen.picture(Default::default()).into_iter().try_for_each(&draw)?;
            gl.finish();
            return Ok(frame.is_draft);
        }
        if let Some(problem) = session.snapshot().findings.first() {
            return Err(LinkError::Unsupported(problem.message.clone()));
        }
        _ = woken.recv_timeout(Duration::from_millis(100));
    };
    while is_next_frame_a_draft()? || !session.snapshot().is_settled {}
    session.send(Command::Uncap);
    let time = repeat(|| is_next_frame_a_draft().map(drop));
    session.run_on(None);
    time
}

fn by_hand(
    gl: &Gl,
    shares: bool,
    size: [usize; 2],
    dispatches: usize,
    device: Option<&str>,
    draw: impl Fn(Picture) -> Result<(), LinkError>,
) -> Result<f64, LinkError> {
    let texture = Object::with_storage(gl, Shape::Texture(size))?;
    let picture = Painter::new(&gl.context)?.picture(&texture, false).ok_or(LinkError::Gl("no texture".into()))?;
    let properties = if shares { context::properties()? } else { Vec::new() };
    let mut host = Bare::open(device, &properties)?;
    host.build(KERNEL, "fill")?;
    host.image(size, shares.then(|| texture.number()))?;
    let mut pixels = vec![0; texture.shape.bytes()];
    let mut frame = 0;
    repeat(|| {
        frame += 1;
        if shares {
            host.acquire()?;
            host.dispatch(size, frame, dispatches)?;
            host.release()?;
            host.finish()?;
        } else {
            host.dispatch(size, frame, dispatches)?;
            host.read(&mut pixels)?;
            texture.upload(&pixels);
        }
        draw(picture)?;
        gl.finish();
        Ok(())
    })
}
