//! Gives each parameter its widget, its range and its start.

use super::{Binder, SharedArgument, value::Leaf};
use crate::{
    finding::Finding,
    plan::{
        expr::{Expr, Variable},
        number::Number,
        parameter::{Parameter, Widget},
        preset::{numbers, word_number},
        types::{Type, fill_lanes},
    },
    source::annotation::Word,
};

impl Binder<'_> {
    pub(super) fn describe_parameters(&mut self) {
        let leaves = self.parameter_leaves().into_iter().zip(self.plan.parameters.clone());
        let describe = |((shared, leaf), mut parameter): ((&SharedArgument, Leaf), Parameter)| {
            self.checked(self.describe(&mut parameter, shared, &leaf));
            parameter
        };
        self.plan.parameters = leaves.map(describe).collect();
    }

    fn describe(&self, parameter: &mut Parameter, shared: &SharedArgument, leaf: &Leaf) -> Result<(), Finding> {
        let notes = &leaf.notes;
        parameter.tooltip = notes.prose.clone();
        parameter.log = notes.has(Word::Log);
        parameter.group = match notes.get(Word::Group).or(shared.notes.get(Word::Group)) {
            Some(group) => group.arguments.join(" "),
            None if leaf.field.path.is_empty() => String::new(),
            None => shared.name.clone(),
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
                    word.map_or_else(|| self.expr(default, text, shared.pass), |number| Ok(Expr::Number(number)))?;
                expr.constant()
                    .map_or(Ok(()), |number| parameter.scalar.check(number))
                    .map_err(|why| default.error(why))?;
                Ok(expr)
            };
            let lanes = default.arguments.iter().map(lane).collect::<Result<_, Finding>>()?;
            parameter.start = fill_lanes(lanes, parameter.lanes).map_err(|why| default.error(why))?;
            (parameter.default, parameter.guessed) = (Some(default.arguments.clone()), false);
        }
        if let Some(given) = self.given(&parameter.name) {
            let lanes = numbers(&given.value, parameter.choices()).and_then(|lanes| {
                lanes.iter().try_for_each(|&number| parameter.scalar.check(number))?;
                fill_lanes(lanes, parameter.lanes)
            });
            match lanes {
                Ok(lanes) => {
                    let default =
                        std::mem::replace(&mut parameter.start, lanes.into_iter().map(Expr::Number).collect());
                    parameter.overruled_default = parameter.default.is_some().then_some(default);
                    parameter.guessed = false;
                }
                Err(why) => {
                    let declared = Type::numeric(parameter.scalar, parameter.lanes).name;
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
