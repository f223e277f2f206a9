//! What memory holds before any kernel has run.

use super::{
    number::{Number, Scalar},
    pixels::{Layout, Pixels},
    records::Move,
    types::Type,
};
use crate::hash::key;
use serde::{Deserialize, Serialize};
use std::{collections::HashMap, path::PathBuf, sync::Arc};

/// The files that have been read for `@load`s, or for each the reason why it could not be.
pub type Inputs = HashMap<InputRequest, Result<Arc<Input>, String>>;

/// What one `@load` asks for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InputRequest {
    pub path: PathBuf,
    pub raw: Option<Raw>,
}

/// The type and size of a headerless file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Raw {
    pub scalar: Scalar,
    pub size: [usize; 2],
}

/// A decoded file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Input {
    /// The hash of the file.
    pub key: u64,
    /// Slowest axis first. A picture's is height, width, channels.
    pub shape: Vec<usize>,
    /// `None` for an array of records.
    pub scalar: Option<Scalar>,
    /// The layout of those records.
    pub record: Option<Type>,
    /// Its numbers are brightnesses, to be scaled to the memory's type.
    pub picture: bool,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

/// A recipe, so that large contents are only made where and when the memory is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Contents {
    Zero,
    /// Whole elements, repeated.
    Pattern(#[serde(with = "serde_bytes")] Vec<u8>),
    Random {
        element: Type,
        range: Option<[Number; 2]>,
        seed: u64,
    },
    Sample(Pixels),
    /// A file's pixels, of `channels` numbers each.
    Picture {
        input: Arc<Input>,
        channels: usize,
        pixels: Pixels,
        white: f64,
    },
    /// A file's numbers, in order.
    Numbers {
        input: Arc<Input>,
        element: Type,
    },
    /// A file's records, field by field.
    Records {
        input: Arc<Input>,
        element_size: usize,
        moves: Vec<Move>,
        /// Each element begins as a copy of its record's bytes, for the members that no move reaches.
        over_copy: bool,
    },
}

impl Contents {
    /// For memories of one type and size, the same only where the bytes are.
    pub fn key(&self) -> u64 {
        let details = match self {
            Self::Zero => 0,
            Self::Sample(pixels) => key(pixels),
            Self::Pattern(bytes) => key(bytes),
            Self::Random { range, seed, .. } => key((range.map(|ends| ends.map(|end| end.to_string())), seed)),
            Self::Picture { input, pixels, white, .. } => key((input.key, pixels, white.to_bits())),
            Self::Numbers { input, .. } => input.key,
            Self::Records { input, moves, over_copy, .. } => key((input.key, moves, over_copy)),
        };
        key((std::mem::discriminant(self), details))
    }

    /// `values` in a cycle over the numbers of `element`s.
    pub fn cycle(element: &Type, values: &[Number]) -> Result<Self, String> {
        let numbers = element.numbers().count();
        if numbers == 0 {
            return Err(format!("the fields of {} are unknown", element.name));
        }
        let elements = (1..=values.len()).find(|count| (count * numbers).is_multiple_of(values.len())).unwrap_or(1);
        let mut bytes = vec![0; elements * element.size];
        for ((scalar, offset), &value) in slots(element, elements).zip(values.iter().cycle()) {
            scalar.check(value)?;
            scalar.write(value, &mut bytes[offset..]);
        }
        Ok(Self::Pattern(bytes))
    }

    /// The `length` bytes of a memory that is `width` pixels wide.
    pub fn bytes(&self, length: usize, width: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        match self {
            Self::Zero => {}
            Self::Pattern(pattern) => {
                bytes.chunks_mut(pattern.len().max(1)).for_each(|part| part.copy_from_slice(&pattern[..part.len()]));
            }
            Self::Random { element, range, seed } => {
                for (index, (scalar, offset)) in slots(element, length / element.size).enumerate() {
                    let bits = xxhash_rust::xxh3::xxh3_64_with_seed(&(index as u64).to_le_bytes(), *seed);
                    scalar.write(random(scalar, *range, bits), &mut bytes[offset..]);
                }
            }
            Self::Sample(pixels) => {
                let height = (length / pixels.bytes() / width) as f64;
                for (index, pixel) in bytes.chunks_exact_mut(pixels.bytes()).enumerate() {
                    let x = ((index % width) as f64 + 0.5 - width as f64 / 2.0) / height;
                    pixels.write(sample(x, ((index / width) as f64 + 0.5) / height), pixels.white(), pixel);
                }
            }
            // A photograph's bytes mostly stay as they are, and copying them is many times faster.
            Self::Picture { input, channels: channels @ 3.., pixels, white: 255.0 }
                if (input.scalar, pixels.scalar, pixels.stride) == (Some(Scalar::U8), Scalar::U8, 4)
                    && matches!(pixels.layout, Layout::Rgba | Layout::Rgbx) =>
            {
                for (from, to) in input.bytes.chunks_exact(*channels).zip(bytes.as_chunks_mut().0) {
                    *to = [from[0], from[1], from[2], from.get(3).copied().unwrap_or(255)];
                }
            }
            Self::Picture { input, channels, pixels, white } => {
                let scalar = input.scalar.unwrap_or(Scalar::U8);
                let full = scalar.limits().map_or(1.0, |(_, most)| most as f64);
                let from = input.bytes.chunks_exact(channels * scalar.size());
                for (from, to) in from.zip(bytes.chunks_exact_mut(pixels.bytes())) {
                    let channel = |index: usize| scalar.read(&from[index * scalar.size()..]).real() / full;
                    let color = match channels {
                        1 | 2 => [channel(0), channel(0), channel(0), if *channels == 2 { channel(1) } else { 1.0 }],
                        _ => [channel(0), channel(1), channel(2), if *channels == 4 { channel(3) } else { 1.0 }],
                    };
                    pixels.write(color, *white, to);
                }
            }
            Self::Numbers { input, element } => match input.scalar {
                Some(from) if !input.fits_as_is(element) => {
                    let numbers = input.bytes.chunks_exact(from.size()).map(|bytes| from.read(bytes));
                    for ((scalar, offset), number) in slots(element, length / element.size).zip(numbers) {
                        scalar.write(number, &mut bytes[offset..]);
                    }
                }
                _ => bytes.iter_mut().zip(&input.bytes).for_each(|(to, from)| *to = *from),
            },
            Self::Records { input, element_size, moves, over_copy } => {
                for (record, element) in input.records().zip(bytes.chunks_exact_mut(*element_size)) {
                    if *over_copy {
                        element.copy_from_slice(record);
                    }
                    for &Move { from: (from, source), to: (to, target) } in moves {
                        match from == to {
                            true => element[target..][..to.size()].copy_from_slice(&record[source..][..to.size()]),
                            false => to.write(from.read(&record[source..]), &mut element[target..]),
                        }
                    }
                }
            }
        }
        bytes
    }
}

