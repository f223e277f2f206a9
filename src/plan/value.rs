//! Arguments that are values: built-in ones, computed ones and parameters.

use super::{
    binder::{Binder, Kind, Notes, Thing},
    expr::{Expr, Variable},
    number::Scalar,
    parameter::Parameter,
    pass::Value,
    reflection::Space,
    types::{Field, Type},
};
use crate::source::annotation::{Scope, Word};

/// The lanes of the built-in value called `name`, if an argument of type `field` can take them.
pub(super) fn built_in(name: &str, field: Option<&Field>) -> Option<Vec<Expr>> {
    use Variable::{Canvas, Dt, Frame, Mouse, MouseDelta, PassIndex, Time};
    let whole = field.is_none_or(|field| !field.scalar.is_float());
    let lanes = field.map(|field| field.lanes);
    let variables = match &*name.replace('_', "").to_lowercase() {
        "time" | "itime" => vec![Time],
        "dt" | "itimedelta" => vec![Dt],
        "frame" | "iframe" => vec![Frame],
        "passindex" => vec![PassIndex],
        "width" => vec![Canvas(0)],
        "height" => vec![Canvas(1)],
        "w" | "nx" | "sizex" | "dim0" | "cols" | "imagewidth" if whole => vec![Canvas(0)],
        "h" | "ny" | "sizey" | "dim1" | "rows" | "imageheight" if whole => vec![Canvas(1)],
        "iresolution" if lanes == Some(3) => {
            return Some(vec![Expr::Variable(Canvas(0)), Expr::Variable(Canvas(1)), 1.into()]);
        }
        "resolution" | "iresolution" | "imagesize" => vec![Canvas(0), Canvas(1)],
        "mouse" | "imouse" => (0..lanes.unwrap_or(4).clamp(2, 4)).map(Mouse).collect(),
        "mousedelta" => vec![MouseDelta(0), MouseDelta(1)],
        _ => return None,
    };
    lanes.is_none_or(|lanes| lanes == variables.len()).then(|| variables.into_iter().map(Expr::Variable).collect())
}

/// One scalar or vector of a value: the whole of it, or a struct's field.
pub(super) struct Leaf<'a> {
    pub name: String,
    pub field: &'a Field,
    pub notes: Notes,
}

