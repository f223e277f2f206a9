//! Numbers as users write them, and as devices store them.

use Scalar::F16;
use Scalar::F32;
use Scalar::F64;
use Scalar::I8;
use Scalar::I16;
use Scalar::I32;
use Scalar::I64;
use Scalar::U8;
use Scalar::U16;
use Scalar::U32;
use Scalar::U64;
use half::f16;
use serde::Deserialize;
use serde::Serialize;
use std::fmt;

/// Whole numbers stay exact, so that a 64-bit seed arrives as typed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Number {
    Whole(i128),
    Real(f64),
}

impl Number {
    /// Reads a decimal or hexadecimal number, with any C suffix.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase().replace('−', "-");
        let (sign, digits) = text.strip_prefix('-').map_or((1, text.trim_start_matches('+')), |rest| (-1, rest));
        if let Some(hex) = digits.strip_prefix("0x") {
            return u64::from_str_radix(hex.trim_end_matches(['u', 'l']), 16)
                .ok()
                .map(|n| Self::Whole(sign * i128::from(n)));
        }
        if let Ok(whole) = digits.trim_end_matches(['u', 'l']).parse::<u64>() {
            return Some(Self::Whole(sign * i128::from(whole)));
        }
        let real: f64 = digits.strip_suffix(['f', 'h', 'l']).unwrap_or(digits).parse().ok()?;
        (real.is_finite() && !digits.starts_with('-')).then_some(Self::Real(sign as f64 * real))
    }

    pub fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }

    /// The number with the fewest digits that is the same `float`: 0.1, and not 0.10000000149.
    pub fn as_short_as_a_float(self) -> Self {
        match self {
            Self::Real(real) => Self::Real((real as f32).to_string().parse().unwrap_or(real)),
            whole => whole,
        }
    }

    fn whole(self) -> i128 {
        match self {
            Self::Whole(whole) => whole,
            Self::Real(real) => real as i128,
        }
    }
}

impl From<usize> for Number {
    fn from(whole: usize) -> Self {
        Self::Whole(whole as i128)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Whole(whole) => write!(f, "{whole}"),
            Self::Real(real) if f64::from(real as f32) == real => write!(f, "{:?}", real as f32),
            Self::Real(real) => write!(f, "{real:?}"),
        }
    }
}

/// A number type of OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

impl Scalar {
    pub const ALL: [Self; 11] = [I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64];

    /// Its name in OpenCL C.
    pub fn name(self) -> &'static str {
        ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"][self as usize]
    }

    /// Its name in `@load … raw`.
    pub fn code(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn size(self) -> usize {
        [1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8][self as usize]
    }

    pub fn is_float(self) -> bool {
        matches!(self, F16 | F32 | F64)
    }

    /// The least and greatest value of an integer type.
    pub fn limits(self) -> Option<(i128, i128)> {
        let bits = 8 * self.size();
        match self {
            I8 | I16 | I32 | I64 => Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
            U8 | U16 | U32 | U64 => Some((0, (1 << bits) - 1)),
            F16 | F32 | F64 => None,
        }
    }

    /// Why `number` cannot be stored in this type, if it cannot.
    pub fn check(self, number: Number) -> Result<(), String> {
        let (real, name) = (number.real(), self.name());
        match self.limits() {
            Some(_) if real.fract() != 0.0 => Err(format!("{number} does not fit {name}, which holds whole numbers")),
            Some((least, most)) if !(least..=most).contains(&number.whole()) => {
                Err(format!("{number} does not fit {name}, which holds {least} to {most}"))
            }
            None if real.is_finite() && !self.convert(number).real().is_finite() => {
                Err(format!("{number} is too large for {name}"))
            }
            _ => Ok(()),
        }
    }

    /// `number` as this type would hold it.
    pub fn convert(self, number: Number) -> Number {
        let mut bytes = [0; 8];
        self.write(number, &mut bytes);
        self.read(&bytes)
    }

    /// Stores `number` at the start of `bytes`. Integers round towards zero and saturate.
    pub fn write(self, number: Number, bytes: &mut [u8]) {
        let bits = match (self, self.limits()) {
            (_, Some((least, most))) => number.whole().clamp(least, most) as u64,
            (F16, _) => f16::from_f64(number.real()).to_bits().into(),
            (F32, _) => (number.real() as f32).to_bits().into(),
            _ => number.real().to_bits(),
        };
        bytes[..self.size()].copy_from_slice(&bits.to_le_bytes()[..self.size()]);
    }

    /// The number at the start of `bytes`.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> Number {
        fn take<T: bytemuck::Pod>(bytes: &[u8]) -> T {
            bytemuck::pod_read_unaligned(&bytes[..size_of::<T>()])
        }
        match self {
            I8 => Number::Whole(take::<i8>(bytes).into()),
            U8 => Number::Whole(bytes[0].into()),
            I16 => Number::Whole(take::<i16>(bytes).into()),
            U16 => Number::Whole(take::<u16>(bytes).into()),
            I32 => Number::Whole(take::<i32>(bytes).into()),
            U32 => Number::Whole(take::<u32>(bytes).into()),
            I64 => Number::Whole(take::<i64>(bytes).into()),
            U64 => Number::Whole(take::<u64>(bytes).into()),
            F16 => Number::Real(f16::from_bits(take(bytes)).into()),
            F32 => Number::Real(take::<f32>(bytes).into()),
            F64 => Number::Real(take(bytes)),
        }
    }
}
