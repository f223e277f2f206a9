//! NumPy's `.npy` files.

mod header;

use crate::plan::{
    contents::Input,
    memory::{Extent, Memory},
    types::Type,
};
use anyhow::ensure;
use header::{Header, type_code};
use npyz::{DType, WriterBuilder};
use std::io::Write;

/// The file's elements, little-endian and in C's order.
pub fn read(file: &[u8], key: u64) -> anyhow::Result<Input> {
    let (Header { shape, fortran_order, element }, bytes) = header::split(file)?;
    let size = element.size;
    let needed = shape.iter().copied().fold(size, usize::saturating_mul);
    ensure!(needed > 0, "it is empty");
    ensure!(bytes.len() >= needed, "it has {} bytes of data, and its shape {shape:?} needs {needed}", bytes.len());
    let mut data = bytes[..needed].to_vec();
    if fortran_order {
        let sides: Vec<_> = shape.iter().copied().filter(|&side| side > 1).collect();
        for (index, element) in data.chunks_exact_mut(size).enumerate() {
            // The digits of the index, in the other order.
            let (_, at) =
                sides.iter().rev().fold((index, 0), |(rest, at), side| (rest / side, at * side + rest % side));
            element.copy_from_slice(&bytes[at * size..][..size]);
        }
    }
    for field in element.big_endian.iter().map(|&index| &element.fields[index]) {
        let width = field.scalar.size();
        for record in data.chunks_exact_mut(size) {
            record[field.offset..][..field.lanes * width].chunks_exact_mut(width).for_each(<[u8]>::reverse);
        }
    }
    let element = Type { name: "record".into(), size, fields: element.fields, has_unknown_members: false };
    let scalar = (!element.is_struct()).then(|| element.fields[0].scalar);
    let record = element.is_struct().then_some(element);
    Ok(Input { key, shape, scalar, record, picture: false, bytes: data })
}

/// Writes the file for a memory's `bytes`. Padding is left out.
pub fn write(file: &mut impl Write, memory: &Memory, extent: Extent, bytes: &[u8]) -> anyhow::Result<()> {
    let element = &memory.element;
    let mut shape: Vec<_> = extent.sides[..extent.rank()].iter().rev().copied().collect();
    let lanes = if element.is_struct() { 1 } else { element.fields[0].lanes };
    shape.extend([memory.count(extent) / extent.items(), lanes].into_iter().filter(|&axis| axis > 1));
    let shape: Vec<_> = shape.into_iter().map(|side| side as u64).collect();
    npyz::WriteOptions::new_header_only()
        .dtype(dtype(element)?)
        .shape(&shape)
        .writer(&mut *file)
        .write_header_only()?;
    if element.fields.is_empty() || element.numbers().map(|(scalar, _)| scalar.size()).sum::<usize>() == element.size {
        return Ok(file.write_all(bytes)?);
    }
    for element_bytes in bytes.chunks_exact(element.size) {
        for field in &element.fields {
            file.write_all(&element_bytes[field.offset..][..field.lanes * field.scalar.size()])?;
        }
    }
    Ok(())
}

fn dtype(element: &Type) -> std::io::Result<DType> {
    let fields: Vec<_> = (element.fields.iter())
        .map(|field| {
            let lanes = if field.lanes > 1 { format!(", ({},)", field.lanes) } else { String::new() };
            format!("('{}', '{}'{lanes})", field.path.trim_start_matches('.'), type_code(field.scalar))
        })
        .collect();
    DType::parse(&match &element.fields[..] {
        [] => format!("'|V{}'", element.size),
        [only] if only.path.is_empty() => format!("'{}'", type_code(only.scalar)),
        _ => format!("[{}]", fields.join(", ")),
    })
}
