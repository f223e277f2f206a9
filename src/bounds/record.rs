//! What the host tells a checked kernel, and what the first work-item that strays tells the host.
//!
//! The record is a buffer of 64-bit words: the [`Site`] (0 while all is well), the address, and
//! then where each argument starts.

use super::ptx::Space;
use crate::{
    diagnostics::stray::{Deed, Miss, Stray},
    plan::reflection,
};

/// The words of the record before those of the arguments.
pub const HEAD: usize = 2;
/// An address is put down to the nearest argument, if it is no farther from it than this.
const NEAR: u64 = 1 << 20;

/// The memory behind one argument. All is 0 for an argument that is no pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    pub bytes: u64,
    /// How far outside it a read is harmless.
    pub slack: u64,
    /// The size of an element, if it is known.
    pub element: Option<u64>,
}

impl Bounds {
    /// The bytes that one takes in the kernel's argument.
    pub const SIZE: usize = 16;

    /// The bounds as that argument. PTX has no empty arrays, so it has one entry too many.
    pub fn argument(all: &[Self]) -> Vec<u8> {
        let all = all.iter().copied().chain([Self::default()]);
        all.flat_map(|bounds| [bounds.bytes, bounds.slack]).flat_map(u64::to_ne_bytes).collect()
    }
}

/// One checked instruction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site {
    pub deed: Deed,
    pub space: Space,
    pub bytes: u8,
    /// The only argument that its address can come from.
    pub argument: Option<usize>,
    /// The first token of its line in the source.
    pub token: Option<usize>,
}

const DEEDS: [Deed; 4] = [Deed::Read, Deed::Write, Deed::Paint, Deed::Trap];

impl Site {
    /// Never 0.
    pub fn word(self) -> u64 {
        let deed = DEEDS.iter().position(|&deed| deed == self.deed).unwrap_or_default() as u64;
        let [argument, token] = [self.argument, self.token].map(|index| index.map_or(0, |index| index as u64 + 1));
        self.space as u64 | deed << 4 | u64::from(self.bytes) << 8 | argument << 16 | token << 32
    }

    pub(super) fn of(word: u64) -> Option<Self> {
        let field = |from: u32, bits: u32| (word >> from & ((1 << bits) - 1)) as usize;
        Some(Self {
            space: *Space::ALL.get(field(0, 4).checked_sub(1)?)?,
            deed: *DEEDS.get(field(4, 4))?,
            bytes: field(8, 8) as u8,
            argument: field(16, 16).checked_sub(1),
            token: field(32, 32).checked_sub(1),
        })
    }
}

/// What a record says, if a work-item has strayed.
pub fn read(record: &[u64], bounds: &[Bounds]) -> Option<Stray> {
    let (&[site, address], starts) = record.split_first_chunk::<HEAD>()?;
    let site = Site::of(site)?;
    let space = match site.space {
        Space::Global => Some(reflection::Space::Global),
        Space::Const => Some(reflection::Space::Constant),
        Space::Shared => Some(reflection::Space::Local),
        Space::Local => Some(reflection::Space::Private),
        Space::Generic => None,
    };
    let misses = bounds.iter().zip(starts).enumerate().map(|(argument, (bounds, &start))| Miss {
        argument,
        offset: address.wrapping_sub(start) as i64,
        bytes: bounds.bytes,
        element: bounds.element,
    });
    let distance = |miss: &Miss| match u64::try_from(miss.offset) {
        Ok(offset) => offset.saturating_sub(miss.bytes),
        Err(_) => miss.offset.unsigned_abs(),
    };
    // Local and constant variables lie close to arguments, so nearness says nothing there.
    let may_be_meant = |miss: &Miss| match site.argument {
        Some(argument) => miss.argument == argument,
        None => {
            matches!(site.deed, Deed::Read | Deed::Write)
                && matches!(site.space, Space::Global | Space::Generic)
                && miss.element.is_some()
                && distance(miss) <= NEAR
        }
    };
    let misaligned = !address.is_multiple_of(site.bytes.max(1).into());
    Some(Stray {
        deed: site.deed,
        space,
        misaligned: misaligned.then_some(site.bytes),
        miss: misses.filter(may_be_meant).min_by_key(distance),
        token: site.token,
    })
}
