//! Which memory a function may touch, and which of it each address can come from.

use super::ptx::{Function, Module, Space, Statement, Variable, bytes_of};
use std::collections::{BTreeSet, HashMap, HashSet};

/// How many copies and sums are followed back to a region's start.
const LONGEST_CHAIN: usize = 16;
/// The driver's table of the bits of 2/π, and how many statements its use may take.
const TWO_OVER_PI: &str = "__cudart_i2opi_f";
const LONGEST_REDUCTION: usize = 120;

/// A variable, or what a kernel's argument points to.
#[derive(Clone, Copy, Debug)]
pub struct Region<'a> {
    /// Of the variable or the parameter.
    pub name: &'a str,
    pub space: Space,
    pub extent: Extent,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Extent {
    Bytes(i64),
    /// The host gives the size of the argument with this index.
    Argument(usize),
}

pub struct Origins<'a> {
    pub regions: Vec<Region<'a>>,
    /// The parameter that points to a draft's literals, which only kernelpad's own text indexes.
    pub literals: Option<&'a str>,
    /// The slot of the stack where unoptimised code keeps that parameter.
    literals_slot: Option<&'a str>,
    /// The statements that set each register.
    definitions: HashMap<&'a str, Vec<&'a Statement<'a>>>,
    /// The function may get a pointer from memory or a call, whose origin cannot be traced.
    opaque: bool,
    generic_constants: bool,
}

/// The name in a parameter's declaration.
pub fn name_of(parameter: &str) -> &str {
    parameter.rsplit([' ', '\t']).next().and_then(|last| last.split('[').next()).unwrap_or_default()
}