impl Binder<'_> {
    /// Whether a thing is the keyboard.
    pub(super) fn is_keys(&self, thing: &Thing) -> bool {
        let bytes =
            matches!(&thing.kind, Kind::Pointer(ty, _) if matches!(ty.uniform(), Some((Scalar::U8 | Scalar::I8, 1))));
        bytes && thing.name == "keys" && !self.is_described_as_memory(thing)
    }

    fn is_described_as_memory(&self, thing: &Thing) -> bool {
        let named_by = |word| self.things.iter().filter_map(move |other| other.notes.get(word));
        let mut references = [Word::Previous, Word::Colors, Word::Indices].into_iter().flat_map(named_by);
        thing.usage.changes()
            || thing.notes.annotations.iter().any(|annotation| annotation.word.scope() == Scope::Memory)
            || references.any(|reference| reference.arguments[0] == thing.name)
    }

    /// The type of a thing that is one value, passed directly or through a pointer.
    pub(super) fn value_type<'t>(&self, thing: &'t Thing) -> Option<&'t Type> {
        match &thing.kind {
            Kind::Value(ty) => Some(ty),
            Kind::Pointer(ty, space) if !self.is_described_as_memory(thing) && !self.is_keys(thing) => {
                let annotated =
                    thing.notes.annotations.iter().any(|annotation| annotation.word.scope() == Scope::Value);
                let many = self.settings.values.get(&thing.name).and_then(|given| given.value.as_array());
                let many = many.is_some_and(|items| {
                    ty.is_struct()
                        || items.len() != ty.numbers().count() && items.len() > 1
                        || items.iter().any(toml::Value::is_array)
                });
                let single = !thing.usage.indexed && (thing.usage.read || *space == Space::Constant);
                (annotated || single && !many).then_some(ty)
            }
            _ => None,
        }
    }

    pub(super) fn leaves<'t>(&self, thing: &Thing, ty: &'t Type) -> Vec<Leaf<'t>> {
        let leaf = |field: &'t Field| {
            let name = format!("{}{}", thing.name, field.path);
            let notes = match field.declared {
                Some((structure, position)) => {
                    let offset = self.source.outline.structs[structure].fields[position].offset;
                    self.notes(self.source.comments_of(offset)).with(&self.settings.overrides(&name))
                }
                None => thing.notes.clone(),
            };
            Leaf { name, field, notes }
        };
        ty.fields.iter().map(leaf).collect()
    }

    /// What fills a leaf that is not a parameter, if it is built in.
    fn automatic(&self, leaf: &Leaf) -> Option<Vec<Expr>> {
        let claimed = [Word::Is, Word::Default, Word::Range].into_iter().any(|word| leaf.notes.has(word));
        let own_name = leaf.name.rsplit('.').next().unwrap_or(&leaf.name);
        built_in(own_name, Some(leaf.field)).filter(|_| !claimed && self.given(&leaf.name).is_none())
    }

    fn is_computed(&self, leaf: &Leaf) -> bool {
        let is = leaf.notes.get(Word::Is).filter(|is| !is.arguments[0].eq_ignore_ascii_case("param"));
        is.is_some() && self.given(&leaf.name).is_none()
    }

    /// Each leaf that is a parameter, with its thing.
    pub(super) fn parameter_leaves(&self) -> Vec<(&Thing, Leaf<'_>)> {
        let values = self.things.iter().filter_map(|thing| Some((thing, self.value_type(thing)?)));
        let leaves = values.flat_map(|(thing, ty)| self.leaves(thing, ty).into_iter().map(move |leaf| (thing, leaf)));
        leaves.filter(|(_, leaf)| !self.is_computed(leaf) && self.automatic(leaf).is_none()).collect()
    }

    pub(super) fn declare_parameters(&mut self) {
        let declare = |(thing, leaf): (&Thing, Leaf)| Parameter::new(leaf.name, leaf.field, thing.place.clone());
        self.plan.parameters = self.parameter_leaves().into_iter().map(declare).collect();
    }

    /// The value that kernel `pass` gets for `thing`, as its own type `ty`.
    pub(super) fn value(&self, thing: &Thing, ty: &Type, pass: usize) -> Value {
        self.check_scope(&thing.notes, &[Scope::Value, Scope::Argument], "a value");
        let lanes = |leaf: Leaf| {
            let count = leaf.field.lanes;
            if let Some(index) = self.plan.parameters.iter().position(|parameter| parameter.name == leaf.name) {
                return (0..count).map(|lane| Expr::Variable(Variable::Parameter { index, lane })).collect();
            }
            let computed = leaf.notes.get(Word::Is).and_then(|is| {
                self.checked(self.exprs(is, pass).and_then(|exprs| spread(exprs, count).map_err(|why| is.error(why))))
            });
            computed.or_else(|| self.automatic(&leaf)).unwrap_or_else(|| vec![0.into(); count])
        };
        Value { ty: ty.clone(), numbers: self.leaves(thing, ty).into_iter().flat_map(lanes).collect() }
    }
}

/// One item for each lane. A single one fills them all.
pub(super) fn spread<T: Clone>(items: Vec<T>, lanes: usize) -> Result<Vec<T>, String> {
    match &items[..] {
        [only] => Ok(vec![only.clone(); lanes]),
        _ if items.len() == lanes => Ok(items),
        _ if lanes == 1 => Err(format!("expected one value, and found {}", items.len())),
        _ => Err(format!("expected 1 or {lanes} values, and found {}", items.len())),
    }
}
