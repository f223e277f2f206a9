//! Images and buffers: their type, size and starting contents.

use super::{
    contents::Contents,
    expr::Expr,
    pixels::{Format, Pixels},
    types::Type,
};
use crate::{finding::Span, source::usage::Use};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Memory {
    pub name: String,
    /// Where its size is given, or else where it is declared.
    pub place: Span,
    /// An image's element is one pixel.
    pub element: Type,
    pub image: Option<Image>,
    /// Every kernel takes it as `constant`.
    pub constant: bool,
    pub size: Size,
    /// `None` where its elements make no pixels.
    pub pixels: Option<Pixels>,
    pub layout_guessed: bool,
    pub contents: Contents,
    /// The file that `@load` names.
    pub file: Option<PathBuf>,
    pub levels: Levels,
    /// `@linear`.
    pub linear: bool,
    /// What all kernels together do with it.
    pub usage: Use,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Image {
    pub format: Format,
    /// 1, 2 or 3 dimensions.
    pub rank: usize,
}

#[derive(Clone, Debug)]
pub enum Size {
    /// One pixel's worth for each pixel of the canvas.
    Canvas,
    /// `@size`.
    Given(Vec<Expr>),
    /// Set by a file or a preset's array.
    Fixed(Extent),
}

/// The size of a memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Extent {
    pub sides: [usize; 3],
    /// The sides count pixels, not elements.
    pub pixels: bool,
}

impl Extent {
    pub fn line(count: usize) -> Self {
        Self { sides: [count, 1, 1], pixels: false }
    }

    /// How many of its sides count.
    pub fn rank(&self) -> usize {
        if self.sides[2] > 1 { 3 } else { 1 + usize::from(self.pixels) }
    }

    pub fn items(&self) -> usize {
        self.sides.into_iter().fold(1, usize::saturating_mul)
    }
}

/// The stored values that show as black and white.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Levels {
    Fixed([f32; 2]),
    /// The least and the greatest in the data.
    Stretch,
}

impl Memory {
    /// The size of the picture that it is loaded from.
    pub(super) fn loaded_size(&self) -> Option<[usize; 2]> {
        match self.size {
            Size::Fixed(Extent { sides: [width, height, 1], pixels: true }) => Some([width, height]),
            _ => None,
        }
    }

    /// How many elements an extent of this memory holds.
    pub fn count(&self, extent: Extent) -> usize {
        let per_item = self.pixels.filter(|_| extent.pixels).map_or(1, |pixels| pixels.elements);
        extent.items().saturating_mul(per_item)
    }

    /// What a stored number is multiplied by to give the value that a kernel sees.
    pub fn unit(&self) -> f64 {
        self.image
            .filter(|image| image.format.normalized)
            .zip(self.pixels)
            .map_or(1.0, |(_, pixels)| 1.0 / pixels.white())
    }

    /// Its type in a few words.
    pub fn describe(&self) -> String {
        match self.image {
            Some(image) => format!("{} image", image.format.name()),
            None => format!("{} buffer", self.element.name),
        }
    }
}
