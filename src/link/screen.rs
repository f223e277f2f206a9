//! Keeps a session supplied with surfaces, and holds the picture that is showing.

use super::{
    connector::Connection,
    copy::Copy,
    error::LinkError,
    gl::{Gl, Name, Object},
    kind::Kind,
    painter::{Painter, Picture},
    slot::{Link, Slot},
};
use crate::{
    media::camera::Camera,
    plan::job::{Shape, Show},
    session::{Delivery, Live},
    trace::Call,
};
use image::RgbaImage;
use std::rc::Rc;

pub struct Screen {
    gl: Gl,
    painter: Painter,
    link: Box<dyn Link>,
    /// The calls that set the link up.
    pub setup: Vec<Call>,
    slots: Vec<Rc<Slot>>,
    /// The last picture outlives its link, its size and its worker.
    shown: Option<(Rc<Slot>, Show)>,
    /// Vertices as last drawn, and the camera that saw them.
    drawn: Option<(Object, Option<Camera>)>,
}

impl Screen {
    pub fn new(gl: &Gl) -> Result<Self, LinkError> {
        Ok(Self {
            gl: gl.clone(),
            painter: Painter::new(&gl.context)?,
            link: Box::new(Copy),
            setup: Vec::new(),
            slots: Vec::new(),
            shown: None,
            drawn: None,
        })
    }

    pub fn gl(&self) -> &Gl {
        &self.gl
    }

    pub fn link(&self) -> Kind {
        self.link.kind()
    }

    /// Moves the session's frames to a new link.
    pub fn connect(&mut self, live: &Live, Connection { link, worker, device, calls }: Connection) {
        live.lock().host(worker, device);
        (self.link, self.setup, self.slots) = (link, calls, Vec::new());
    }

    /// Takes the session's finished frame, if it has one, and lets the next one start.
    pub fn update(&mut self, live: &Live) -> Option<Delivery> {
        // Taking a frame hands the other slot to OpenCL, so GL must be done with that.
        let finished = live.lock().has_frame();
        if finished && self.link() != Kind::Copy {
            self.gl.finish();
        }
        let mut session = live.lock();
        let delivery = finished.then(|| session.take_frame()).flatten();
        if let Some(Delivery { slot, show, .. }) = &delivery {
            self.shown = self.slots.get(*slot).cloned().zip(show.clone());
        }
        if self.link() == Kind::Shared && !session.is_local() {
            (self.link, self.setup) = (Box::new(Copy), Vec::new());
        }
        if let Some(shape) = session.wanted_shape() {
            match (0..2).map(|_| self.link.allocate(&self.gl, shape)).collect::<Result<(Vec<_>, Vec<_>), _>>() {
                Ok((slots, surfaces)) => {
                    session.provide(shape, surfaces);
                    self.slots = slots.into_iter().map(Rc::new).collect();
                }
                Err(why) => session.halt(format!("the canvas cannot be made: {why}")),
            }
        }
        session.advance();
        drop(session);
        // The next frame is already running while this one is uploaded.
        if let Some((slot, _)) = self.shown.as_ref().filter(|_| delivery.is_some()) {
            slot.receive();
            self.drawn.iter_mut().for_each(|(_, camera)| *camera = None);
        }
        delivery
    }

    /// The texture that holds the picture. Vertices are drawn into one first.
    fn texture(&mut self, camera: Camera) -> Option<&Object> {
        let (slot, show) = self.shown.as_ref()?;
        let (Show::Geometry(geometry), Name::Buffer(buffer)) = (show, slot.object.name) else {
            return Some(&slot.object);
        };
        let shape = Shape::Texture(geometry.size);
        let kept = self.drawn.take().filter(|(target, _)| target.shape == shape);
        let (target, seen_by) =
            self.drawn.insert(kept.or_else(|| Some((Object::with_storage(&self.gl, shape).ok()?, None)))?);
        if seen_by.replace(camera) != Some(camera) {
            target.as_target(|_| self.painter.draw_vertices(&self.gl.context, geometry, buffer, &camera)).ok()?;
        }
        Some(target)
    }

    /// What paints the picture.
    pub fn picture(&mut self, camera: Camera) -> Option<Picture> {
        let (painter, alpha) = (self.painter, self.shown.as_ref()?.1.has_alpha());
        painter.picture(self.texture(camera)?, alpha)
    }

    /// The picture's pixels, as GL has them.
    pub fn read(&mut self, camera: Camera) -> Option<RgbaImage> {
        let bytes = self.texture(camera)?.read().ok()?;
        Some(crate::media::picture(&self.shown.as_ref()?.1, bytes))
    }
}
