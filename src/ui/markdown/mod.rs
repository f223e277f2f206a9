//! Shows Markdown: lessons, and the format's reference.

mod blocks;

use super::theme::{self, Palette};
use blocks::{Content, Look, Run};
use eframe::egui::{Align, Frame, Label, Layout, RichText, Ui, vec2};

const INDENT: f32 = 20.0;
/// Deeper blocks are indented no further.
const MAX_DEPTH: usize = 6;

pub fn show(ui: &mut Ui, text: &str) {
    for (index, block) in blocks::parse(text).into_iter().enumerate() {
        let is_heading = matches!(&block.content, Content::Paragraph(runs) if runs[0].look.is_heading);
        ui.add_space(if is_heading {
            12.0
        } else if block.marker.is_some() {
            0.0
        } else {
            4.0
        });
        let indent = INDENT * block.depth.min(MAX_DEPTH) as f32;
        let marker_width = indent.min(INDENT);
        let widths = [indent - marker_width, marker_width, ui.available_width() - indent];
        ui.push_id(index, |ui| {
            columns(ui, &widths, |ui, column| match (column, &block.marker) {
                (1, Some(marker)) => _ = ui.add(Label::new(marker).extend()),
                (2, _) => content(ui, &block.content),
                _ => {}
            });
        });
    }
}

/// Calls `fill` for each column, by its index.
fn columns(ui: &mut Ui, widths: &[f32], mut fill: impl FnMut(&mut Ui, usize)) {
    ui.horizontal_top(|ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        for (column, width) in widths.iter().map(|width| width.max(0.0)).enumerate() {
            ui.allocate_ui_with_layout(vec2(width, 0.0), Layout::top_down(Align::Min), |ui| {
                ui.set_width(width);
                fill(ui, column);
            });
        }
    });
}

fn content(ui: &mut Ui, content: &Content) {
    match content {
        Content::Paragraph(runs) => words(ui, runs),
        Content::Code(code) => theme::code(ui, code),
        Content::Rule => _ = ui.separator(),
        Content::Table(rows) => table(ui, rows),
    }
}

fn words(ui: &mut Ui, runs: &[Run]) {
    ui.spacing_mut().item_spacing = vec2(0.0, 1.0);
    ui.spacing_mut().interact_size.y = 0.0;
    ui.horizontal_wrapped(|ui| {
        for Run { text, look } in runs {
            let text = styled(text, look);
            match &look.link {
                Some(url) => ui.hyperlink_to(text.underline(), url).on_hover_text(url),
                None if look.is_code => ui.add(Label::new(text.color(Palette::of(ui).kind)).selectable(true)),
                // The default font has no bold.
                None if look.is_strong => ui.add(Label::new(text.color(Palette::of(ui).function)).selectable(true)),
                None => ui.add(Label::new(text).selectable(true)),
            };
        }
    });
}

fn styled(text: &str, look: &Look) -> RichText {
    let apply = |text, is_on: bool, style: fn(RichText) -> RichText| if is_on { style(text) } else { text };
    let text = apply(RichText::new(text), look.is_code, RichText::monospace);
    let text = apply(text, look.is_heading, RichText::heading);
    let text = apply(text, look.is_heading, RichText::strong);
    let text = apply(text, look.is_quoted, RichText::weak);
    let text = apply(text, look.is_italic || look.is_quoted, RichText::italics);
    apply(text, look.is_struck, RichText::strikethrough)
}

/// A column's share of the width grows with the root of its longest cell, so that short ones keep some room.
fn table(ui: &mut Ui, rows: &[Vec<Vec<Run>>]) {
    let length = |cell: &Vec<Run>| cell.iter().map(|run| run.text.len()).sum::<usize>();
    let longest = |column: usize| rows.iter().filter_map(|row| row.get(column)).map(length).max().unwrap_or(0);
    let shares: Vec<_> =
        (0..rows.first().map_or(0, Vec::len)).map(|column| (longest(column) as f32 + 4.0).sqrt()).collect();
    let unit = ui.available_width() / shares.iter().sum::<f32>();
    let widths: Vec<_> = shares.iter().map(|share| (share * unit).floor()).collect();
    ui.spacing_mut().item_spacing.y = 0.0;
    for (index, row) in rows.iter().enumerate() {
        let stripe = ui.visuals().extreme_bg_color.gamma_multiply(if index % 2 == 0 { 0.6 } else { 0.0 });
        Frame::NONE.fill(stripe).show(ui, |ui| {
            columns(ui, &widths, |ui, column| {
                Frame::NONE.inner_margin(4).show(ui, |ui| words(ui, row.get(column).map_or(&[], Vec::as_slice)));
            });
        });
    }
}
