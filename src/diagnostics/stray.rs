//! An access that a [bounds check](crate::bounds) has stopped, in words.

use crate::plan::reflection::Space;
use serde::Deserialize;
use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stray {
    pub deed: Deed,
    /// `None` for a generic pointer.
    pub space: Option<Space>,
    /// The size of the access, if its address is no multiple of that.
    pub misaligned: Option<u8>,
    pub miss: Option<Miss>,
    /// The first token of the line in the source. Unlike the line, it outlasts edits of comments.
    pub token: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Deed {
    Read,
    Write,
    /// A write to an image.
    Paint,
    Trap,
}

/// The argument that was meant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Miss {
    pub argument: usize,
    /// Of the access from its start, in bytes.
    pub offset: i64,
    pub bytes: u64,
    /// The size of an element, if it is known.
    pub element: Option<u64>,
}

impl Stray {
    /// What the kernel did. `name` gives an argument's name by its index.
    pub fn describe<'a>(&self, name: impl Fn(usize) -> Option<&'a str>) -> String {
        let verb = if self.deed == Deed::Read { "read" } else { "wrote" };
        let named = self.miss.as_ref().and_then(|miss| Some((miss, name(miss.argument)?)));
        match (self.deed, self.misaligned, named) {
            (Deed::Trap, ..) => "reached a trap".into(),
            (Deed::Paint, _, Some((_, name))) => format!("wrote outside the image `{name}`"),
            (Deed::Paint, ..) => "wrote outside an image".into(),
            (_, Some(bytes), _) => format!("{verb} {bytes} bytes at an address that is no multiple of {bytes}"),
            (_, _, Some((miss, name))) => {
                let side = if miss.offset < 0 { "before the start" } else { "past the end" };
                let (unit, size) = miss.element.map_or(("byte", 1), |size| ("element", size.max(1)));
                // A wide access may begin inside.
                let first = if miss.offset < 0 { miss.offset } else { miss.offset.max(miss.bytes as i64) };
                let (count, index) = (miss.bytes / size, first.div_euclid(size as i64));
                format!("{verb} {side} of `{name}` ({count} {unit}s), at {unit} {index},")
            }
            _ => match self.space {
                Some(Space::Global) => format!("{verb} outside its buffers"),
                Some(Space::Constant) => format!("{verb} outside its constant memory"),
                Some(Space::Local) => format!("{verb} outside its local memory"),
                Some(Space::Private) => format!("{verb} outside a private array"),
                None => format!("{verb} outside its memory"),
            },
        }
    }

    pub fn cause(&self) -> &'static str {
        match (self.deed, self.misaligned, &self.miss) {
            (Deed::Trap, ..) => {
                "The compiler writes one for __builtin_trap(), and for code that it proves to be undefined."
            }
            (Deed::Paint, ..) => "Return early where the coordinates are not within get_image_dim().",
            (_, Some(_), _) => {
                "A pointer was cast to a wider type. vload4 and vstore4 and their like take any element's address."
            }
            (_, _, Some(_)) => "An index is out of bounds. Check it against the size, or raise @size.",
            _ => "An index is out of bounds. Check it against the size.",
        }
    }
}
