//! Images and buffers: their type, size and starting contents.

mod load;

use super::{
    binder::{Binder, Kind, Notes, Thing, suggestion},
    contents::{Contents, Inputs},
    expr::Expr,
    number::{Number, Scalar},
    pixels::{Format, Layout, Pixels},
    preset::{Given, numbers, spread},
    reflection::Space,
    scope::Extent,
    types::Type,
};
use crate::{
    diagnostics::Diagnostic,
    source::{
        Place,
        annotation::{Annotation, Scope, Word},
        key,
        usage::{Suffix, Use},
    },
};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Memory {
    pub name: String,
    /// Where its size is given, or else where it is declared.
    pub place: Place,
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

impl Binder<'_> {
    pub(super) fn memory_things(&self) -> impl Iterator<Item = &Thing> {
        let is_memory = |thing: &&Thing| match thing.kind {
            Kind::Image { .. } => true,
            Kind::Pointer(..) => self.value_type(thing).is_none() && !self.is_keys(thing),
            _ => false,
        };
        self.things.iter().filter(is_memory)
    }

    pub(super) fn memory_index(&self, name: &str) -> Option<usize> {
        self.things
            .iter()
            .any(|thing| thing.name == name)
            .then(|| self.memory_things().position(|thing| thing.name == name))?
    }

    /// The memory that an annotation's first argument names.
    pub(super) fn named_memory(&self, annotation: &Annotation) -> Result<usize, Diagnostic> {
        let name = &annotation.arguments[0];
        self.memory_index(name).ok_or_else(|| {
            let hint = suggestion(name, self.memory_things().map(|thing| &thing.name));
            annotation.error(format!("no image or buffer is called `{name}`")).hint(hint)
        })
    }

    pub(super) fn memories(&self, inputs: &mut dyn Inputs) -> Vec<Memory> {
        let things: Vec<_> = self.memory_things().collect();
        // Memories that swap are described as one, by the first of them.
        let mut leader: Vec<_> = (0..things.len()).collect();
        for (index, thing) in things.iter().enumerate() {
            self.check_scope(&thing.notes, &[Scope::Memory, Scope::Argument], "memory");
            let Some(previous) = thing.notes.get(Word::Previous) else { continue };
            let Some(other) = self.checked(self.named_memory(previous)) else { continue };
            let same_type = match (&thing.kind, &things[other].kind) {
                (Kind::Pointer(a, _), Kind::Pointer(b, _)) => a == b,
                (a, b) => a == b,
            };
            if other == index || !same_type {
                self.report(previous.error(format!("`{}` must name another memory of the same type", thing.name)));
                continue;
            }
            let (kept, dropped) = (leader[index].min(leader[other]), leader[index].max(leader[other]));
            leader.iter_mut().filter(|lead| **lead == dropped).for_each(|lead| *lead = kept);
        }
        let memory = |(index, thing): (usize, &&Thing)| {
            let family =
                || things.iter().zip(&leader).filter(|(_, lead)| **lead == leader[index]).map(|(thing, _)| *thing);
            let mut shared =
                Shared { notes: Notes::default(), usage: Use::default(), given: None, first: things[leader[index]] };
            for member in family() {
                shared.notes.annotations.extend_from_slice(&member.notes.annotations);
                shared.usage.merge(member.usage);
                shared.given = shared.given.or(self.given(&member.name));
            }
            let mut memory = blank(thing, shared.usage);
            self.checked(self.describe_memory(&mut memory, thing, &shared, inputs));
            memory
        };
        things.iter().enumerate().map(memory).collect()
    }

    fn describe_memory(
        &self,
        memory: &mut Memory,
        thing: &Thing,
        shared: &Shared,
        inputs: &mut dyn Inputs,
    ) -> Result<(), Diagnostic> {
        let notes = &shared.notes;
        let loaded = notes.get(Word::Load).map(|load| self.read_input(load, memory, inputs)).transpose()?;
        if let Kind::Image { rank } = thing.kind {
            let format = self.format(shared, loaded.as_ref().map(|loaded| loaded.format()))?;
            memory.element = Type::numeric(format.scalar, format.channels);
            memory.image = Some(Image { format, rank });
        } else if let Some(format) = notes.get(Word::Format) {
            return Err(format.error("only images have a format").hint("A buffer's pixels are set with @layout."));
        }
        self.choose_pixels(memory, shared, loaded.as_ref().and_then(|loaded| loaded.stride()))?;

        if let Some(loaded) = loaded {
            loaded.fill(memory)?.into_iter().for_each(|warning| self.report(warning));
        } else if let Some(given) = shared.given {
            if let Err(why) = fill_from_setting(memory, given) {
                self.ignore_value(&memory.name, given.error(&memory.name, why));
            }
        } else {
            if let Some(size) = notes.get(Word::Size) {
                (memory.size, memory.place) = (Size::Given(self.exprs(size, shared.first.pass)?), size.place.clone());
            } else if memory.constant {
                memory.size = Size::Fixed(Extent::line(1));
                let message = format!("`{}` is indexed, and has only one element", memory.name);
                self.report(
                    Diagnostic::warning(message)
                        .at(thing.place.clone())
                        .hint("Give it a size and contents: @size 9 @fill 1 2 1."),
                );
            }
            memory.contents = self.starting_contents(memory, shared)?;
        }

        memory.linear = notes.has(Word::Linear);
        let plain_integers =
            |pixels: &Pixels| pixels.scalar.size() > 1 && !pixels.scalar.is_float() && memory.unit() == 1.0;
        memory.levels = match (notes.get(Word::Levels), memory.pixels) {
            (Some(levels), _) if levels.arguments == ["auto"] => Levels::Stretch,
            (Some(levels), _) => match self.constants(levels, &levels.arguments)?[..] {
                [black, white] if black.real() != white.real() => {
                    Levels::Fixed([black, white].map(|end| (end.real() / memory.unit()) as f32))
                }
                _ => return Err(levels.error("needs two different numbers")),
            },
            (None, Some(pixels)) if plain_integers(&pixels) && memory.image.is_some() && memory.file.is_none() => {
                Levels::Fixed([0.0, 255.0])
            }
            (None, Some(pixels)) if plain_integers(&pixels) && pixels.layout == Layout::Gray => Levels::Stretch,
            (None, pixels) => Levels::Fixed([0.0, pixels.map_or(1.0, |pixels| pixels.white()) as f32]),
        };
        Ok(())
    }

    /// `loaded` is the type and the channels of the file, if there is one.
    fn format(&self, shared: &Shared, loaded: Option<(Scalar, usize)>) -> Result<Format, Diagnostic> {
        let (usage, notes) = (shared.usage, &shared.notes);
        let format = match notes.get(Word::Format) {
            Some(given) => {
                let names: Vec<_> = Format::all().map(|(name, _)| name).collect();
                let known = Format::all().find(|(name, _)| name.eq_ignore_ascii_case(&given.arguments[0]));
                let unknown = || given.error(format!("`{}` is not a format", given.arguments[0]));
                known.ok_or_else(|| unknown().hint(suggestion(&given.arguments[0], names.iter())))?.1
            }
            None => {
                let read_back = usage.read && usage.written;
                let wide = read_back || [Word::Linear, Word::Levels, Word::Fill].iter().any(|&word| notes.has(word));
                let (from_file, channels) = loaded.unwrap_or((Scalar::U8, 4));
                let (scalar, normalized) = match (usage.image_call.map_or(Suffix::F, |(suffix, _)| suffix), from_file) {
                    (Suffix::F, Scalar::U8 | Scalar::U16) if !(wide || self.settings.precise && usage.written) => {
                        (from_file, true)
                    }
                    (Suffix::F, _) => (Scalar::F32, false),
                    (Suffix::Ui, Scalar::U8 | Scalar::U16) if !wide => (from_file, false),
                    (Suffix::Ui, _) => (Scalar::U32, false),
                    (Suffix::I, _) => (Scalar::I32, false),
                };
                Format { channels, scalar, normalized }
            }
        };
        let slots = self
            .kernels
            .iter()
            .flat_map(|kernel| &kernel.slots)
            .filter(|slot| self.things[slot.thing].name == shared.first.name);
        let mut calls = slots.filter_map(|slot| slot.usage.image_call).chain(usage.image_call);
        let Some((_, offset)) = calls.find(|&(suffix, _)| suffix != format.suffix()) else { return Ok(format) };
        let call: String =
            self.source.text[offset..].chars().take_while(|&c| c.is_ascii_alphabetic() || c == '_').collect();
        let right = format!(
            "{}_image{}",
            call.split('_').next().unwrap_or_default(),
            format!("{:?}", format.suffix()).to_lowercase()
        );
        let kind = if format.normalized {
            "a normalised"
        } else if format.scalar.is_float() {
            "a float"
        } else {
            "an integer"
        };
        Err(Diagnostic::error(format!(
            "{call} does not work on {kind} image: `{}` is {}",
            shared.first.name,
            format.name()
        ))
        .at(self.source.place(offset))
        .hint(format!(
            "Drivers give zeros or garbage here, with no error. Use {right}, or change the image's @format."
        )))
    }

    fn choose_pixels(
        &self,
        memory: &mut Memory,
        shared: &Shared,
        file_stride: Option<usize>,
    ) -> Result<(), Diagnostic> {
        let shown = shared
            .notes
            .get(Word::Show)
            .filter(|show| show.arguments.first().is_some_and(|how| !how.eq_ignore_ascii_case("table")));
        // A step of 2 only means pairs where they are drawn; elsewhere it is any other arithmetic.
        let stride = shared.usage.stride.filter(|&stride| stride > 2 || shared.notes.has(Word::Draw)).or(file_stride);
        memory.pixels = match shown.or(shared.notes.get(Word::Layout)) {
            Some(given) => {
                let layout = Layout::named(&given.arguments[0])
                    .ok_or_else(|| format!("`{}` is not a layout", given.arguments[0]));
                Some(
                    layout
                        .and_then(|layout| Pixels::of(&memory.element, layout, stride))
                        .map_err(|why| given.error(why))?,
                )
            }
            None => {
                memory.layout_guessed = memory.image.is_none();
                let layout = memory
                    .image
                    .map(|image| Layout::of(image.format.channels))
                    .or(Pixels::guess(&memory.element, stride));
                layout.and_then(|layout| Pixels::of(&memory.element, layout, stride).ok())
            }
        };
        Ok(())
    }

    fn starting_contents(&self, memory: &Memory, shared: &Shared) -> Result<Contents, Diagnostic> {
        let Some(fill) = shared.notes.get(Word::Fill) else {
            let flat = matches!(&memory.size, Size::Given(sides) if sides.len() != 2) || memory.constant;
            let wanted = !flat && !shared.usage.changes() && shared.usage.read && !shared.notes.has(Word::Previous);
            let pixels =
                memory.pixels.filter(|pixels| wanted && (memory.image.is_some() || pixels.layout.channels() == 4));
            return Ok(pixels.map_or(Contents::Zero, Contents::Sample));
        };
        let stored = |texts| {
            Ok::<Vec<_>, Diagnostic>(
                self.constants(fill, texts)?.into_iter().map(|number| stored(memory, number)).collect(),
            )
        };
        if !fill.arguments[0].eq_ignore_ascii_case("random") {
            return Contents::cycle(&memory.element, &stored(&fill.arguments)?).map_err(|why| fill.error(why));
        }
        let range = match stored(&fill.arguments[1..])?[..] {
            [] => None,
            [least, most] if least.real() <= most.real() => Some([least, most]),
            _ => return Err(fill.error("random takes no numbers, or a low one and a high one")),
        };
        for (scalar, _) in memory.element.numbers() {
            range.into_iter().flatten().try_for_each(|end| scalar.check(end)).map_err(|why| fill.error(why))?;
        }
        Ok(Contents::Random { element: memory.element.clone(), range, seed: key(&shared.first.name) })
    }
}

