//! Makes surfaces for the engine, and holds the picture that is showing.

use super::{
    copy::Copy,
    error::LinkError,
    gl::{Gl, Name, Object},
    kind::Kind,
    painter::{Painter, Picture},
    slot::{Link, Slot},
};
use crate::{
    engine::Surface,
    media::camera::Camera,
    plan::job::{Shape, Show},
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

    /// `setup` has the calls that have set it up.
    pub fn use_link(&mut self, link: Box<dyn Link>, setup: Vec<Call>) {
        self.slots.clear();
        self.link = link;
        self.setup = setup;
    }

    /// Only an engine in this process can share, so one that has left it gets the copy link.
    pub fn follow_engine(&mut self, is_local: bool) {
        if self.link() == Kind::Shared && !is_local {
            self.link = Box::new(Copy);
            self.setup.clear();
        }
    }

    /// Two surfaces: GL's sides of them, and the engine's.
    pub fn allocate(&self, shape: Shape) -> Result<(Vec<Slot>, Vec<Surface>), LinkError> {
        (0..2).map(|_| self.link.allocate(&self.gl, shape)).collect()
    }

    /// The engine must have let go of those before.
    pub fn use_slots(&mut self, slots: Vec<Slot>) {
        self.slots = slots.into_iter().map(Rc::new).collect();
    }

    /// Waits until GL is done with the slot that is showing, where OpenCL writes to the same memory.
    pub fn finish_reading(&self) {
        if self.link() != Kind::Copy {
            self.gl.finish();
        }
    }

    /// Shows what the engine has put into a slot.
    pub fn show(&mut self, slot: usize, show: Option<Show>) {
        self.shown = self.slots.get(slot).cloned().zip(show);
        if let Some((slot, _)) = &self.shown {
            slot.receive();
        }
        if let Some((_, camera)) = &mut self.drawn {
            *camera = None;
        }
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
