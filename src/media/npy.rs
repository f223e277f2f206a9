//! NumPy's `.npy` files.

use crate::plan::{Extent, contents::Input, memory::Memory, number::Scalar, types::Type};
use anyhow::{Context, bail, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriterBuilder};

fn code(scalar: Scalar) -> String {
    let order = if scalar.size() == 1 { '|' } else { '<' };
    format!("{order}{}{}", &scalar.code()[..1], scalar.size())
}

pub fn read(mut bytes: &[u8], key: u64) -> anyhow::Result<Input> {
    let header = NpyHeader::from_reader(&mut bytes)?;
    let dtype = header.dtype();
    let (scalar, swap) = match &dtype {
        DType::Plain(plain) if plain.type_char() == TypeChar::Bool => (Some(Scalar::U8), false),
        DType::Plain(plain) => {
            let scalar = Scalar::ALL.into_iter().find(|&scalar| code(scalar)[1..] == plain.to_string()[1..]);
            (
                Some(scalar.with_context(|| format!("it holds {plain}, and not plain numbers"))?),
                plain.endianness() == Endianness::Big,
            )
        }
        _ if dtype.uses_pickled_array() => bail!("it holds Python objects"),
        _ => (None, false),
    };
    let size = dtype.num_bytes().context("its elements have no fixed size")?;
    let shape: Vec<_> = header.shape().iter().map(|&side| side as usize).collect();
    let needed = shape.iter().copied().fold(size, usize::saturating_mul);
    ensure!(needed > 0, "it is empty");
    ensure!(bytes.len() >= needed, "it has {} bytes of data, and its shape {shape:?} needs {needed}", bytes.len());
    let mut data = bytes[..needed].to_vec();
    if header.order() == Order::Fortran {
        for (index, element) in data.chunks_exact_mut(size).enumerate() {
            let axes = shape.iter().zip(header.strides()).rev();
            let (_, at) =
                axes.fold((index, 0), |(rest, at), (side, &stride)| (rest / side, at + rest % side * stride as usize));
            element.copy_from_slice(&bytes[at * size..][..size]);
        }
    }
    if swap {
        data.chunks_exact_mut(size).for_each(<[u8]>::reverse);
    }
    Ok(Input { key, shape, scalar, picture: false, bytes: data })
}

/// The file for a memory's `bytes`. Padding is left out.
pub fn write(memory: &Memory, extent: Extent, bytes: &[u8]) -> anyhow::Result<Vec<u8>> {
    let element = &memory.element;
    let mut shape: Vec<_> = extent.sides[..extent.rank()].iter().rev().copied().collect();
    let lanes = if element.is_struct() { 1 } else { element.fields[0].lanes };
    shape.extend([memory.count(extent) / extent.items(), lanes].into_iter().filter(|&axis| axis > 1));
    let mut packed = Vec::with_capacity(bytes.len());
    if element.fields.is_empty() || element.numbers().map(|(scalar, _)| scalar.size()).sum::<usize>() == element.size {
        packed.extend_from_slice(bytes);
    } else {
        for element_bytes in bytes.chunks_exact(element.size) {
            element
                .numbers()
                .for_each(|(scalar, offset)| packed.extend_from_slice(&element_bytes[offset..][..scalar.size()]));
        }
    }
    let shape: Vec<_> = shape.into_iter().map(|side| side as u64).collect();
    let mut file = npyz::WriteOptions::new_header_only()
        .dtype(dtype(element)?)
        .shape(&shape)
        .writer(Vec::new())
        .write_header_only()?;
    file.extend(packed);
    Ok(file)
}

fn dtype(element: &Type) -> std::io::Result<DType> {
    let fields: Vec<_> = (element.fields.iter())
        .map(|field| {
            let lanes = if field.lanes > 1 { format!(", ({},)", field.lanes) } else { String::new() };
            format!("('{}', '{}'{lanes})", field.path.trim_start_matches('.'), code(field.scalar))
        })
        .collect();
    DType::parse(&match &element.fields[..] {
        [] => format!("'|V{}'", element.size),
        [only] if only.path.is_empty() => format!("'{}'", code(only.scalar)),
        _ => format!("[{}]", fields.join(", ")),
    })
}
