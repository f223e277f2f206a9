//! How memory holds pixels: image formats and buffer layouts.

use super::{
    number::{Number, Scalar},
    types::Type,
};
use crate::source::usage::Suffix;
use serde::{Deserialize, Serialize};

/// An image's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Format {
    pub channels: usize,
    pub scalar: Scalar,
    /// Its integers stand for 0..1.
    pub normalized: bool,
}

const CHANNELS: [(&str, usize); 3] = [("rgba", 4), ("rg", 2), ("r", 1)];
const DEPTHS: [(&str, Scalar, bool); 10] = [
    ("8", Scalar::U8, true),
    ("16", Scalar::U16, true),
    ("16f", Scalar::F16, false),
    ("32f", Scalar::F32, false),
    ("8ui", Scalar::U8, false),
    ("16ui", Scalar::U16, false),
    ("32ui", Scalar::U32, false),
    ("8i", Scalar::I8, false),
    ("16i", Scalar::I16, false),
    ("32i", Scalar::I32, false),
];

impl Format {
    pub const RGBA8: Self = Self { channels: 4, scalar: Scalar::U8, normalized: true };

    /// Every format, with its name.
    pub fn all() -> impl Iterator<Item = (String, Self)> {
        CHANNELS.into_iter().flat_map(|(order, channels)| {
            DEPTHS.map(|(depth, scalar, normalized)| (format!("{order}{depth}"), Self { channels, scalar, normalized }))
        })
    }

    pub fn name(self) -> String {
        Self::all().find(|(_, format)| *format == self).map(|(name, _)| name).unwrap_or_default()
    }

    /// Which of `read_imagef`, `read_imagei` and `read_imageui` it takes.
    pub fn suffix(self) -> Suffix {
        match self.scalar.limits() {
            Some((0, _)) if !self.normalized => Suffix::Ui,
            Some((..0, _)) => Suffix::I,
            _ => Suffix::F,
        }
    }
}

/// The order of a pixel's channels in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Layout {
    Gray,
    Rg,
    Rgb,
    Bgr,
    Rgbx,
    Bgrx,
    Rgba,
}

impl Layout {
    pub const ALL: [Self; 7] = [Self::Gray, Self::Rg, Self::Rgb, Self::Bgr, Self::Rgbx, Self::Bgrx, Self::Rgba];

    pub fn name(self) -> &'static str {
        ["gray", "rg", "rgb", "bgr", "rgbx", "bgrx", "rgba"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|layout| layout.name() == name.to_lowercase().replace("grey", "gray"))
    }

    pub fn channels(self) -> usize {
        [1, 2, 3, 3, 4, 4, 4][self as usize]
    }

    /// The usual layout for this many channels.
    pub fn of(channels: usize) -> Self {
        [Self::Gray, Self::Rg, Self::Rgb, Self::Rgbx].get(channels.wrapping_sub(1)).copied().unwrap_or(Self::Gray)
    }

    /// The positions of red, green, blue and alpha.
    pub fn positions(self) -> [Option<usize>; 4] {
        match self {
            Self::Gray => [Some(0), Some(0), Some(0), None],
            Self::Rg => [Some(0), Some(1), None, None],
            Self::Rgb | Self::Rgbx => [Some(0), Some(1), Some(2), None],
            Self::Bgr | Self::Bgrx => [Some(2), Some(1), Some(0), None],
            Self::Rgba => [Some(0), Some(1), Some(2), Some(3)],
        }
    }
}

/// One memory, seen as pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pixels {
    pub layout: Layout,
    /// The type of a channel. Bytes, where a 32-bit integer packs a pixel.
    pub scalar: Scalar,
    /// Channels from one pixel to the next.
    pub stride: usize,
    /// Elements of the memory in one pixel.
    pub elements: usize,
}

impl Pixels {
    /// `element`s seen in `layout`. `stride` is the step at which kernels index them.
    pub fn of(element: &Type, layout: Layout, stride: Option<usize>) -> Result<Self, String> {
        let (scalar, lanes) =
            element.uniform().ok_or_else(|| format!("{} mixes types, so it is no pixel", element.name))?;
        let channels = layout.channels();
        let packed = matches!(scalar, Scalar::I32 | Scalar::U32) && channels == 4 && stride != Some(4);
        // Plain `char` buffers hold pixel bytes far more often than negative numbers.
        let scalar = if scalar == Scalar::I8 { Scalar::U8 } else { scalar };
        match lanes {
            1 if packed => Ok(Self { layout, scalar: Scalar::U8, stride: 4, elements: 1 }),
            1 => Ok(Self { layout, scalar, stride: channels, elements: channels }),
            _ if channels * scalar.size() > element.size => {
                Err(format!("{} has too few lanes for {}", element.name, layout.name()))
            }
            _ => Ok(Self { layout, scalar, stride: element.size / scalar.size(), elements: 1 }),
        }
    }

    /// The layout that a buffer most likely has.
    pub fn guess(element: &Type, stride: Option<usize>) -> Option<Layout> {
        Some(match (element.uniform()?, stride) {
            ((_, 1), Some(stride)) => Layout::of(stride),
            ((Scalar::I32 | Scalar::U32, 1), None) => Layout::Bgrx,
            ((_, 3), _) if !element.is_struct() => Layout::Rgbx,
            ((_, lanes), _) => Layout::of(lanes),
        })
    }

    pub fn bytes(&self) -> usize {
        self.stride * self.scalar.size()
    }

    /// The value of a channel at full brightness.
    pub fn white(&self) -> f64 {
        match self.scalar {
            Scalar::U16 => 65535.0,
            scalar if scalar.is_float() => 1.0,
            _ => 255.0,
        }
    }

    /// Stores a colour, whose channels are 0..1, with `white` standing for 1.
    pub fn write(&self, [red, green, blue, alpha]: [f64; 4], white: f64, bytes: &mut [u8]) {
        let channels = match self.layout {
            Layout::Gray if red == green && green == blue => [red; 4],
            Layout::Gray => [0.2126 * red + 0.7152 * green + 0.0722 * blue; 4],
            Layout::Bgr | Layout::Bgrx => [blue, green, red, alpha],
            _ => [red, green, blue, alpha],
        };
        for (channel, bytes) in channels.into_iter().zip(bytes.chunks_exact_mut(self.scalar.size())) {
            let rounding = if self.scalar.is_float() { 0.0 } else { 0.5 };
            self.scalar.write(Number::Real(channel * white + rounding), bytes);
        }
    }
}
