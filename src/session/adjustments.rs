//! The moved values and the overrides, as they are kept from one window to the next.

use super::Session;
use crate::{
    build::program::Program,
    plan::preset::Override,
    workspace::recovery::{Adjustments, MovedValue, VERSION},
};

impl Session {
    pub fn adjustments(&self) -> Adjustments {
        let mut values = self.waiting_values.clone();
        for (name, numbers) in &self.values {
            let parameter = self.program().and_then(|program| program.plan.parameter(name));
            let default = parameter.and_then(|parameter| parameter.default.clone());
            values.insert(name.clone(), MovedValue::new(numbers, default));
        }
        let overrides = self.project.settings.annotate.iter().filter(|entry| entry.from_window);
        Adjustments {
            version: VERSION,
            target: self.project.target.clone(),
            values,
            overrides: overrides.map(Into::into).collect(),
        }
    }

    /// Brings adjustments back, before the project's first program. The command line wins over them.
    pub fn restore(&mut self, adjustments: Adjustments) {
        self.waiting_values = adjustments.values;
        if !adjustments.overrides.is_empty() {
            self.project.settings.annotate.splice(0..0, adjustments.overrides.into_iter().map(Override::from));
            self.tell("Your overrides are back; \"Undo these overrides\" removes them.");
            self.edited();
        }
    }

    /// Moves the parameters of the first program to where they were left.
    pub(super) fn move_to_waiting_values(&mut self, program: &Program) {
        let on_command_line = &self.project.settings.values;
        let mut moved = Vec::new();
        for (name, value) in self.waiting_values.extract_if(.., |name, _| !on_command_line.contains_key(name)) {
            let parameter = program.plan.parameter(&name);
            let stands =
                parameter.filter(|parameter| parameter.default.is_none() || parameter.default == value.default);
            if let Some(numbers) =
                stands.and_then(|parameter| value.numbers().filter(|all| all.len() == parameter.lanes))
            {
                moved.push(format!("`{name}`"));
                self.values.insert(name, numbers);
            }
        }
        if !moved.is_empty() {
            self.tell(&format!("The values that you moved are back: {}.", moved.join(", ")));
        }
    }

    /// Lets go of all settings that are not in the project's files, once the open preset holds them.
    pub fn forget_adjustments(&mut self) {
        (self.project.settings, self.waiting_values, self.overruled) = Default::default();
        // Until the preset has been built, the moved values keep the picture as it is.
        self.values_are_saved = true;
        self.edited();
    }
}
