//! The header of a `.npy` file: a Python literal, read in time and memory that its own length bounds.

use crate::plan::{
    number::Scalar,
    types::{Field, MAX_FIELDS},
};
use anyhow::{Context, bail, ensure};
use npyz::{Endianness, TypeChar, TypeStr};
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;
use std::sync::LazyLock;

const MAX_HEADER_BYTES: usize = 1 << 20;

pub struct Header {
    /// Slowest axis first.
    pub shape: Vec<usize>,
    pub fortran_order: bool,
    pub element: Element,
}

#[derive(Default)]
pub struct Element {
    pub size: usize,
    /// As in a kernel's type: a plain number is one field with no path, and mere bytes have none.
    pub fields: Vec<Field>,
    /// The indices of the fields that are big-endian.
    pub big_endian: Vec<usize>,
}

#[derive(Deserialize)]
struct Written {
    descr: Value,
    fortran_order: bool,
    shape: Vec<usize>,
}

/// As NumPy spells it, such as `<f4`.
pub fn type_code(scalar: Scalar) -> String {
    let order = if scalar.size() == 1 { '|' } else { '<' };
    format!("{order}{}{}", &scalar.code()[..1], scalar.size())
}

/// The header of `file`, and the data after it.
pub fn split(file: &[u8]) -> anyhow::Result<(Header, &[u8])> {
    let (length, rest) = match file.strip_prefix(b"\x93NUMPY") {
        Some([1, _, low, high, rest @ ..]) => (u16::from_le_bytes([*low, *high]).into(), rest),
        Some([2 | 3, _, a, b, c, d, rest @ ..]) => (u32::from_le_bytes([*a, *b, *c, *d]) as usize, rest),
        _ => bail!("it does not begin as a .npy file does"),
    };
    let (text, data) = (rest.split_at_checked(length))
        .with_context(|| format!("its header claims {length} bytes, and the whole file has {}", file.len()))?;
    ensure!(length <= MAX_HEADER_BYTES, "its header has {length} bytes, and the limit is {MAX_HEADER_BYTES}");
    let written: Written =
        serde_json::from_str(&as_json(&String::from_utf8_lossy(text))).context("its header cannot be read")?;
    let mut element = Element::default();
    element.add(&written.descr, "", 1)?;
    Ok((Header { shape: written.shape, fortran_order: written.fortran_order, element }, data))
}

/// Respells a Python literal of strings, numbers, booleans, tuples, lists and dictionaries.
fn as_json(literal: &str) -> String {
    static PIECE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r#"(?<text>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")|(?:,\s*)?(?<close>[)\]}])|(?<long>[0-9]+)L|\(|True|False"#;
        Regex::new(pattern).expect("a valid pattern")
    });
    let respell = |piece: &Captures| match piece.name("text").map(|text| text.as_str()) {
        Some(text) => Value::from(&text[1..text.len() - 1]).to_string(),
        None => {
            let bare = piece.name("close").or(piece.name("long")).map_or(&piece[0], |part| part.as_str());
            bare.to_lowercase().replace('(', "[").replace(')', "]")
        }
    };
    PIECE.replace_all(literal, respell).into_owned()
}

impl Element {
    /// Appends `count` items of the type that `description` gives, under `path`.
    fn add(&mut self, description: &Value, path: &str, count: usize) -> anyhow::Result<()> {
        let members = match description {
            Value::String(code) => return self.add_numbers(code, path, count),
            Value::Array(members) => members,
            _ => bail!("its header names no type"),
        };
        for _ in 0..count {
            let fields_before = self.fields.len();
            for member in members {
                // A name may come with a title, which stands before it.
                let name = member[0].as_str().or(member[0][1].as_str()).context("a field has no name")?;
                let sides = Option::<Vec<usize>>::deserialize(&member[2]).context("a field's shape cannot be read")?;
                let count = sides.into_iter().flatten().fold(1, usize::saturating_mul);
                self.add(&member[1], &format!("{path}.{name}"), count)?;
            }
            ensure!(self.fields.len() > fields_before, "it has a record with no numbers in it");
        }
        Ok(())
    }

    fn add_numbers(&mut self, code: &str, path: &str, lanes: usize) -> anyhow::Result<()> {
        ensure!(!code.contains('O'), "it holds Python objects");
        let parsed: TypeStr = code.parse().ok().with_context(|| format!("`{code}` is no type of NumPy"))?;
        let scalar = match parsed.type_char() {
            TypeChar::Bool => Some(Scalar::U8),
            _ => Scalar::ALL.into_iter().find(|&scalar| type_code(scalar)[1..] == code[1..]),
        };
        // In a record, what is no number counts as padding. A kernel that wants such a field is told so.
        let is_passed_over = parsed.type_char() == TypeChar::RawData || !path.is_empty();
        ensure!(scalar.is_some() || is_passed_over, "it holds {code}, and not plain numbers");
        if let Some(scalar) = scalar.filter(|_| lanes > 0) {
            ensure!(self.fields.len() < MAX_FIELDS, "its records have more than {MAX_FIELDS} fields");
            self.big_endian.extend((parsed.endianness() == Endianness::Big).then_some(self.fields.len()));
            self.fields.push(Field { path: path.into(), offset: self.size, scalar, lanes, declared: None });
        }
        let bytes = parsed.num_bytes().and_then(|size| size.checked_mul(lanes)?.checked_add(self.size));
        self.size = bytes.context("its elements are too large")?;
        Ok(())
    }
}