impl<'a> Origins<'a> {
    /// With `takes_literals`, the last parameter points to those.
    pub fn of(function: &'a Function<'a>, module: &Module<'a>, takes_literals: bool) -> Self {
        let (statements, kernel) = (function.statements(), function.is_kernel());
        let mut definitions: HashMap<_, Vec<_>> = HashMap::new();
        let mut named = HashSet::new();
        for statement in statements.iter().filter(|statement| !statement.opcode.starts_with('.')) {
            let results = statement.operands.first().filter(|first| !first.starts_with('[')).into_iter();
            for result in results.flat_map(|results| results.split(['{', ',', '}'])) {
                definitions.entry(result.trim()).or_default().push(statement);
            }
            let base = statement.address().filter(|_| !statement.has("param")).map(|(base, _)| base);
            named.extend(statement.operands.iter().copied().chain(base).filter(|word| !word.starts_with('%')));
        }

        let arguments = function.parameters.iter().enumerate().filter(|(_, parameter)| parameter.contains(".ptr"));
        let arguments = arguments.map(|(index, parameter)| Region {
            name: name_of(parameter),
            space: Space::of(parameter),
            extent: Extent::Argument(index),
        });
        // A struct that a function takes by value lies on the stack, once its address is taken.
        let by_value = function.parameters.iter().filter_map(|parameter| Variable::declared(parameter));
        let by_value = by_value.filter(|variable| !kernel && named.contains(variable.name));
        // To name another kernel's local memory would be to allocate it.
        let outer = module
            .variables
            .iter()
            .filter(|outer| named.contains(outer.name) || kernel && outer.space != Space::Shared);
        let variables = (statements.iter().filter_map(|statement| Variable::declared(statement.text)))
            .chain(by_value.map(|variable| Variable { space: Space::Local, ..variable }))
            .chain(outer.copied())
            .map(|Variable { name, space, bytes }| Region { name, space, extent: Extent::Bytes(bytes) });
        let regions: Vec<_> = arguments.chain(variables).filter(|region| region.space != Space::Generic).collect();

        let brings_pointer = |statement: &Statement| {
            let scalar = bytes_of(statement.opcode.rsplit('.').next().unwrap_or_default());
            let own = statement.has("param") && statement.address().is_none_or(|(base, _)| base.contains("_param_"));
            ["ld", "ldu", "atom"].contains(&statement.verb()) && scalar == Some(8) && !statement.has("f64") && !own
        };
        let opaque = !kernel || statements.iter().any(brings_pointer);
        let literals = function.parameters.last().filter(|_| takes_literals).map(|parameter| name_of(parameter));
        let mut origins = Self {
            regions,
            literals,
            literals_slot: None,
            definitions,
            opaque,
            generic_constants: module.generic_constants,
        };
        let keeps_literals = |statement: &&Statement<'a>| {
            statement.verb() == "st"
                && statement.address().is_some_and(|(base, _)| base == "%SP")
                && statement.operands.last().is_some_and(|value| origins.is_literals(value))
        };
        origins.literals_slot = statements.iter().find(keeps_literals).and_then(Statement::bracketed);
        // The optimiser may drop a function's unused parameter, and leave the user's pointer last.
        origins.literals = literals.filter(|_| kernel || origins.literals_slot.is_some());
        origins
    }

    /// Whether `statement` takes the pointer to the literals from the stack, where an overrun could change it.
    pub fn reloads_literals(&self, statement: &Statement) -> bool {
        statement.verb() == "ld" && self.literals_slot.is_some_and(|slot| statement.bracketed() == Some(slot))
    }

    fn is_literals(&self, register: &'a str) -> bool {
        self.exactly(register, 0).is_some_and(|(name, _)| Some(name) == self.literals)
    }

    /// Whether an access is within bounds and aligned whatever the values.
    pub fn is_safe(&self, (base, offset): (&'a str, i64), bytes: i64) -> bool {
        self.exactly(base, offset).is_some_and(|(name, offset)| {
            let fits =
                |region: &Region| matches!(region.extent, Extent::Bytes(all) if (0..=all - bytes).contains(&offset));
            Some(name) == self.literals
                || offset % bytes == 0 && self.regions.iter().any(|region| region.name == name && fits(region))
        })
    }

    /// The variable or pointer parameter that an address lies at a fixed distance from, and that distance.
    fn exactly(&self, mut word: &'a str, mut offset: i64) -> Option<(&'a str, i64)> {
        for _ in 0..LONGEST_CHAIN {
            let Some(definitions) = self.definitions.get(word) else { return Some((word, offset)) };
            let &[only] = &definitions[..] else { return None };
            match (only.verb(), &only.operands[1..]) {
                ("mov" | "cvta", &[from]) => word = from,
                // The compiler writes `or` for a sum that cannot carry.
                ("add" | "or", &[from, more]) => (word, offset) = (from, offset.checked_add(more.parse().ok()?)?),
                _ if self.reloads_literals(only) => return Some((self.literals?, offset)),
                ("ld", _) if only.has("param") => {
                    return only
                        .address()
                        .filter(|&(name, _)| Some(name) == self.literals)
                        .map(|(name, _)| (name, offset));
                }
                _ => return None,
            }
        }
        None
    }

    /// The indices of the regions that an address in `space` may belong to. It errs towards more.
    pub fn candidates(&self, base: &'a str, space: Space) -> Vec<usize> {
        let in_space = |index: &usize| match self.regions[*index].space {
            Space::Const if !self.generic_constants => space == Space::Const,
            own => space == own || space == Space::Generic,
        };
        let traced: Vec<_> =
            if self.opaque { Vec::new() } else { self.trace(base).into_iter().filter(in_space).collect() };
        if traced.is_empty() { (0..self.regions.len()).filter(in_space).collect() } else { traced }
    }

    /// The regions whose addresses flow into `base` through registers.
    fn trace(&self, base: &'a str) -> BTreeSet<usize> {
        let (mut found, mut seen, mut waiting) = (BTreeSet::new(), HashSet::new(), vec![base]);
        while let Some(word) = waiting.pop() {
            found.extend(self.regions.iter().position(|region| region.name == word));
            // No address travels through a float or a predicate, and most of a kernel does.
            let carries = !word.starts_with("%f") && !word.starts_with("%p") && seen.insert(word);
            for statement in self.definitions.get(word).filter(|_| carries).into_iter().flatten() {
                match statement.address() {
                    Some((parameter, _)) => waiting.extend(statement.has("param").then_some(parameter)),
                    None => waiting.extend(
                        statement.operands[1..].iter().flat_map(|all| all.split(['{', ',', '}'])).map(str::trim),
                    ),
                }
            }
        }
        found
    }

    /// The indices of the accesses with which the driver's own `sin`, `cos` and `tan` reduce a large
    /// angle: a read of its table, and those of private memory up to the conversion of the result.
    /// Each call has them anew, so checks there would triple the time to assemble a heavy kernel.
    pub fn reductions(&self, statements: &[Statement<'a>]) -> HashSet<usize> {
        let Some(table) = self.regions.iter().position(|region| region.name == TWO_OVER_PI) else {
            return HashSet::new();
        };
        let reads_table = |statement: &Statement<'a>| {
            statement.opcode == "ld.global.nc.u32"
                && statement.address().is_some_and(|(base, _)| self.trace(base).into_iter().eq([table]))
        };
        let reduction = |start: usize| {
            let following = &statements[start + 1..];
            let length = following.iter().take(LONGEST_REDUCTION).position(|last| last.opcode == "cvt.rn.f64.s64")?;
            let is_own =
                |statement: &Statement| statement.bracketed().is_none() || statement.opcode.ends_with(".local.u32");
            following[..length].iter().all(is_own).then_some(start..=start + length)
        };
        (0..statements.len()).filter(|&start| reads_table(&statements[start])).filter_map(reduction).flatten().collect()
    }
}
