//! `@load`: how a file's numbers become a memory's.

use super::Binder;
use crate::{
    finding::{Code, Finding},
    plan::{
        contents::{Contents, Input, InputRequest, Inputs, Raw},
        memory::{Extent, Memory, Size},
        number::Scalar,
        preset::check_size,
        records::{self, Conversion, Move},
        types::Type,
    },
    source::annotation::Annotation,
};
use std::sync::Arc;

pub(super) struct LoadedInput<'a> {
    annotation: &'a Annotation,
    input: Arc<Input>,
}

impl Binder<'_> {
    pub(super) fn read_input<'a>(
        &self,
        load: &'a Annotation,
        memory: &mut Memory,
        inputs: &Inputs,
    ) -> Result<LoadedInput<'a>, Finding> {
        let raw = match &load.arguments[1..] {
            [] => None,
            [raw, code, size @ ..] if raw.eq_ignore_ascii_case("raw") && size.len() == 2 => {
                let scalar = Scalar::ALL.into_iter().find(|s| code.eq_ignore_ascii_case(&s.code()) || code == s.name());
                let codes = Scalar::ALL.map(Scalar::code).join(", ");
                let scalar = scalar.ok_or_else(|| load.error(format!("`{code}` is none of {codes}")))?;
                let size = self.constants(load, size)?;
                let size = check_size([0, 1].map(|axis| size[axis].real() as usize)).map_err(|why| load.error(why))?;
                Some(Raw { scalar, size })
            }
            _ => {
                return Err(
                    load.error("after the path comes `raw TYPE W H` or nothing; put a path with spaces in quotes")
                );
            }
        };
        let path = load.path(&load.arguments[0]);
        let request = InputRequest { path: path.clone(), raw };
        let answer = inputs.get(&request).cloned().unwrap_or_else(|| Err("it has not been read".into()));
        self.wanted_inputs.borrow_mut().push(request);
        let input = answer.map_err(|why| {
            let hint = match raw {
                Some(_) => "Check the path, and that TYPE, W and H are those of the file.",
                None => "A path is relative to the file that it is written in. PNG, JPEG, EXR and .npy files load.",
            };
            Finding { code: Code::Input, ..load.error(why).hint(hint) }
        })?;
        (memory.file, memory.place) = (Some(path), load.place.clone());
        Ok(LoadedInput { annotation: load, input })
    }
}

