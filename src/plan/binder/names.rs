//! Reads the expressions in annotations, and finds what each name in them stands for.

use super::Binder;
use crate::{
    finding::{Finding, Span},
    plan::{
        built_ins::built_in,
        expr::{Expr, Variable},
        number::Number,
        types::lane_name,
    },
    source::{
        annotation::{Annotation, Word},
        text::closest,
    },
};

/// How many names one expression may go through.
const MAX_LOOKUPS: usize = 200;

impl Binder<'_> {
    /// Parses one of an annotation's arguments. `local_x` and `local_y` are those of `pass`.
    pub(super) fn expr(&self, annotation: &Annotation, text: &str, pass: usize) -> Result<Expr, Finding> {
        self.lookups.set(0);
        self.parse(&annotation.place, text, pass).map_err(|why| annotation.error(why))
    }

    fn parse(&self, place: &Span, text: &str, pass: usize) -> Result<Expr, String> {
        Expr::parse(&self.with_bound_macros(place, text)?, &|name| self.resolve(name, place, pass))
    }

    pub(super) fn exprs(&self, annotation: &Annotation, pass: usize) -> Result<Vec<Expr>, Finding> {
        annotation.arguments.iter().map(|text| self.expr(annotation, text, pass)).collect()
    }

    /// Arguments that may use numbers and macros only.
    pub(super) fn constants(&self, annotation: &Annotation, texts: &[String]) -> Result<Vec<Number>, Finding> {
        let constant = |text: &String| {
            let number = self.expr(annotation, text, 0)?.constant().filter(|number| number.real().is_finite());
            number.ok_or_else(|| annotation.error(format!("`{text}` must be a fixed, finite number")))
        };
        texts.iter().map(constant).collect()
    }

    fn resolve(&self, name: &str, place: &Span, pass: usize) -> Result<Expr, String> {
        if self.lookups.replace(self.lookups.get() + 1) > MAX_LOOKUPS {
            return Err(format!("`{name}` is defined in terms of itself"));
        }
        let (base, last) = name.rsplit_once('.').unwrap_or((name, ""));
        let lane = |lanes| (0..lanes).find(|&lane| lanes > 1 && lane_name(lane, lanes) == last);
        for (index, parameter) in self.plan.parameters.iter().enumerate() {
            let whole = (parameter.name == name && parameter.lanes == 1).then_some(0);
            if let Some(lane) = whole.or_else(|| lane(parameter.lanes).filter(|_| parameter.name == base)) {
                return Ok(Expr::Variable(Variable::Parameter { index, lane }));
            }
        }
        if let Some(memory) = self.memory_index(base) {
            return Ok(Expr::Variable(match ["width", "height", "depth"].iter().position(|side| *side == last) {
                Some(axis) => Variable::Side { memory, axis },
                None if last == "count" => Variable::Count(memory),
                None => return Err(format!("`{base}` is memory: write {base}.count, {base}.width or {base}.height")),
            }));
        }
        let computed = self
            .shared_arguments
            .iter()
            .find(|shared| shared.name == name)
            .and_then(|shared| shared.notes.get(Word::Is));
        if let Some((is, [text])) = computed.map(|is| (is, &is.arguments[..]))
            && built_in(name, None).is_none()
        {
            return self.parse(&is.place, text, pass);
        }
        if let Some(number) = self.macro_value(place, name)? {
            return Ok(Expr::Number(number));
        }
        if let Some(axis) = ["local_x", "local_y", "local_z"].iter().position(|local| *local == name) {
            return Ok(Expr::Variable(Variable::Local { pass, axis }));
        }
        match built_in(base, None) {
            Some(lanes) if lanes.len() == 1 && last.is_empty() => Ok(lanes[0].clone()),
            Some(lanes) if let Some(lane) = lane(lanes.len()) => Ok(lanes[lane].clone()),
            _ => {
                let known =
                    self.shared_arguments.iter().map(|shared| &*shared.name).chain(["width", "height", "pass_index"]);
                let guess =
                    closest(base, known).filter(|near| *near != base).map(|near| format!(" (did you mean `{near}`?)"));
                Err(format!("`{name}` is no number, scalar parameter or macro{}", guess.unwrap_or_default()))
            }
        }
    }
}
