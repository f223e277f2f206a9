//! Chooses what the canvas shows.

use super::{Binder, Notes};
use crate::{
    finding::Finding,
    plan::{
        display::{Attribute, Display, Drawing, Primitive, Style},
        memory::Memory,
        number::Scalar,
        pixels::Layout,
    },
    source::annotation::Word,
};

impl Attribute {
    fn of(memory: &Memory) -> Option<Self> {
        if memory.image.is_some() {
            return None;
        }
        if let Some(pixels) = memory.pixels.filter(|pixels| pixels.layout != Layout::Gray) {
            let (bytes, reversed) = (pixels.scalar == Scalar::U8, matches!(pixels.layout, Layout::Bgr | Layout::Bgrx));
            let attribute =
                Self { bytes, components: pixels.layout.channels().min(3), stride: pixels.bytes(), reversed };
            return (bytes || pixels.scalar == Scalar::F32).then_some(attribute);
        }
        // A larger struct is drawn by its first field.
        let first = memory.element.fields.first().filter(|field| field.scalar == Scalar::F32 && field.lanes > 1)?;
        Some(Self { bytes: false, components: first.lanes.min(3), stride: memory.element.size, reversed: false })
    }
}

impl Binder<'_> {
    pub(super) fn display(&self) -> Option<Display> {
        let notes: Vec<_> = self.memory_arguments().map(|shared| &shared.notes).collect();
        // An override outranks what the source says about another memory.
        let marked = |word| {
            let rank = |index: &usize| {
                notes[*index].get(word).map(|a| self.source.files.iter().all(|file| file.path != a.place.file))
            };
            (0..notes.len()).filter(|index| rank(index).is_some()).max_by_key(rank)
        };
        let chosen = marked(Word::Show).or(marked(Word::Draw));
        let mut passes = self.plan.passes.iter().rev();
        let written = passes.find_map(|pass| pass.memories().filter(|(_, usage)| usage.changes()).last());
        let memory = chosen.or(written.map(|(memory, _)| memory)).or(notes.len().checked_sub(1))?;
        let style = self.checked(self.style(&self.plan.memories[memory], notes[memory]))?;
        Some(Display { memory, style, guessed: chosen.is_none() })
    }

    fn style(&self, memory: &Memory, notes: &Notes) -> Result<Style, Finding> {
        match notes.get(Word::Show).and_then(|show| show.arguments.first()) {
            Some(how) if how.eq_ignore_ascii_case("table") => return Ok(Style::Table),
            Some(_) => return Ok(Style::Picture),
            None => {}
        }
        let positions = Attribute::of(memory).filter(|attribute| !attribute.bytes);
        let Some(draw) = notes.get(Word::Draw) else {
            let name = memory.name.to_lowercase();
            let sounds_like_vertices =
                ["pos", "vert", "vbo"].iter().any(|stem| name.contains(stem) && !name.contains("pose"));
            return Ok(
                match positions.filter(|_| sounds_like_vertices && memory.layout_guessed && !notes.has(Word::Show)) {
                    Some(positions) => Style::Geometry(Drawing {
                        primitive: Primitive::Points,
                        positions,
                        colors: None,
                        indices: None,
                        point_size: 1.0,
                    }),
                    None if notes.has(Word::Layout) => Style::Picture,
                    None => Style::Natural,
                },
            );
        };
        let primitive = Primitive::ALL.into_iter().find(|(name, _)| draw.arguments[0].eq_ignore_ascii_case(name));
        let (_, primitive) = primitive.ok_or_else(|| draw.error(format!("cannot draw `{}`", draw.arguments[0])))?;
        let positions = positions.ok_or_else(|| {
            draw.error(format!("`{}` is a {}, and vertices need 2, 3 or 4 floats each", memory.name, memory.describe()))
                .hint("Use float2 or float4. For plain floats, say how many make a vertex: @layout rg, rgb or rgbx.")
        })?;
        let mut drawing = Drawing { primitive, positions, colors: None, indices: None, point_size: 1.0 };
        if let Some(colors) = notes.get(Word::Colors) {
            let index = self.named_memory(colors)?;
            let attribute = Attribute::of(&self.plan.memories[index]).filter(|attribute| attribute.components == 3);
            drawing.colors =
                Some((index, attribute.ok_or_else(|| colors.error("a colour needs 3 or 4 floats or bytes"))?));
        }
        if let Some(indices) = notes.get(Word::Indices) {
            let index = self.named_memory(indices)?;
            let memory = &self.plan.memories[index];
            match memory.element.uniform() {
                Some((Scalar::U32 | Scalar::I32, lanes))
                    if lanes * 4 == memory.element.size && memory.image.is_none() => {}
                _ => return Err(indices.error(format!("`{}` must be a buffer of uint", memory.name))),
            }
            drawing.indices = Some(index);
        }
        if let Some(size) = notes.get(Word::PointSize) {
            drawing.point_size = self.constants(size, &size.arguments)?[0].real() as f32;
            if !(1.0..=64.0).contains(&drawing.point_size) {
                return Err(size.error("a point is 1 to 64 pixels wide"));
            }
        }
        Ok(Style::Geometry(drawing))
    }
}
