//! A plan's expressions, evaluated for one frame: values, sizes and ranges.

mod range;

use super::{
    Plan,
    display::Style,
    expr::{Expr, Variable},
    job::Spec,
    memory::{Extent, Size},
    number::Number,
    pass::{Located, Value},
    reflection::Device,
};
use crate::finding::{Code, Finding, Span};
use serde::{Deserialize, Serialize};
use std::{cell::Cell, collections::BTreeMap};

/// Sizes may depend on each other through this many steps.
const MAX_DEPTH: usize = 24;

/// The parameters that the user has moved, by name.
pub type Values = BTreeMap<String, Vec<Number>>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    pub time: f64,
    pub dt: f64,
    pub frame: u64,
}

/// The mouse and the keyboard, in canvas pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Controls {
    pub mouse: [f32; 4],
    pub mouse_delta: [f32; 2],
    pub keys: [u8; 256],
}

impl Default for Controls {
    fn default() -> Self {
        Self { mouse: [0.0; 4], mouse_delta: [0.0; 2], keys: [0; 256] }
    }
}

#[derive(Clone)]
pub struct Scope<'a> {
    pub plan: &'a Plan,
    pub device: &'a Device,
    pub values: &'a Values,
    pub canvas: [usize; 2],
    pub clock: Clock,
    pub controls: Controls,
    /// The names of the `@button`s that are 1.
    pub pressed: &'a [String],
    pub pass_index: usize,
    depth: Cell<usize>,
}

impl<'a> Scope<'a> {
    pub fn new(plan: &'a Plan, device: &'a Device, values: &'a Values, canvas: [usize; 2]) -> Self {
        Self {
            plan,
            device,
            values,
            canvas,
            clock: Clock::default(),
            controls: Controls::default(),
            pressed: &[],
            pass_index: 0,
            depth: Cell::new(0),
        }
    }

    /// The same frame at another `pass_index`.
    pub fn at_pass(&self, pass_index: usize) -> Self {
        Self { pass_index, ..self.clone() }
    }

    pub fn during(self, clock: Clock, controls: Controls) -> Self {
        Self { clock, controls, ..self }
    }

    pub fn pressing(self, pressed: &'a [String]) -> Self {
        Self { pressed, ..self }
    }

    pub fn evaluate(&self, expr: &Expr) -> Result<Number, Finding> {
        expr.evaluate(&|variable| self.variable(variable))
    }

    fn variable(&self, variable: Variable) -> Result<Number, Finding> {
        Ok(match variable {
            Variable::Time => Number::Real(self.clock.time),
            Variable::Dt => Number::Real(self.clock.dt),
            Variable::Frame => Number::Whole(self.clock.frame.into()),
            Variable::PassIndex => self.pass_index.into(),
            Variable::Mouse(lane) => Number::Real(self.controls.mouse[lane].into()),
            Variable::MouseDelta(lane) => Number::Real(self.controls.mouse_delta[lane].into()),
            Variable::Canvas(axis) => self.canvas[axis].into(),
            Variable::Local { pass, axis } => {
                self.nested(&self.plan.passes[pass].place, || self.group(pass))?[axis].into()
            }
            Variable::Parameter { index, lane } => self.lane(index, lane)?,
            Variable::Count(memory) => self.plan.memories[memory].count(self.extent(memory)?).into(),
            Variable::Side { memory, axis } => self.extent(memory)?.sides[axis].into(),
        })
    }

    fn nested<T>(&self, place: &Span, evaluate: impl FnOnce() -> Result<T, Finding>) -> Result<T, Finding> {
        if self.depth.get() > MAX_DEPTH {
            let hint = "Give one of the sizes or values that refer to each other as a number.";
            return Err(Finding::error(Code::Annotation, "this depends on itself").at(place.clone()).hint(hint));
        }
        self.depth.set(self.depth.get() + 1);
        let result = evaluate();
        self.depth.set(self.depth.get() - 1);
        result
    }

    fn lane(&self, index: usize, lane: usize) -> Result<Number, Finding> {
        let parameter = &self.plan.parameters[index];
        let number = match self.values.get(&parameter.name).filter(|moved| moved.len() == parameter.lanes) {
            _ if self.pressed.contains(&parameter.name) => 1.into(),
            Some(moved) => moved[lane],
            None => self.nested(&parameter.place, || self.evaluate(&parameter.start[lane]))?,
        };
        Ok(if parameter.scalar.is_float() { Number::Real(number.real()) } else { parameter.scalar.convert(number) })
    }

    /// The present value of a parameter.
    pub fn parameter(&self, index: usize) -> Result<Vec<Number>, Finding> {
        (0..self.plan.parameters[index].lanes).map(|lane| self.lane(index, lane)).collect()
    }

    /// A value as the device takes it.
    pub fn bytes(&self, value: &Value) -> Result<Vec<u8>, Finding> {
        let mut bytes = vec![0; value.ty.size];
        for ((scalar, offset), expr) in value.ty.numbers().zip(&value.numbers) {
            scalar.write(self.evaluate(expr)?, &mut bytes[offset..]);
        }
        Ok(bytes)
    }