impl LoadedInput<'_> {
    /// The channels of a pixel, if the file's last axis looks like them.
    fn channels(&self) -> Option<usize> {
        match self.input.shape[..] {
            [_, _, channels @ 1..=4] if self.input.record.is_none() => Some(channels),
            _ => None,
        }
    }

    /// The scalar and the channels that an image needs to hold the file.
    pub fn format(&self) -> (Scalar, usize) {
        let channels = self.channels().unwrap_or(1);
        (self.input.scalar.unwrap_or(Scalar::U8), if self.input.picture { 4 } else { channels.next_power_of_two() })
    }

    /// The scalars in a pixel of an array, which a buffer takes over as they are.
    pub fn stride(&self) -> Option<usize> {
        if self.input.picture { None } else { Some(self.channels().unwrap_or(1)) }
    }

    /// Returns a warning, if there is cause for one.
    pub fn fill(self, memory: &mut Memory) -> Result<Option<Finding>, Finding> {
        let (input, element) = (&self.input, &memory.element);
        let refuse = |why: String| {
            let hint = format!("`{}` is a {}.", memory.name, memory.describe());
            Finding { code: Code::Input, ..self.annotation.error(why).hint(hint) }
        };
        let each = element.numbers().count().max(1);
        let widened = each == 4 && self.channels() == Some(3);
        if input.picture || widened {
            let pixels = memory.pixels.ok_or_else(|| refuse(format!("{} cannot hold a pixel", element.name)))?;
            let full = input.scalar.and_then(Scalar::limits).map_or(1.0, |(_, most)| most as f64);
            let keeps_numbers = !input.picture
                || !pixels.scalar.is_float() && pixels.scalar.size() > 1 && memory.unit() == 1.0 && full > 1.0;
            let white = if keeps_numbers { full } else { pixels.white() };
            memory.size = Size::Fixed(Extent { sides: [input.shape[1], input.shape[0], 1], pixels: true });
            memory.contents = Contents::Picture { input: input.clone(), channels: input.shape[2], pixels, white };
            return Ok(None);
        }

        let numbers: usize = input.shape.iter().product();
        let mut warning = None;
        let (count, contents) = match &input.record {
            Some(record) => {
                let (contents, guessed) = converted_records(input, record, element).map_err(refuse)?;
                warning = (!guessed.is_empty()).then(|| self.taken_in_order(&guessed));
                (numbers, contents)
            }
            None if numbers.is_multiple_of(each) => (numbers / each, plain_numbers(input, element).map_err(refuse)?),
            None => {
                let name = &element.name;
                return Err(refuse(format!("the file's {numbers} numbers make no whole number of {name} elements")));
            }
        };
        let in_pixel = memory.pixels.map_or(1, |pixels| pixels.elements);
        let extent = match input.shape[..] {
            [height, width, ..] if height * width * in_pixel == count => {
                Extent { sides: [width, height, 1], pixels: true }
            }
            [height, width] if each == 1 && width % in_pixel == 0 => {
                Extent { sides: [width / in_pixel, height, 1], pixels: true }
            }
            [depth, height, width, ..] if depth * height * width == count => {
                Extent { sides: [width, height, depth], pixels: true }
            }
            _ => Extent::line(count),
        };
        memory.contents = contents;
        memory.size = Size::Fixed(extent);
        Ok(warning)
    }

    fn taken_in_order(&self, fields: &[String]) -> Finding {
        Finding::warning(
            Code::Input,
            format!("the file has no field called {}, so its fields are taken in order", fields.join(", ")),
        )
        .at(self.annotation.place.clone())
        .hint("Give the fields the same names in the file and in the struct.")
    }
}

fn check_fit(from: Scalar, bytes: &[u8], to: Scalar) -> Result<(), String> {
    to.check(from.read(bytes)).map_err(|why| format!("in the file, {why}"))
}

fn plain_numbers(input: &Arc<Input>, element: &Type) -> Result<Contents, String> {
    if element.fields.is_empty() {
        return Err(format!("the fields of {} are unknown, so it only takes records of its size", element.name));
    }
    if let Some(from) = input.scalar.filter(|_| !input.fits_as_is(element)) {
        let mut numbers = element.numbers().cycle().zip(input.bytes.chunks_exact(from.size()));
        numbers.try_for_each(|((to, _), bytes)| check_fit(from, bytes, to))?;
    }
    Ok(Contents::Numbers { input: input.clone(), element: element.clone() })
}

/// Also gives the fields that are taken by their position.
fn converted_records(input: &Arc<Input>, record: &Type, element: &Type) -> Result<(Contents, Vec<String>), String> {
    // Where either side is mere bytes, there is nothing to convert by.
    if record.fields.is_empty() || element.fields.is_empty() {
        return match record.size == element.size {
            true => Ok((Contents::Numbers { input: input.clone(), element: element.clone() }, Vec::new())),
            false => {
                Err(format!("the file's records have {} bytes, and {} has {}", record.size, element.name, element.size))
            }
        };
    }
    let Conversion { moves, guessed } = records::conversion(record, element)?;
    let over_copy = element.has_unknown_members;
    if over_copy && !(record.size == element.size && moves.iter().all(Move::stays_in_place)) {
        return Err(format!(
            "{} has a member whose fields are unknown, such as a union, so it only takes records in its own layout, of {} bytes",
            element.name, element.size
        ));
    }
    for Move { from: (from, offset), to: (to, _) } in moves.iter().filter(|step| step.from.0 != step.to.0) {
        input.records().try_for_each(|bytes| check_fit(*from, &bytes[*offset..], *to))?;
    }
    Ok((Contents::Records { input: input.clone(), element_size: element.size, moves, over_copy }, guessed))
}
