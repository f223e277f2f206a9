//! The parameters that are not at their start.

use crate::{
    build::program::Program,
    plan::{
        number::Number,
        parameter::Parameter,
        preset::Given,
        scope::{Scope, Values},
    },
};
use std::collections::BTreeMap;

pub type MovedValues = BTreeMap<String, MovedValue>;

/// A value as it is kept from one window to the next.
#[derive(Clone, Debug, PartialEq)]
pub struct MovedValue {
    pub numbers: Vec<Number>,
    /// What `@default` said. If it says something else now, that wins.
    pub default: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default)]
pub struct ParameterValues {
    /// Those that are in force.
    pub moved: Values,
    /// Those of them that an edit of `@default` has moved away from a preset's value, each with that value.
    /// They go when the preset speaks again, which is noted as `None`.
    by_default: BTreeMap<String, Option<toml::Value>>,
    /// Those from an earlier window that are not in force: there is no program yet, or the command line has won.
    waiting: MovedValues,
    /// From this revision on, the open preset holds the moved values. Until then they keep the picture as it is.
    saved_from: Option<u64>,
}

impl ParameterValues {
    pub fn waiting_for_a_program(waiting: MovedValues) -> Self {
        Self { waiting, ..Self::default() }
    }

    pub fn set(&mut self, name: String, numbers: Option<Vec<Number>>) {
        self.waiting.remove(&name);
        self.by_default.remove(&name);
        self.saved_from = None;
        match numbers {
            Some(numbers) => self.moved.insert(name, numbers),
            None => self.moved.remove(&name),
        };
    }

    pub fn note_saved_from(&mut self, revision: u64) {
        self.waiting.clear();
        self.saved_from = Some(revision);
    }

    pub fn note_preset_written(&mut self) {
        self.by_default.values_mut().for_each(|overruled| *overruled = None);
    }

    /// Puts the waiting values in force for a project's first program, and returns their names.
    pub fn restore(&mut self, first: &Program, on_command_line: &BTreeMap<String, Given>) -> Vec<String> {
        let mut restored = Vec::new();
        for (name, value) in self.waiting.extract_if(.., |name, _| !on_command_line.contains_key(name)) {
            let Some(parameter) = first.plan.parameter(&name) else { continue };
            let has_same_default = parameter.default.is_none() || parameter.default == value.default;
            if has_same_default && value.numbers.len() == parameter.lanes {
                restored.push(name.clone());
                self.moved.insert(name, value.numbers);
            }
        }
        restored
    }

    /// Goes on from the program `old` to `new`. An edited `@default` wins over any other value. `scope` is the
    /// new plan's, with no value moved.
    pub fn follow(&mut self, old: &Program, new: &Program, revision: u64, scope: &Scope) {
        if self.saved_from.is_some_and(|saved| revision >= saved) {
            *self = Self::default();
        }
        let given = |name: &String| new.loaded.preset.settings.values.get(name).map(|given| given.value.clone());
        for (name, _) in
            self.by_default.extract_if(.., |name, overruled| overruled.is_none() || *overruled != given(name))
        {
            self.moved.remove(&name);
        }
        let is_edited = |parameter: &&Parameter| {
            let before = old.plan.parameter(&parameter.name);
            parameter.default.is_some() && before.is_some_and(|before| before.default != parameter.default)
        };
        for parameter in new.plan.parameters.iter().filter(is_edited) {
            self.moved.remove(&parameter.name);
            let Some(default) = &parameter.overruled_default else { continue };
            if let Ok(numbers) = default.iter().map(|lane| scope.evaluate(lane)).collect() {
                self.moved.insert(parameter.name.clone(), numbers);
                self.by_default.insert(parameter.name.clone(), given(&parameter.name));
            }
        }
    }

    /// Those that the user has moved by hand, in this window or an earlier one.
    pub fn to_keep(&self, program: Option<&Program>) -> MovedValues {
        let mut kept = self.waiting.clone();
        for (name, numbers) in self.moved.iter().filter(|(name, _)| !self.by_default.contains_key(*name)) {
            let parameter = program.and_then(|program| program.plan.parameter(name));
            let default = parameter.and_then(|parameter| parameter.default.clone());
            kept.insert(name.clone(), MovedValue { numbers: numbers.clone(), default });
        }
        kept
    }
}
