//! One frame's work for the engine, as data.

use super::{
    contents::Contents,
    display::{Attribute, Primitive},
    memory::{Image, Levels},
    pass::Sampler,
    pixels::Pixels,
    types::Type,
};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    pub ops: Vec<Op>,
    /// Which of the attached surfaces [`Op::Show`] fills.
    pub slot: usize,
    /// Time each step on the device.
    pub profile: bool,
    /// Record each OpenCL call.
    pub trace: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Op {
    Load(Arc<Binary>),
    /// Compiles in the runner, as a plain host would. It is the benchmark's baseline.
    Build {
        key: u64,
        text: String,
        options: String,
    },
    Unload(u64),
    /// Gives a memory its starting contents. It is made, unless one with this name and spec is there.
    Create {
        name: String,
        spec: Spec,
        contents: Contents,
    },
    Free(String),
    /// Remembers what these memories hold, and forgets any earlier checkpoint.
    Checkpoint(Vec<String>),
    /// Brings the checkpoint back.
    Rewind,
    Run(Step),
    Show(Show),
    /// Answers with the bytes of those elements.
    Read {
        memory: String,
        elements: std::ops::Range<usize>,
    },
    /// Answers with one hash of all that these memories hold.
    Digest(Vec<String>),
    /// Answers with statistics.
    Measure {
        memory: String,
        element: Type,
    },
}

/// A built program.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Binary {
    pub key: u64,
    pub options: String,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// Its kernels check their accesses, and take the arguments of the [checks](crate::bounds).
    pub checked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Spec {
    pub sides: [usize; 3],
    pub count: usize,
    pub element_size: usize,
    pub image: Option<Image>,
}

impl Spec {
    pub fn bytes(&self) -> usize {
        self.count.saturating_mul(self.element_size)
    }
}

/// All dispatches of one pass. A list with one entry serves every dispatch.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Step {
    pub program: u64,
    pub kernel: String,
    /// What the driver calls the kernel.
    pub symbol: String,
    pub repeats: usize,
    pub arguments: Vec<Vec<Argument>>,
    pub ranges: Vec<Range>,
    pub swaps: Vec<[String; 2]>,
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub enum Argument {
    Value(#[serde(with = "serde_bytes")] Vec<u8>),
    /// A small buffer with these contents.
    Pointer(#[serde(with = "serde_bytes")] Vec<u8>),
    /// `guarded` asks for a look at its guard bytes after the step.
    Memory {
        name: String,
        guarded: bool,
    },
    Local(usize),
    Sampler(Sampler),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Range {
    pub global: [usize; 3],
    pub local: [usize; 3],
    pub dimensions: usize,
}

impl Range {
    /// Sides as `16x8`.
    pub fn spell(sides: &[usize]) -> String {
        sides.iter().map(usize::to_string).collect::<Vec<_>>().join("x")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Show {
    Picture(Picture),
    Geometry(Geometry),
}

/// How a memory becomes RGBA bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    pub memory: String,
    pub size: [usize; 2],
    pub pixels: Pixels,
    /// The positions of red, green, blue and alpha in a pixel.
    pub channels: [Option<usize>; 4],
    pub levels: Levels,
    pub linear: bool,
    /// Paint NaN and infinity in signal colours.
    pub flag: bool,
}

/// Buffers to draw, which the surface holds one after the other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Geometry {
    pub size: [usize; 2],
    pub primitive: Primitive,
    pub point_size: f32,
    pub vertices: usize,
    pub positions: (Part, Attribute),
    pub colors: Option<(Part, Attribute)>,
    pub indices: Option<Part>,
}

/// One buffer's place in a surface, in bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub memory: String,
    pub offset: usize,
    pub length: usize,
}

/// What a surface must be to take a [`Show`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Shape {
    /// RGBA8, of this width and height.
    Texture([usize; 2]),
    /// Of this many bytes.
    Buffer(usize),
}

impl Shape {
    pub fn bytes(self) -> usize {
        match self {
            Self::Texture([width, height]) => width * height * 4,
            Self::Buffer(bytes) => bytes,
        }
    }
}

impl Show {
    pub fn shape(&self) -> Shape {
        match self {
            Self::Picture(picture) => Shape::Texture(picture.size),
            Self::Geometry(geometry) => {
                let last = geometry.indices.as_ref().or(geometry.colors.as_ref().map(|(part, _)| part));
                let last = last.unwrap_or(&geometry.positions.0);
                Shape::Buffer(last.offset + last.length)
            }
        }
    }

    /// The size of the picture that results.
    pub fn size(&self) -> [usize; 2] {
        match self {
            Self::Picture(Picture { size, .. }) | Self::Geometry(Geometry { size, .. }) => *size,
        }
    }

    pub fn has_alpha(&self) -> bool {
        matches!(self, Self::Picture(picture) if picture.channels[3].is_some())
    }
}