    /// Up to three expressions, rounded down, with 1 for the missing ones.
    fn sides(&self, exprs: &[Expr], place: &Span, what: &str, least: usize) -> Result<[usize; 3], Finding> {
        let mut sides = [1; 3];
        for (side, expr) in sides.iter_mut().zip(exprs) {
            // The nudge keeps 0.1 * 30 from rounding down to 2.
            let real = self.nested(place, || self.evaluate(expr))?.real() + 1e-9;
            if !(real >= least as f64 && real < 2f64.powi(48)) {
                let message =
                    format!("{what} comes to {}, and must be at least {least} and finite", (real * 1e3).round() / 1e3);
                return Err(Finding::error(Code::Annotation, message)
                    .at(place.clone())
                    .hint("max(1, …) keeps an expression in bounds."));
            }
            *side = real as usize;
        }
        Ok(sides)
    }

    pub(super) fn located(&self, located: &Located, what: &str, least: usize) -> Result<[usize; 3], Finding> {
        self.sides(&located.exprs, &located.place, what, least)
    }

    pub fn extent(&self, index: usize) -> Result<Extent, Finding> {
        let memory = &self.plan.memories[index];
        let [width, height] = self.canvas;
        let canvas = Extent { sides: [width, height, 1], pixels: true };
        let extent = match &memory.size {
            Size::Canvas => canvas,
            Size::Fixed(extent) => *extent,
            Size::Given(exprs) => {
                let extent = Extent { sides: self.sides(exprs, &memory.place, "@size", 1)?, pixels: exprs.len() > 1 };
                let of_canvas =
                    exprs[0].mentions(&|variable| matches!(variable, Variable::Canvas(_))) || !memory.layout_guessed;
                if !extent.pixels && of_canvas && extent.items() == memory.count(canvas) && memory.image.is_none() {
                    canvas
                } else {
                    extent
                }
            }
        };
        Ok(match (memory.image.map(|image| image.rank), extent.sides) {
            (Some(1), [width, ..]) => Extent { sides: [width, 1, 1], pixels: true },
            (Some(2), [width, height, _]) => Extent { sides: [width, height, 1], pixels: true },
            (Some(_), _) if matches!(memory.size, Size::Canvas) => Extent { sides: [64; 3], pixels: true },
            _ => extent,
        })
    }

    /// What the device must allocate for a memory, if it can.
    pub fn spec(&self, index: usize) -> Result<Spec, Finding> {
        let (memory, device) = (&self.plan.memories[index], self.device);
        let extent = self.extent(index)?;
        let spec = Spec {
            sides: extent.sides,
            count: memory.count(extent),
            element_size: memory.element.size,
            image: memory.image,
        };
        let limit = if memory.constant { device.max_constant } else { device.max_allocation };
        let [width, height, _] = extent.sides;
        let problem = if memory.image.is_some() && !device.images {
            format!("`{}` is an image, and {} has none", memory.name, device.name)
        } else if memory.image.is_some() && (width > device.max_image[0] || height > device.max_image[1]) {
            let [most_x, most_y] = device.max_image;
            format!("`{}` is {width}x{height}, and this device's images are at most {most_x}x{most_y}", memory.name)
        } else if spec.bytes() as u64 > limit {
            let kind = if memory.constant { "constant buffer" } else { "allocation" };
            format!(
                "`{}` needs {}, and this device's largest {kind} is {}",
                memory.name,
                bytes(spec.bytes() as u64),
                bytes(limit)
            )
        } else {
            return Ok(spec);
        };
        Err(Finding::error(Code::MemorySize, problem)
            .at(memory.place.clone())
            .hint("Lower its @size or the canvas size, or use a global buffer of a smaller type."))
    }

    /// The width and height that a memory has as a picture. A line of elements wraps into rows.
    pub fn picture_size(&self, index: usize) -> Result<[usize; 2], Finding> {
        let (memory, extent) = (&self.plan.memories[index], self.extent(index)?);
        let count = (extent.items() / memory.pixels.map_or(1, |pixels| pixels.elements)).max(1);
        let size = match extent.sides {
            [width, height, _] if extent.pixels => [width, height],
            _ if count == self.canvas[0] * self.canvas[1] => self.canvas,
            _ if count <= 256 && !count.isqrt().pow(2).eq(&count) => [count, 1],
            _ => [count.isqrt(), count.div_ceil(count.isqrt())],
        };
        super::preset::check_size(size).map_err(|why| {
            Finding::error(Code::Output, format!("`{}` cannot be shown: {why}", memory.name)).at(memory.place.clone())
        })
    }

    /// Whether the shown memory is shown as numbers.
    pub fn shows_table(&self) -> bool {
        self.plan.display.as_ref().is_some_and(|display| match display.style {
            Style::Geometry(_) => false,
            _ if self.plan.memories[display.memory].pixels.is_none() => true,
            Style::Natural => self.extent(display.memory).is_ok_and(|extent| !extent.pixels),
            ref style => *style == Style::Table,
        })
    }
}

/// A byte count as people read it.
pub fn bytes(count: u64) -> String {
    indicatif::BinaryBytes(count).to_string()
}
