//! Types with the layout that the device gives them.

use super::number::{Number, Scalar};
use serde::{Deserialize, Serialize};

/// The widths of OpenCL's vectors.
pub const LANES: [usize; 6] = [1, 2, 3, 4, 8, 16];
/// A type with more fields than this counts as opaque bytes.
pub const MAX_FIELDS: usize = 4096;

/// A type as a flat list of the numbers in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Type {
    pub name: String,
    pub size: usize,
    /// Empty where the contents are unknown, as in a union.
    pub fields: Vec<Field>,
    /// Whether it has members that `fields` leaves out, such as a union. They are no padding.
    pub has_unknown_members: bool,
}

/// A run of numbers of one type: a scalar, a vector, or an array of scalars.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    /// As written after a value's name: `.light.color`. Empty outside a struct.
    pub path: String,
    pub offset: usize,
    pub scalar: Scalar,
    pub lanes: usize,
    /// The struct and the field in the outline that declare it.
    pub declared: Option<(usize, usize)>,
}

impl Field {
    /// The type and offset of each number in it.
    pub fn numbers(&self) -> impl Iterator<Item = (Scalar, usize)> + Clone {
        (0..self.lanes).map(|lane| (self.scalar, self.offset + lane * self.scalar.size()))
    }
}

impl Type {
    pub fn numeric(scalar: Scalar, lanes: usize) -> Self {
        let name = if lanes == 1 { scalar.name().into() } else { format!("{}{lanes}", scalar.name()) };
        let field = Field { path: String::new(), offset: 0, scalar, lanes, declared: None };
        Self { name, size: scalar.size() * lanes.next_power_of_two(), fields: vec![field], has_unknown_members: false }
    }

    /// The built-in scalar or vector type with this name.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.replace("unsigned ", "u").replace("signed ", "");
        let base = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let lanes = if base == name { 1 } else { name[base.len()..].parse().ok().filter(|&lanes| lanes > 1)? };
        let scalar = Scalar::ALL.into_iter().find(|scalar| scalar.name() == base)?;
        LANES.contains(&lanes).then(|| Self::numeric(scalar, lanes))
    }

    pub fn is_struct(&self) -> bool {
        self.fields.first().is_none_or(|field| !field.path.is_empty())
    }

    /// Its scalar and how many of them it holds, if it is nothing but a run of one scalar.
    pub fn uniform(&self) -> Option<(Scalar, usize)> {
        let scalar = self.fields.first()?.scalar;
        let run = self.numbers().enumerate().all(|(index, number)| number == (scalar, index * scalar.size()));
        run.then(|| (scalar, self.numbers().count()))
    }

    /// The type and offset of each number in it.
    pub fn numbers(&self) -> impl Iterator<Item = (Scalar, usize)> + Clone {
        self.fields.iter().flat_map(Field::numbers)
    }

    /// A heading for each of [`Self::numbers`].
    pub fn headings(&self) -> Vec<String> {
        let heading = |field: &Field, lane| match field.lanes {
            1 => field.path.clone(),
            _ => format!("{}.{}", field.path, lane_name(lane, field.lanes)),
        };
        let all = self.fields.iter().flat_map(|field| (0..field.lanes).map(move |lane| heading(field, lane)));
        all.map(|heading| heading.trim_start_matches('.').to_owned()).collect()
    }

    /// The numbers of the element at the start of `bytes`.
    pub fn read(&self, bytes: &[u8]) -> Vec<Number> {
        self.numbers().map(|(scalar, offset)| scalar.read(&bytes[offset..])).collect()
    }
}

/// Names do not count: typedefs of one type are one type.
impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.size == other.size && self.numbers().eq(other.numbers())
    }
}

/// How OpenCL C spells a lane.
pub fn lane_name(lane: usize, lanes: usize) -> String {
    if lanes <= 4 { "xyzw"[lane..=lane].into() } else { format!("s{lane:x}") }
}

/// One item for each lane. A single one fills them all.
pub(super) fn fill_lanes<T: Clone>(items: Vec<T>, lanes: usize) -> Result<Vec<T>, String> {
    match &items[..] {
        [only] => Ok(vec![only.clone(); lanes]),
        _ if items.len() == lanes => Ok(items),
        _ if lanes == 1 => Err(format!("expected one value, and found {}", items.len())),
        _ => Err(format!("expected 1 or {lanes} values, and found {}", items.len())),
    }
}