/// What the memories of a ping-pong pair have in common.
struct Shared<'a> {
    notes: Notes,
    usage: Use,
    given: Option<&'a Given>,
    first: &'a Thing,
}

fn blank(thing: &Thing, usage: Use) -> Memory {
    Memory {
        name: thing.name.clone(),
        place: thing.place.clone(),
        element: if let Kind::Pointer(ty, _) = &thing.kind { ty.clone() } else { Type::numeric(Scalar::U8, 4) },
        image: None,
        constant: matches!(thing.kind, Kind::Pointer(_, Space::Constant)),
        size: Size::Canvas,
        pixels: None,
        layout_guessed: false,
        contents: Contents::Zero,
        file: None,
        levels: Levels::Stretch,
        linear: false,
        usage,
    }
}

/// The number that `memory` stores for a value that a kernel should see.
fn stored(memory: &Memory, number: Number) -> Number {
    if memory.unit() == 1.0 { number } else { Number::Real((number.real() / memory.unit()).round()) }
}

/// Takes size and contents from a preset's array of numbers or tables.
fn fill_from_setting(memory: &mut Memory, given: &Given) -> Result<(), String> {
    let element = &memory.element;
    let mut all = Vec::new();
    for item in given.value.as_array().map_or(std::slice::from_ref(&given.value), Vec::as_slice) {
        if !item.is_table() {
            all.extend(numbers(item, &[])?);
            continue;
        }
        let entries = spread(String::new(), item.clone());
        if let Some((path, _)) = entries.iter().find(|(path, _)| element.fields.iter().all(|field| field.path != *path))
        {
            let fields: Vec<_> =
                element.fields.iter().map(|field| field.path.trim_start_matches('.').to_owned()).collect();
            return Err(format!(
                "{} has no field `{}`. {}",
                element.name,
                &path[1..],
                suggestion(&path[1..], fields.iter())
            ));
        }
        for field in &element.fields {
            let value = entries.iter().find(|(path, _)| *path == field.path);
            let lanes = value.map_or(Ok(vec![0.into()]), |(_, value)| numbers(value, &[]))?;
            all.extend(super::value::spread(lanes, field.lanes).map_err(|why| format!("{}: {why}", &field.path[1..]))?);
        }
    }
    let each = element.numbers().count().max(1);
    if all.is_empty() || all.len() % each != 0 {
        return Err(format!(
            "{} numbers make no whole number of {} elements, which have {each} each",
            all.len(),
            element.name
        ));
    }
    let all: Vec<_> = all.into_iter().map(|number| stored(memory, number)).collect();
    memory.contents = Contents::cycle(element, &all)?;
    memory.size = Size::Fixed(Extent::line(all.len() / each));
    Ok(())
}
