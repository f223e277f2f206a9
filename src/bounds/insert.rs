//! Writes a whole module anew, with its checks.

use super::{CheckOptions, checks::CheckedFunction, ptx::Text};
use std::collections::HashSet;

impl CheckOptions {
    /// The checked form of a program's binary. `None` if that is no PTX.
    pub fn insert_into(&self, binary: &[u8]) -> Option<String> {
        let text = Text::clean(str::from_utf8(binary).ok()?);
        let module = text.parse()?;
        let functions: Vec<_> =
            module.functions.iter().map(|function| CheckedFunction::new(function, &module, self)).collect();

        // A function that checks, or calls one that does, takes the list of its callers' regions.
        let mut listed = HashSet::new();
        let lacking = |listed: &HashSet<_>| {
            let needy = functions.iter().filter(|function| function.needs_list(listed)).map(CheckedFunction::name);
            needy.filter(|name| !listed.contains(name)).collect::<Vec<_>>()
        };
        while let more @ [_, ..] = &lacking(&listed)[..] {
            listed.extend(more);
        }

        let mut checked: String = functions.iter().map(|function| function.write(&listed)).collect();
        checked += module.rest;
        let after_header = checked.find(".address_size 64\n").map(|at| at + ".address_size 64\n".len())?;
        if !listed.is_empty() {
            let constants = if module.generic_constants { "" } else { "//" };
            checked.insert_str(after_header, &include_str!("check.ptx").replace("//generic constants:", constants));
        }
        // The driver reads it as a C string.
        Some(checked + "\0")
    }
}
