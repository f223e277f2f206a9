//! The attached surfaces, and when each of them is OpenCL's.

use super::{
    api::missing,
    context::Context,
    surface::{Slot, Surface},
};
use crate::{diagnostics::fault::Fault, plan::job::Shape};

/// Set to 1, it treats NVIDIA's driver like the others.
const GL_THREAD_SWITCH: &str = "KERNELPAD_ACQUIRE_ON_GL_THREAD";

#[derive(Default)]
pub struct Slots {
    all: Vec<Slot>,
    shape: Option<Shape>,
    tenure: Tenure,
}

/// For how long OpenCL has a surface.
#[derive(Clone, Copy, Default, PartialEq)]
enum Tenure {
    /// As in any interop loop, from a job's first op to its last.
    #[default]
    OneJob,
    /// Always, but for the one that GL shows. Intel's driver flushes GL inside the acquire, so surfaces change hands
    /// only in `attach` and `present`, which run on the thread where GL is current.
    UnlessShown(Option<usize>),
}

impl Slots {
    /// Lets go of the present surfaces, and takes these.
    pub fn attach(&mut self, context: &Context, shape: Shape, surfaces: Vec<Surface>) -> Result<(), Fault> {
        self.let_go(context)?;
        let are_gl_objects = surfaces.iter().any(|surface| matches!(surface, Surface::Gl(_)));
        let opened = surfaces.into_iter().map(|surface| Slot::open(context, shape, surface));
        self.all = opened.collect::<Result<_, _>>()?;
        self.shape = Some(shape);
        let is_forced = std::env::var_os(GL_THREAD_SWITCH).is_some_and(|value| value == "1");
        if are_gl_objects && (is_forced || !context.device.is_nvidia()) {
            self.tenure = Tenure::UnlessShown(None);
            self.all.iter().try_for_each(|slot| slot.acquire(context))?;
            context.finish()?;
        }
        Ok(())
    }

    pub fn let_go(&mut self, context: &Context) -> Result<(), Fault> {
        let Self { all, tenure, .. } = std::mem::take(self);
        let Tenure::UnlessShown(shown) = tenure else { return Ok(()) };
        let mut held = all.iter().enumerate().filter(|(index, _)| shown != Some(*index));
        held.try_for_each(|(_, slot)| slot.release(context))?;
        context.finish()
    }

    /// Hands a surface to GL, and takes back the one that GL had. GL must have finished with that.
    pub fn present(&mut self, context: &Context, index: usize) -> Result<(), Fault> {
        let Tenure::UnlessShown(shown) = self.tenure else { return Ok(()) };
        if shown == Some(index) {
            return Ok(());
        }
        self.get(index)?.release(context)?;
        self.tenure = Tenure::UnlessShown(Some(index));
        if let Some(shown) = shown {
            self.get(shown)?.acquire(context)?;
        }
        context.finish()
    }

    /// Before the first op of a job that writes to a surface.
    pub fn begin_job(&self, context: &Context, index: usize) -> Result<(), Fault> {
        match self.tenure {
            Tenure::OneJob => self.get(index)?.acquire(context),
            Tenure::UnlessShown(shown) if shown == Some(index) => Err(missing("free surface")),
            Tenure::UnlessShown(_) => Ok(()),
        }
    }

    /// After its last op.
    pub fn end_job(&self, context: &Context, index: usize) -> Result<(), Fault> {
        if self.tenure == Tenure::OneJob { self.get(index)?.release(context) } else { Ok(()) }
    }

    /// The surface for a picture of `shape`.
    pub fn fitting(&mut self, index: usize, shape: Shape) -> Result<&mut Slot, Fault> {
        self.all.get_mut(index).filter(|_| self.shape == Some(shape)).ok_or_else(|| missing("surface"))
    }

    fn get(&self, index: usize) -> Result<&Slot, Fault> {
        self.all.get(index).ok_or_else(|| missing("surface"))
    }
}