impl Input {
    pub(super) fn records(&self) -> impl Iterator<Item = &[u8]> {
        self.record.iter().flat_map(|record| self.bytes.chunks_exact(record.size))
    }

    /// Whether its bytes already are `element`s.
    pub(super) fn fits_as_is(&self, element: &Type) -> bool {
        self.scalar.is_none_or(|scalar| element.uniform() == Some((scalar, element.size / scalar.size())))
    }
}

/// The type and offset of every number in `count` elements.
fn slots(element: &Type, count: usize) -> impl Iterator<Item = (Scalar, usize)> {
    (0..count)
        .flat_map(move |index| element.numbers().map(move |(scalar, offset)| (scalar, index * element.size + offset)))
}

fn random(scalar: Scalar, range: Option<[Number; 2]>, bits: u64) -> Number {
    match scalar.limits() {
        Some(limits) => {
            let whole = |end| if let Number::Whole(whole) = scalar.convert(end) { whole } else { 0 };
            let (least, most) = range.map_or(limits, |[least, most]| (whole(least), whole(most)));
            Number::Whole(least + ((u128::from(bits) * (most - least + 1) as u128) >> 64) as i128)
        }
        None => {
            let [least, most] = range.map_or([0.0, 1.0], |ends| ends.map(Number::real));
            Number::Real(least + (most - least) * (bits >> 40) as f64 / f64::from((1 << 24) - 1))
        }
    }
}

/// The sample picture: balloons over hills and a chequered plain. It has edges, gradients and
/// fine detail for filters to work on. `x` is 0 in the middle, and `y` runs down from 0 to 1.
fn sample(x: f64, y: f64) -> [f64; 4] {
    use glam::{DVec2, DVec3, dvec2, dvec3};
    let at = dvec2(x, y);
    let sun = at.distance(dvec2(0.35, 0.42));
    let mut color = dvec3(0.13, 0.25, 0.6).lerp(dvec3(1.0, 0.62, 0.35), (y * 1.6).min(1.0));
    color = if sun < 0.09 { dvec3(1.0, 0.95, 0.75) } else { color + dvec3(0.4, 0.3, 0.1) * (0.09 / sun).powi(2) };
    let ridge = |phase: f64| (phase.rem_euclid(2.0) - 1.0).abs();
    for (layer, tint) in [(1.0, dvec3(0.5, 0.33, 0.5)), (2.0, dvec3(0.27, 0.22, 0.42)), (3.0, dvec3(0.12, 0.16, 0.28))]
    {
        if y > 0.36 + 0.07 * layer + 0.1 * ridge(x * (2.0 + layer) + layer * 1.3) + 0.02 * ridge(x * 17.0 + layer) {
            color = tint;
        }
    }
    if y > 0.72 {
        let depth = 1.0 / (y - 0.62);
        let dark = ((x * depth * 2.0).floor() + (depth * 1.5).floor()).rem_euclid(2.0) == 0.0;
        color = if dark { dvec3(0.08, 0.32, 0.25) } else { dvec3(0.55, 0.78, 0.42) } * (y * 1.5 - 0.45);
    }
    let balloons: [(DVec2, f64, DVec3); 3] = [
        (dvec2(-0.35, 0.3), 0.16, dvec3(0.9, 0.15, 0.2)),
        (dvec2(0.02, 0.18), 0.08, dvec3(0.1, 0.7, 0.75)),
        (dvec2(0.62, 0.2), 0.05, dvec3(0.95, 0.8, 0.1)),
    ];
    for (centre, radius, tint) in balloons {
        let on = (at - centre) / radius;
        if on.length_squared() < 1.0 {
            let stripe = ridge(on.x / (1.0 - on.y * on.y).sqrt() * 3.0) < 0.5;
            color = if stripe { tint } else { DVec3::splat(0.95) } * (0.75 + 0.25 * (on.x - on.y) / 1.5);
        } else if on.x.abs() < 0.18 && (1.2..1.45).contains(&on.y)
            || (on.x.abs() - 0.16).abs() < 0.015 && (0.9..1.2).contains(&on.y)
        {
            color = dvec3(0.25, 0.14, 0.08);
        }
    }
    color.min(DVec3::ONE).extend(1.0).to_array()
}
