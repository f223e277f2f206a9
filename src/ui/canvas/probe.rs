//! The inspector's marks on the picture: values, ids and work-groups.

use super::placement::Placement;
use crate::{
    build::order::Focus,
    plan::job::Range,
    session::{
        Session,
        core::{command::Command, inspection::Answers, snapshot::Snapshot},
    },
};
use eframe::egui::{self, Color32, Rect, Response, RichText, StrokeKind, Ui};

fn outline(ui: &Ui, within: Rect, block: Rect, color: Color32) {
    let painter = ui.painter_at(within);
    painter.rect_stroke(block, 0.0, (3.0, Color32::BLACK), StrokeKind::Outside);
    painter.rect_stroke(block.expand(1.0), 0.0, (1.0, color), StrokeKind::Outside);
}

fn tuple<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if let [only] = &items[..] { only.clone() } else { format!("({})", items.join(", ")) }
}

pub(super) fn show(ui: &Ui, response: &Response, placement: Placement, answers: &Answers, hovered: Option<[usize; 2]>) {
    let Some((pixel, samples)) = answers.pixel.as_ref().filter(|_| hovered.is_some()) else { return };
    let mut rows = vec![("pixel".to_owned(), tuple(pixel))];
    rows.extend(samples.iter().map(|sample| (sample.memory.clone(), tuple(sample.elements.iter().flatten().take(16)))));
    if let Some(item) = &answers.item {
        let (Range { local, dimensions, .. }, width) = (item.range, placement.size.x as usize);
        let [x, y, _] = [0, 1, 2].map(|axis| item.group()[axis] * local[axis]);
        let blocks = match dimensions {
            // A group of a 1-D range runs along the rows.
            1 => (x / width..=(x + local[0] - 1) / width)
                .map(|row| (row, x.max(row * width) - row * width, (x + local[0] - row * width).min(width)))
                .map(|(row, from, to)| placement.block([from, row], [to - from, 1]))
                .collect(),
            _ => vec![placement.block([x, y], [local[0], local[1]])],
        };
        blocks.into_iter().for_each(|block| outline(ui, response.rect, block, Color32::YELLOW));
        rows.push(("kernel".into(), format!("{}, in groups of {}", item.kernel, Range::spell(&local[..dimensions]))));
        let ids = [("global id", item.global), ("local id", item.local()), ("group id", item.group())];
        rows.extend(ids.map(|(name, id)| (name.into(), tuple(&id[..dimensions]))));
    }
    outline(ui, response.rect, placement.block(*pixel, [1, 1]), Color32::WHITE);
    egui::Tooltip::always_open(ui.ctx().clone(), ui.layer_id(), response.id, egui::PopupAnchor::Pointer)
        .gap(20.0)
        .show(|ui| {
            egui::Grid::new("values").show(ui, |ui| {
                for (name, value) in rows {
                    ui.weak(name);
                    ui.add(egui::Label::new(RichText::new(value).monospace()).extend());
                    ui.end_row();
                }
            });
        });
}

/// A click makes one work-item the only one that prints.
pub(super) fn choose_printer(
    ui: &Ui,
    response: &Response,
    placement: Placement,
    snapshot: &Snapshot,
    session: &Session,
) {
    let prints = || snapshot.loaded.as_ref().is_some_and(|loaded| loaded.source.text.contains("printf"));
    if let Some(pixel) = response
        .interact_pointer_pos()
        .filter(|_| response.clicked() && prints())
        .and_then(|position| placement.pixel(position))
    {
        session.send(Command::SetFocus(Some(Focus { pixel, width: placement.size.x as usize })));
    }
    if let Some(Focus { pixel, .. }) = snapshot.focus {
        outline(ui, response.rect, placement.block(pixel, [1, 1]).expand(2.0), Color32::LIGHT_GREEN);
    }
}
