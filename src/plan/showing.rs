//! What the canvas shows in one frame.

use super::{
    display::{Drawing, Style},
    job::{Geometry, Part, Picture, Show},
    scope::Scope,
};
use crate::finding::{Code, Finding};

/// What the canvas shows, unless that is a table or nothing.
pub fn show(scope: &Scope) -> Result<Option<Show>, Finding> {
    match &scope.plan.display {
        Some(display) if let Style::Geometry(drawing) = &display.style => {
            Ok(Some(Show::Geometry(geometry(scope, display.memory, drawing)?)))
        }
        Some(display) if !scope.shows_table() => Ok(picture(scope, display.memory)?.map(Show::Picture)),
        _ => Ok(None),
    }
}

/// A memory as a picture, if its elements make pixels.
pub fn picture(scope: &Scope, index: usize) -> Result<Option<Picture>, Finding> {
    let memory = &scope.plan.memories[index];
    let Some(pixels) = memory.pixels else { return Ok(None) };
    let (size, channels) = (scope.picture_size(index)?, pixels.layout.positions());
    Ok(Some(Picture {
        memory: memory.name.clone(),
        size,
        pixels,
        channels,
        levels: memory.levels,
        linear: memory.linear,
        flag: false,
    }))
}

fn geometry(scope: &Scope, positions: usize, drawing: &Drawing) -> Result<Geometry, Finding> {
    let mut end = 0_usize;
    let mut part = |memory: usize| {
        let (offset, length) = (end.next_multiple_of(16), scope.spec(memory)?.bytes());
        end = offset + length;
        Ok::<_, Finding>(Part { memory: scope.plan.memories[memory].name.clone(), offset, length })
    };
    let place = &scope.plan.memories[positions].place;
    let positions = (part(positions)?, drawing.positions);
    let vertices = positions.0.length / drawing.positions.stride;
    if vertices == 0 {
        let (name, bytes, needed) = (&positions.0.memory, positions.0.length, drawing.positions.stride);
        return Err(Finding::error(
            Code::Output,
            format!("`{name}` holds no whole vertex: it has {bytes} bytes, and one takes {needed}"),
        )
        .at(place.clone())
        .hint("Raise its @size."));
    }
    let colors = drawing.colors.map(|(memory, attribute)| {
        let colors = part(memory)?;
        let count = colors.length / attribute.stride;
        if count < vertices {
            return Err(Finding::error(
                Code::Output,
                format!("`{}` has {count} colours for {vertices} vertices", colors.memory),
            )
            .at(scope.plan.memories[memory].place.clone())
            .hint(format!("Write @size {}.count.", positions.0.memory)));
        }
        Ok((colors, attribute))
    });
    let colors = colors.transpose()?;
    let indices = drawing.indices.map(part).transpose()?;
    Ok(Geometry {
        size: scope.canvas,
        primitive: drawing.primitive,
        point_size: drawing.point_size,
        vertices,
        positions,
        colors,
        indices,
    })
}
