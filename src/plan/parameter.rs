//! Values that the user moves, and the widget that each gets.

use super::{
    binder::{Binder, Thing},
    expr::{Expr, Variable},
    number::{Number, Scalar},
    preset::{numbers, word_number},
    types::Field,
    value::{Leaf, spread},
};
use crate::{
    diagnostics::Diagnostic,
    source::{Place, annotation::Word},
};

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub scalar: Scalar,
    pub lanes: usize,
    pub place: Place,
    /// Its value until the user moves it: a preset's, the `@default`, or a guess.
    pub start: Vec<Expr>,
    /// What `@default` says. Editing that wins over a moved value.
    pub default: Option<Vec<String>>,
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
    pub(super) fn new(name: String, field: &Field, place: Place) -> Self {
        Self {
            name,
            scalar: field.scalar,
            lanes: field.lanes,
            place,
            start: vec![0.into(); field.lanes],
            default: None,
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
    fn is_called(&self, stems: &[&str]) -> bool {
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
    fn guess(&self, count: Expr) -> Vec<Expr> {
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

impl Binder<'_> {
    pub(super) fn describe_parameters(&mut self) {
        let leaves = self.parameter_leaves().into_iter().zip(self.plan.parameters.clone());
        let describe = |((thing, leaf), mut parameter): ((&Thing, Leaf), Parameter)| {
            self.checked(self.describe(&mut parameter, thing, &leaf));
            parameter
        };
        self.plan.parameters = leaves.map(describe).collect();
    }

    fn describe(&self, parameter: &mut Parameter, thing: &Thing, leaf: &Leaf) -> Result<(), Diagnostic> {
        let notes = &leaf.notes;
        parameter.tooltip = notes.prose.clone();
        parameter.log = notes.has(Word::Log);
        parameter.group = match notes.get(Word::Group).or(thing.notes.get(Word::Group)) {
            Some(group) => group.arguments.join(" "),
            None if leaf.field.path.is_empty() => String::new(),
            None => thing.name.clone(),
        };
        if let Some(range) = notes.get(Word::Range) {
            let ends = self.constants(range, &range.arguments)?;
            if ends[0].real() >= ends[1].real() {
                return Err(range.error("LO must be less than HI"));
            }
            parameter.range = Some([ends[0].real(), ends[1].real()]);
        }
        if (3..=4).contains(&parameter.lanes)
            && parameter.range.is_none()
            && parameter.is_called(&["color", "colour", "tint"])
        {
            parameter.widget = Widget::Color;
        }
        for annotation in &notes.annotations {
            let (widget, lanes, what) = match annotation.word {
                Word::Color => (Widget::Color, 3..=4, "a vector of 3 or 4"),
                Word::Pan => (Widget::Pan, 2..=2, "a vector of 2"),
                Word::Zoom => (Widget::Zoom, 1..=1, "a scalar"),
                Word::Toggle => (Widget::Toggle, 1..=1, "a scalar"),
                Word::Button => (Widget::Button, 1..=1, "a scalar"),
                Word::Choice => (Widget::Choice(annotation.arguments.clone()), 1..=1, "a scalar"),
                _ => continue,
            };
            if !lanes.contains(&parameter.lanes) {
                return Err(annotation.error(format!("`{}` must be {what}", parameter.name)));
            }
            parameter.widget = widget;
        }

        let count = if self.plan.memories.is_empty() { 1.into() } else { Expr::Variable(Variable::Count(0)) };
        parameter.start = parameter.guess(count);
        parameter.guessed = matches!(parameter.widget, Widget::Slider | Widget::Color | Widget::Zoom);
        if let Some(default) = notes.get(Word::Default) {
            let lane = |text: &String| {
                let word = word_number(text, parameter.choices()).filter(|_| Number::parse(text).is_none());
                let expr =
                    word.map_or_else(|| self.expr(default, text, thing.pass), |number| Ok(Expr::Number(number)))?;
                expr.constant()
                    .map_or(Ok(()), |number| parameter.scalar.check(number))
                    .map_err(|why| default.error(why))?;
                Ok(expr)
            };
            let lanes = default.arguments.iter().map(lane).collect::<Result<_, Diagnostic>>()?;
            parameter.start = spread(lanes, parameter.lanes).map_err(|why| default.error(why))?;
            (parameter.default, parameter.guessed) = (Some(default.arguments.clone()), false);
        }
        if let Some(given) = self.given(&parameter.name) {
            let lanes = numbers(&given.value, parameter.choices()).and_then(|lanes| {
                lanes.iter().try_for_each(|&number| parameter.scalar.check(number))?;
                spread(lanes, parameter.lanes)
            });
            match lanes {
                Ok(lanes) => {
                    (parameter.start, parameter.guessed) = (lanes.into_iter().map(Expr::Number).collect(), false)
                }
                Err(why) => {
                    let declared = super::types::Type::numeric(parameter.scalar, parameter.lanes).name;
                    let hint = format!("`{}` is declared as {declared}.", parameter.name);
                    let error = given.error(&parameter.name, why).hint(hint);
                    let error = if given.place.is_none() { error.at(parameter.place.clone()) } else { error };
                    self.ignore_value(&parameter.name, error);
                }
            }
        }
        Ok(())
    }
}
