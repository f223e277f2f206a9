//! What the canvas shows.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq)]
pub struct Display {
    pub memory: usize,
    pub style: Style,
    /// No annotation chose it.
    pub guessed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Style {
    /// A picture if the memory has a width and a height, else a table.
    Natural,
    Picture,
    Table,
    Geometry(Drawing),
}

/// `@draw` and its companions.
#[derive(Clone, Debug, PartialEq)]
pub struct Drawing {
    pub primitive: Primitive,
    pub positions: Attribute,
    pub colors: Option<(usize, Attribute)>,
    pub indices: Option<usize>,
    pub point_size: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Primitive {
    Points,
    Lines,
    Triangles,
}

/// How a buffer holds one value for each vertex.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    /// Floats, or bytes that stand for 0..1.
    pub bytes: bool,
    /// 2 or 3.
    pub components: usize,
    /// In bytes.
    pub stride: usize,
    /// Blue comes first.
    pub reversed: bool,
}

impl Primitive {
    pub const ALL: [(&str, Self); 3] =
        [("points", Self::Points), ("lines", Self::Lines), ("triangles", Self::Triangles)];
}
