//! Works out each memory's type, size and starting contents.

use super::{Binder, Kind, Notes, SharedArgument, suggestion};
use crate::{
    finding::{Code, Finding},
    hash::key,
    plan::{
        contents::{Contents, Inputs},
        memory::{Extent, Image, Levels, Memory, Size},
        number::{Number, Scalar},
        pixels::{Format, Layout, Pixels},
        preset::{Given, numbers, spread},
        reflection::Space,
        types::{Type, fill_lanes},
    },
    source::{
        annotation::{Annotation, Scope, Word},
        usage::{Suffix, Use},
    },
};

impl Binder<'_> {
    pub(super) fn memory_arguments(&self) -> impl Iterator<Item = &SharedArgument> {
        let is_memory = |shared: &&SharedArgument| match shared.kind {
            Kind::Image { .. } => true,
            Kind::Pointer(..) => self.value_type(shared).is_none() && !self.is_keys(shared),
            _ => false,
        };
        self.shared_arguments.iter().filter(is_memory)
    }

    pub(super) fn memory_index(&self, name: &str) -> Option<usize> {
        self.shared_arguments
            .iter()
            .any(|shared| shared.name == name)
            .then(|| self.memory_arguments().position(|shared| shared.name == name))?
    }

    /// The memory that an annotation's first argument names.
    pub(super) fn named_memory(&self, annotation: &Annotation) -> Result<usize, Finding> {
        let name = &annotation.arguments[0];
        self.memory_index(name).ok_or_else(|| {
            let hint = suggestion(name, self.memory_arguments().map(|shared| &shared.name));
            annotation.error(format!("no image or buffer is called `{name}`")).hint(hint)
        })
    }

    pub(super) fn memories(&self, inputs: &Inputs) -> Vec<Memory> {
        let shared_arguments: Vec<_> = self.memory_arguments().collect();
        // Memories that swap are described as one, by the first of them.
        let mut leader: Vec<_> = (0..shared_arguments.len()).collect();
        for (index, shared) in shared_arguments.iter().enumerate() {
            self.check_scope(&shared.notes, &[Scope::Memory, Scope::Argument], "memory");
            let Some(previous) = shared.notes.get(Word::Previous) else { continue };
            let Some(other) = self.checked(self.named_memory(previous)) else { continue };
            let same_type = match (&shared.kind, &shared_arguments[other].kind) {
                (Kind::Pointer(a, _), Kind::Pointer(b, _)) => a == b,
                (a, b) => a == b,
            };
            if other == index || !same_type {
                self.report(previous.error(format!("`{}` must name another memory of the same type", shared.name)));
                continue;
            }
            let (kept, dropped) = (leader[index].min(leader[other]), leader[index].max(leader[other]));
            leader.iter_mut().filter(|lead| **lead == dropped).for_each(|lead| *lead = kept);
        }
        let memory = |(index, shared): (usize, &&SharedArgument)| {
            let members = || {
                shared_arguments
                    .iter()
                    .zip(&leader)
                    .filter(|(_, lead)| **lead == leader[index])
                    .map(|(shared, _)| *shared)
            };
            let mut family = SwapFamily {
                notes: Notes::default(),
                usage: Use::default(),
                given: None,
                first: shared_arguments[leader[index]],
            };
            for member in members() {
                family.notes.annotations.extend_from_slice(&member.notes.annotations);
                family.usage.merge(member.usage);
                family.given = family.given.or(self.given(&member.name));
            }
            let mut memory = blank(shared, family.usage);
            self.checked(self.describe_memory(&mut memory, shared, &family, inputs));
            memory
        };
        shared_arguments.iter().enumerate().map(memory).collect()
    }

    fn describe_memory(
        &self,
        memory: &mut Memory,
        shared: &SharedArgument,
        family: &SwapFamily,
        inputs: &Inputs,
    ) -> Result<(), Finding> {
        let notes = &family.notes;
        let loaded = notes.get(Word::Load).map(|load| self.read_input(load, memory, inputs)).transpose()?;
        if let Kind::Image { rank } = shared.kind {
            let format = self.format(family, loaded.as_ref().map(|loaded| loaded.format()))?;
            memory.element = Type::numeric(format.scalar, format.channels);
            memory.image = Some(Image { format, rank });
        } else if let Some(format) = notes.get(Word::Format) {
            return Err(format.error("only images have a format").hint("A buffer's pixels are set with @layout."));
        }
        self.choose_pixels(memory, family, loaded.as_ref().and_then(|loaded| loaded.stride()))?;

        if let Some(loaded) = loaded {
            loaded.fill(memory)?.into_iter().for_each(|warning| self.report(warning));
        } else if let Some(given) = family.given {
            if let Err(why) = fill_from_setting(memory, given) {
                self.ignore_value(&memory.name, given.error(&memory.name, why));
            }
        } else {
            if let Some(size) = notes.get(Word::Size) {
                (memory.size, memory.place) = (Size::Given(self.exprs(size, family.first.pass)?), size.place.clone());
            } else if memory.constant {
                memory.size = Size::Fixed(Extent::line(1));
                let message = format!("`{}` is indexed, and has only one element", memory.name);
                self.report(
                    Finding::warning(Code::MemorySize, message)
                        .at(shared.place.clone())
                        .hint("Give it a size and contents: @size 9 @fill 1 2 1."),
                );
            }
            memory.contents = self.starting_contents(memory, family)?;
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
    fn format(&self, family: &SwapFamily, loaded: Option<(Scalar, usize)>) -> Result<Format, Finding> {
        let (usage, notes) = (family.usage, &family.notes);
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
            .filter(|slot| self.shared_arguments[slot.shared].name == family.first.name);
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
        Err(Finding::error(
            Code::Lint,
            format!("{call} does not work on {kind} image: `{}` is {}", family.first.name, format.name()),
        )
        .at(self.source.place(offset))
        .hint(format!(
            "Drivers give zeros or garbage here, with no error. Use {right}, or change the image's @format."
        )))
    }

    fn choose_pixels(
        &self,
        memory: &mut Memory,
        family: &SwapFamily,
        file_stride: Option<usize>,
    ) -> Result<(), Finding> {
        let shown = family
            .notes
            .get(Word::Show)
            .filter(|show| show.arguments.first().is_some_and(|how| !how.eq_ignore_ascii_case("table")));
        // A step of 2 only means pairs where they are drawn; elsewhere it is any other arithmetic.
        let stride = family.usage.stride.filter(|&stride| stride > 2 || family.notes.has(Word::Draw)).or(file_stride);
        memory.pixels = match shown.or(family.notes.get(Word::Layout)) {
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

    fn starting_contents(&self, memory: &Memory, family: &SwapFamily) -> Result<Contents, Finding> {
        let Some(fill) = family.notes.get(Word::Fill) else {
            let flat = matches!(&memory.size, Size::Given(sides) if sides.len() != 2) || memory.constant;
            let wanted = !flat && !family.usage.changes() && family.usage.read && !family.notes.has(Word::Previous);
            let pixels =
                memory.pixels.filter(|pixels| wanted && (memory.image.is_some() || pixels.layout.channels() == 4));
            return Ok(pixels.map_or(Contents::Zero, Contents::Sample));
        };
        let stored = |texts| {
            Ok::<Vec<_>, Finding>(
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
        Ok(Contents::Random { element: memory.element.clone(), range, seed: key(&family.first.name) })
    }
}

/// What the memories of a ping-pong pair have in common.
struct SwapFamily<'a> {
    notes: Notes,
    usage: Use,
    given: Option<&'a Given>,
    first: &'a SharedArgument,
}

fn blank(shared: &SharedArgument, usage: Use) -> Memory {
    Memory {
        name: shared.name.clone(),
        place: shared.place.clone(),
        element: if let Kind::Pointer(ty, _) = &shared.kind { ty.clone() } else { Type::numeric(Scalar::U8, 4) },
        image: None,
        constant: matches!(shared.kind, Kind::Pointer(_, Space::Constant)),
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
            all.extend(fill_lanes(lanes, field.lanes).map_err(|why| format!("{}: {why}", &field.path[1..]))?);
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
