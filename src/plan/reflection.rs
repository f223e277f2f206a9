//! What the driver says about a device and a program, as plain data.

use super::{number::Number, types::Type};
use crate::source::Source;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, hash::Hash};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Device {
    /// Counted over all platforms; what `--device` takes.
    pub index: usize,
    pub name: String,
    pub platform: String,
    pub platform_version: String,
    pub version: String,
    pub driver: String,
    /// The environment's variables that can change the code that a driver makes, as `NAME=value`.
    pub code_variables: Vec<String>,
    pub gpu: bool,
    pub extensions: String,
    pub uuid: Option<[u8; 16]>,
    pub images: bool,
    pub max_group: [usize; 3],
    pub max_image: [usize; 2],
    pub max_allocation: u64,
    pub max_constant: u64,
    pub global_memory: u64,
    pub local_memory: u64,
}

impl Device {
    pub fn has(&self, extension: &str) -> bool {
        self.extensions.split_whitespace().any(|listed| listed == extension)
    }

    pub fn is_pocl(&self) -> bool {
        self.platform == "Portable Computing Language"
    }

    pub fn is_rusticl(&self) -> bool {
        self.platform == "rusticl"
    }

    pub fn is_nvidia(&self) -> bool {
        self.platform == "NVIDIA CUDA"
    }

    /// What a binary depends on.
    pub fn identity(&self) -> impl Hash {
        (&self.name, &self.platform, &self.platform_version, &self.version, &self.driver, &self.code_variables)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reflection {
    pub kernels: Vec<Signature>,
    pub layouts: Layouts,
}

/// What only a [probe](super::probe) can tell.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Layouts {
    /// By the name that arguments report, without its `*`.
    pub types: BTreeMap<String, Type>,
    /// For each arm of a conditional, whether the compiler takes it.
    pub live: Vec<bool>,
    /// The compiler has not been heard on some arm, so `live` may be wrong.
    pub arms_are_guessed: bool,
    /// One for each of the source's questions about macros.
    pub constants: Vec<Answer>,
}

impl Layouts {
    /// As far as the text tells.
    pub fn by_text(source: &Source) -> Self {
        let arms_are_guessed = source.outline.arms.iter().any(|arm| arm.known.is_none());
        Self { live: source.outline.arms_by_text(), arms_are_guessed, ..Self::default() }
    }
}

/// What the compiler makes of an expression.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Answer {
    Number(Number),
    /// A macro in it is not defined.
    Undefined,
    NoNumber,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub arguments: Vec<Argument>,
    /// `reqd_work_group_size`.
    pub required_group: Option<[usize; 3]>,
    /// The most work-items that one group of this kernel can have.
    pub max_group: usize,
    pub local_memory: u64,
    pub private_memory: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    pub type_name: String,
    pub space: Space,
    /// Images only.
    pub access: Option<ImageAccess>,
    pub constant: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Space {
    Private,
    Global,
    Constant,
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageAccess {
    Read,
    Write,
    ReadWrite,
}

/// What PoCL's headers put before every name that a built-in function has too.
pub const POCL_PREFIX: &str = "_cl_";

impl Argument {
    /// Gives it the name and the type's name that `source` has, where PoCL reports `_cl_step` for `step`.
    pub fn restore_names(&mut self, source: &Source) {
        for reported in [&mut self.name, &mut self.type_name] {
            // A type's name may begin with `struct`, and end in a star.
            let start = reported.rfind(' ').map_or(0, |blank| blank + 1);
            let word = reported[start..].trim_end_matches('*');
            if word.starts_with(POCL_PREFIX) && !source.tokens.iter().any(|token| source.word(token) == word) {
                reported.replace_range(start..start + POCL_PREFIX.len(), "");
            }
        }
    }

    /// The name of its type, or of what it points to.
    pub fn base_type(&self) -> &str {
        self.type_name.trim_end_matches(['*', ' '])
    }
}

impl Reflection {
    pub fn type_of(&self, argument: &Argument) -> Option<Type> {
        Type::named(argument.base_type()).or_else(|| self.layouts.types.get(argument.base_type()).cloned())
    }
}
