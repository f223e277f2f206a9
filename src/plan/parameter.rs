//! Values that the user moves, and the widget that each gets.

use super::{
    expr::{Expr, Variable},
    number::{Number, Scalar},
    types::Field,
};
use crate::finding::Span;

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub scalar: Scalar,
    pub lanes: usize,
    pub place: Span,
    /// Its value until the user moves it: a preset's, the `@default`, or a guess.
    pub start: Vec<Expr>,
    /// What `@default` says. Editing that wins over a moved value.
    pub default: Option<Vec<String>>,
    /// The same as expressions, where a preset or the command line has given another start.
    pub overruled_default: Option<Vec<Expr>>,
    pub guessed: bool,
    pub range: Option<[f64; 2]>,
    pub log: bool,
    pub widget: Widget,
    pub group: String,
    pub tooltip: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Widget {
    Slider,
    Color,
    Toggle,
    Choice(Vec<String>),
    Button,
    Pan,
    Zoom,
}

impl Parameter {
    pub(super) fn new(name: String, field: &Field, place: Span) -> Self {
        Self {
            name,
            scalar: field.scalar,
            lanes: field.lanes,
            place,
            start: vec![0.into(); field.lanes],
            default: None,
            overruled_default: None,
            guessed: false,
            range: None,
            log: false,
            widget: Widget::Slider,
            group: String::new(),
            tooltip: String::new(),
        }
    }

    /// The value of a colour's channel at full brightness.
    pub fn white(&self) -> f64 {
        if self.scalar.is_float() { 1.0 } else { 255.0 }
    }

    pub(super) fn choices(&self) -> &[String] {
        if let Widget::Choice(choices) = &self.widget { choices } else { &[] }
    }

    /// Whether a word of its name, as `max` and `iter` are in `maxIter`, begins with one of `stems`.
    pub(super) fn is_called(&self, stems: &[&str]) -> bool {
        let own = self.name.rsplit('.').next().unwrap_or(&self.name);
        let mut words = String::new();
        for (before, c) in std::iter::once(' ').chain(own.chars()).zip(own.chars()) {
            if c.is_uppercase() && before.is_lowercase() {
                words.push('_');
            }
            words.push(c.to_ascii_lowercase());
        }
        // Short stems must be the whole word: `n` is a count, and `noise` is not.
        words.split('_').any(|word| stems.iter().any(|stem| word == *stem || stem.len() > 3 && word.starts_with(stem)))
    }

    /// A useful start from the name and type. `count` is the size of the first memory.
    pub(super) fn guess(&self, count: Expr) -> Vec<Expr> {
        let float = self.scalar.is_float();
        let called = |stems| self.is_called(stems);
        let plain = match &self.widget {
            Widget::Color => Expr::real(self.white()),
            Widget::Toggle | Widget::Choice(_) | Widget::Button | Widget::Pan => 0.into(),
            Widget::Zoom => 3.into(),
            Widget::Slider if !float && called(&["iter", "maxiter", "steps", "limit"]) => 100.into(),
            Widget::Slider if !float && called(&["filter", "kernel", "mask", "radius", "window"]) => 3.into(),
            Widget::Slider if !float && called(&["pitch", "stride", "width"]) => Expr::Variable(Variable::Canvas(0)),
            Widget::Slider if !float && called(&["height"]) => Expr::Variable(Variable::Canvas(1)),
            Widget::Slider
                if !float
                    && called(&["n", "count", "size", "len", "length", "num", "total"])
                    && self.scalar.size() >= 4 =>
            {
                count
            }
            Widget::Slider
                if float && called(&["min", "xmin", "ymin", "minx", "miny", "left", "bottom", "x0", "y0"]) =>
            {
                Expr::real(-2.0)
            }
            Widget::Slider if float && called(&["max", "xmax", "ymax", "maxx", "maxy", "right", "top", "x1", "y1"]) => {
                Expr::real(2.0)
            }
            Widget::Slider if float && called(&["c"]) && self.lanes == 2 => {
                return vec![Expr::real(-0.8), Expr::real(0.156)];
            }
            Widget::Slider
                if called(&["offset", "center", "centre", "origin", "angle", "pan", "mode", "shift", "phase"])
                    || ["x", "y", "cx", "cy"].contains(&&*self.name) =>
            {
                0.into()
            }
            Widget::Slider if float && called(&["eps", "epsilon", "step", "delta", "dx", "dy", "unit"]) => {
                Expr::real(0.004)
            }
            Widget::Slider if float && called(&["threshold", "alpha", "mix", "amount", "blend"]) => Expr::real(0.5),
            Widget::Slider if called(&["threshold"]) => 127.into(),
            Widget::Slider => 1.into(),
        };
        let (Some([least, most]), Widget::Slider) = (self.range, &self.widget) else { return vec![plain; self.lanes] };
        let inside = plain.constant().is_some_and(|guess| least < guess.real() && guess.real() < most);
        let middle = if self.log { (least * most).sqrt() } else { f64::midpoint(least, most) };
        vec![if inside { plain } else { Expr::Number(self.scalar.convert(Number::Real(middle))) }; self.lanes]
    }
}
