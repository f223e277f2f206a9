//! Arguments that are values: built-in ones, computed ones and parameters.

use super::{Binder, Kind, Notes, SharedArgument};
use crate::{
    plan::{
        built_ins::built_in,
        expr::{Expr, Variable},
        number::Scalar,
        parameter::Parameter,
        pass::Value,
        reflection::Space,
        types::{Field, Type, fill_lanes},
    },
    source::annotation::{Scope, Word},
};

/// One scalar or vector of a value: the whole of it, or a struct's field.
pub(super) struct Leaf<'a> {
    pub name: String,
    pub field: &'a Field,
    pub notes: Notes,
}

impl Binder<'_> {
    /// Whether a shared argument is the keyboard.
    pub(super) fn is_keys(&self, shared: &SharedArgument) -> bool {
        let bytes =
            matches!(&shared.kind, Kind::Pointer(ty, _) if matches!(ty.uniform(), Some((Scalar::U8 | Scalar::I8, 1))));
        bytes && shared.name == "keys" && !self.is_described_as_memory(shared)
    }

    fn is_described_as_memory(&self, shared: &SharedArgument) -> bool {
        let named_by = |word| self.shared_arguments.iter().filter_map(move |other| other.notes.get(word));
        let mut references = [Word::Previous, Word::Colors, Word::Indices].into_iter().flat_map(named_by);
        shared.usage.changes()
            || shared.notes.annotations.iter().any(|annotation| annotation.word.scope() == Scope::Memory)
            || references.any(|reference| reference.arguments[0] == shared.name)
    }

    /// The type of a shared argument that is one value, passed directly or through a pointer.
    pub(super) fn value_type<'t>(&self, shared: &'t SharedArgument) -> Option<&'t Type> {
        match &shared.kind {
            Kind::Value(ty) => Some(ty),
            Kind::Pointer(ty, space) if !self.is_described_as_memory(shared) && !self.is_keys(shared) => {
                let annotated =
                    shared.notes.annotations.iter().any(|annotation| annotation.word.scope() == Scope::Value);
                let many = self.settings.values.get(&shared.name).and_then(|given| given.value.as_array());
                let many = many.is_some_and(|items| {
                    ty.is_struct()
                        || items.len() != ty.numbers().count() && items.len() > 1
                        || items.iter().any(toml::Value::is_array)
                });
                let single = !shared.usage.indexed && (shared.usage.read || *space == Space::Constant);
                (annotated || single && !many).then_some(ty)
            }
            _ => None,
        }
    }

    pub(super) fn leaves<'t>(&self, shared: &SharedArgument, ty: &'t Type) -> Vec<Leaf<'t>> {
        let leaf = |field: &'t Field| {
            let name = format!("{}{}", shared.name, field.path);
            let notes = match field.declared {
                Some((structure, position)) => {
                    let offset = self.source.outline.structs[structure].fields[position].offset;
                    self.notes(self.source.comments_of(offset)).with(&self.settings.overrides(&name))
                }
                None => shared.notes.clone(),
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

    /// Each leaf that is a parameter, with its shared argument.
    pub(super) fn parameter_leaves(&self) -> Vec<(&SharedArgument, Leaf<'_>)> {
        let values = self.shared_arguments.iter().filter_map(|shared| Some((shared, self.value_type(shared)?)));
        let leaves =
            values.flat_map(|(shared, ty)| self.leaves(shared, ty).into_iter().map(move |leaf| (shared, leaf)));
        leaves.filter(|(_, leaf)| !self.is_computed(leaf) && self.automatic(leaf).is_none()).collect()
    }

    pub(super) fn declare_parameters(&mut self) {
        let declare =
            |(shared, leaf): (&SharedArgument, Leaf)| Parameter::new(leaf.name, leaf.field, shared.place.clone());
        self.plan.parameters = self.parameter_leaves().into_iter().map(declare).collect();
    }

    /// The value that kernel `pass` gets for `shared argument`, as its own type `ty`.
    pub(super) fn value(&self, shared: &SharedArgument, ty: &Type, pass: usize) -> Value {
        self.check_scope(&shared.notes, &[Scope::Value, Scope::Argument], "a value");
        let lanes = |leaf: Leaf| {
            let count = leaf.field.lanes;
            if let Some(index) = self.plan.parameters.iter().position(|parameter| parameter.name == leaf.name) {
                return (0..count).map(|lane| Expr::Variable(Variable::Parameter { index, lane })).collect();
            }
            let computed = leaf.notes.get(Word::Is).and_then(|is| {
                self.checked(
                    self.exprs(is, pass).and_then(|exprs| fill_lanes(exprs, count).map_err(|why| is.error(why))),
                )
            });
            computed.or_else(|| self.automatic(&leaf)).unwrap_or_else(|| vec![0.into(); count])
        };
        Value { ty: ty.clone(), numbers: self.leaves(shared, ty).into_iter().flat_map(lanes).collect() }
    }
}
