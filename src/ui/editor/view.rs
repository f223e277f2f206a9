//! Paints the lines in view, with each finding under its own.

use super::Editor;
use crate::{
    finding::Finding,
    ui::{action::Action, theme::Palette},
    workspace::document::Document,
};
use eframe::egui::{
    self, Align2, Color32, EventFilter, FontId, Galley, Pos2, Rect, Response, Sense, StrokeKind, TextFormat, TextStyle,
    Ui, pos2,
    text::{CCursor, LayoutJob},
    vec2,
};
use std::{ops::Range, sync::Arc};

const PADDING: f32 = 5.0;
const FIX_WIDTH: f32 = 44.0;

/// A finding, laid out.
struct Note<'a> {
    line: usize,
    finding: &'a Finding,
    text: Arc<Galley>,
}

impl Note<'_> {
    fn height(&self) -> f32 {
        self.text.size().y + 2.0 * PADDING + 2.0
    }
}

/// Where lines lie, measured from the top left of the whole text.
struct Geometry<'a> {
    font: FontId,
    row: f32,
    letter: f32,
    gutter: f32,
    notes: Vec<Note<'a>>,
}

impl Geometry<'_> {
    fn top(&self, line: usize) -> f32 {
        line as f32 * self.row + self.notes.iter().take_while(|note| note.line < line).map(Note::height).sum::<f32>()
    }

    fn line_at(&self, y: f32, lines: usize) -> usize {
        let mut line = ((y / self.row) as usize).min(lines - 1);
        while line > 0 && self.top(line) > y {
            line -= 1;
        }
        line
    }
}

/// One line on the screen.
struct Row {
    range: Range<usize>,
    at: Pos2,
    height: f32,
    text: Arc<Galley>,
}

impl Row {
    fn x(&self, document: &Document, offset: usize) -> f32 {
        let column = document.text()[self.range.start..offset.clamp(self.range.start, self.range.end)].chars().count();
        self.at.x + self.text.pos_from_cursor(CCursor::new(column)).left()
    }

    /// The part of `span` that lies on this line.
    fn rect(&self, document: &Document, span: Range<usize>) -> Option<Rect> {
        let past_end = if span.end > self.range.end { 6.0 } else { 0.0 };
        (span.start <= self.range.end && span.end > self.range.start && !span.is_empty()).then(|| {
            Rect::from_x_y_ranges(
                self.x(document, span.start)..=self.x(document, span.end) + past_end,
                self.at.y..=self.at.y + self.height,
            )
        })
    }
}

impl Editor {
    pub(super) fn view(
        &mut self,
        ui: &mut Ui,
        document: &mut Document,
        findings: &[Finding],
        actions: &mut Vec<Action>,
    ) {
        let id = egui::Id::unique("code");
        let font = TextStyle::Monospace.resolve(ui.style());
        let (row, letter) =
            ui.fonts_mut(|fonts| ((fonts.row_height(&font) * 1.2).round(), fonts.glyph_width(&font, '0')));
        if std::mem::take(&mut self.focus) {
            ui.memory_mut(|memory| memory.request_focus(id));
        }
        // Escape closes the completions first, and leaves the editor next.
        let filter = EventFilter { tab: true, horizontal_arrows: true, vertical_arrows: true, escape: false };
        // The key that brought the focus here is not meant for the text.
        let arriving = ui.input(|input| input.key_pressed(egui::Key::Tab) || input.key_pressed(egui::Key::Enter));
        if ui.memory(|memory| memory.has_focus(id) && (memory.had_focus_last_frame(id) || !arriving)) {
            self.keyboard(ui, document, (ui.available_height() / row) as usize);
            ui.memory_mut(|memory| {
                memory.set_focus_lock_filter(id, EventFilter { escape: self.completion.is_some(), ..filter })
            });
        }
        let gutter = letter * (document.line_count().to_string().len().max(2) as f32 + 2.0);
        let mut geometry = Geometry {
            font,
            row,
            letter,
            gutter,
            notes: notes(ui, document, findings, ui.available_width() - gutter - 16.0),
        };
        geometry.notes.sort_by_key(|note| note.line);

        egui::ScrollArea::both().id_salt(&document.path).auto_shrink(false).animated(false).show_viewport(
            ui,
            |ui, viewport| {
                self.highlighter.update(document);
                let size = vec2(
                    gutter + letter * (self.highlighter.widest + 3) as f32,
                    geometry.top(document.line_count() + 3),
                )
                .max(viewport.size());
                let whole = Rect::from_min_size(ui.max_rect().min, size);
                ui.advance_cursor_after_rect(whole);
                let response = ui.interact(whole, id, Sense::click_and_drag());
                response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::MultilineTextInput, true, "Code"));
                if let Some(position) = response.interact_pointer_pos().or(response.hover_pos()) {
                    let line = geometry.line_at(position.y - whole.top(), document.line_count());
                    let row = self.row(ui, document, &geometry, whole.min, line);
                    let column = row.text.cursor_from_pos(vec2(position.x - row.at.x, 0.0)).index;
                    self.pointer(ui, &response, document, document.offset(line, column.into()), position.x);
                    self.highlighter.update(document);
                }
                let lines = geometry.line_at(viewport.top(), document.line_count())
                    ..=geometry.line_at(viewport.bottom(), document.line_count());
                let brackets = self.highlighter.brackets(document).filter(|_| response.has_focus());
                for line in lines {
                    let row = self.row(ui, document, &geometry, whole.min, line);
                    self.paint_row(ui, document, &row, brackets);
                    let left = whole.left() + viewport.left();
                    paint_margin(ui, document, &geometry, &row, line, left..left + viewport.width(), actions);
                }
                self.caret(ui, document, &geometry, &response);
            },
        );
    }

    fn row(&mut self, ui: &Ui, document: &Document, geometry: &Geometry, origin: Pos2, line: usize) -> Row {
        let job = self.highlighter.job(document, line, &geometry.font, &Palette::of(ui));
        Row {
            range: document.line(line),
            at: origin + vec2(geometry.gutter, geometry.top(line)),
            height: geometry.row,
            text: ui.painter().layout_job(job),
        }
    }

    fn paint_row(&self, ui: &Ui, document: &Document, row: &Row, brackets: Option<[usize; 2]>) {
        let (painter, palette) = (ui.painter(), Palette::of(ui));
        let fill = |span, color| row.rect(document, span).map(|rect| painter.rect_filled(rect, 2.0, color));
        for found in self
            .bar
            .marked()
            .into_iter()
            .flat_map(|pattern| pattern.find_iter(&document.text()[row.range.clone()]))
            .take(200)
        {
            fill(row.range.start + found.start()..row.range.start + found.end(), palette.warning.gamma_multiply(0.25));
        }
        fill(document.selection(), palette.accent.gamma_multiply(0.3));
        for rect in brackets.into_iter().flatten().filter_map(|at| row.rect(document, at..at + 1)) {
            painter.rect_stroke(rect, 2.0, (1.0, palette.faint), StrokeKind::Inside);
        }
        painter.galley(row.at + vec2(0.0, (row.height - row.text.size().y) / 2.0), row.text.clone(), palette.text);
    }

    fn caret(&mut self, ui: &Ui, document: &mut Document, geometry: &Geometry, response: &Response) {
        let line = document.line_of(document.caret);
        let row = self.row(ui, document, geometry, response.rect.min, line);
        let caret = Rect::from_min_size(pos2(row.x(document, document.caret) - 1.0, row.at.y), vec2(2.0, row.height));
        if std::mem::take(&mut self.reveal) {
            let with_notes = caret
                .with_max_y(response.rect.top() + geometry.top(line + 1))
                .with_min_x(caret.left() - geometry.gutter);
            ui.scroll_to_rect_animation(
                with_notes.expand2(vec2(2.0 * geometry.letter, row.height)),
                None,
                egui::style::ScrollAnimation::none(),
            );
        }
        if response.has_focus() {
            ui.painter().rect_filled(caret, 0.0, Palette::of(ui).accent);
            let ime = egui::output::IMEOutput {
                purpose: Default::default(),
                rect: caret,
                cursor_rect: caret,
                should_interrupt_composition: false,
            };
            ui.output_mut(|output| output.ime = Some(ime));
        }
        if let Some(mut completion) = self.completion.take().filter(|completion| completion.fits(document)) {
            if completion.show(ui, caret.left_bottom(), document) {
                completion.accept(document);
                self.focus = true;
            } else if response.has_focus() {
                self.completion = Some(completion);
            }
        }
    }
}

fn notes<'a>(ui: &Ui, document: &Document, findings: &'a [Finding], width: f32) -> Vec<Note<'a>> {
    let (palette, font) = (Palette::of(ui), TextStyle::Body.resolve(ui.style()));
    let note = |finding: &'a Finding| {
        let place = finding.span.as_ref().filter(|place| place.file == document.path)?;
        let mut job = LayoutJob::default();
        job.wrap.max_width = (width - 2.0 * PADDING - if finding.fix.is_some() { FIX_WIDTH } else { 0.0 }).max(60.0);
        job.append(&finding.message, 0.0, TextFormat::simple(font.clone(), palette.severity(finding.severity)));
        finding
            .hint
            .iter()
            .for_each(|hint| job.append(&format!("\n{hint}"), 0.0, TextFormat::simple(font.clone(), palette.text)));
        Some(Note { line: place.line.min(document.line_count()) - 1, finding, text: ui.painter().layout_job(job) })
    };
    findings.iter().filter_map(note).collect()
}

/// Paints a line's number and its findings, which stay put while the text scrolls sideways.
fn paint_margin(
    ui: &mut Ui,
    document: &Document,
    geometry: &Geometry,
    row: &Row,
    line: usize,
    across: Range<f32>,
    actions: &mut Vec<Action>,
) {
    let (palette, painter) = (Palette::of(ui), ui.painter().clone());
    let mut number =
        if document.line_of(document.caret) == line { palette.text } else { palette.faint.gamma_multiply(0.7) };
    let mut top = row.at.y + row.height;
    for note in geometry.notes.iter().filter(|note| note.line == line) {
        let color = palette.severity(note.finding.severity);
        let columns = note.finding.span.as_ref().map_or([1, 1], |span| [span.column, span.end_column]);
        let [from, to] = columns.map(|column| row.x(document, document.offset(line, column - 1)));
        painter.hline(from..=to.max(from + geometry.letter), row.at.y + row.height - 1.0, (1.5, color));
        let rect = Rect::from_x_y_ranges(
            across.start + geometry.gutter..=across.end - 14.0,
            top + 1.0..=top + note.height() - 1.0,
        );
        painter.rect_filled(rect, 3.0, color.gamma_multiply(0.13));
        painter.galley(rect.min + vec2(PADDING, PADDING), note.text.clone(), Color32::PLACEHOLDER);
        ui.interact(rect, ui.scope_id().with((line, top as i32)), Sense::hover()).widget_info(|| {
            egui::WidgetInfo::labeled(egui::Role::Label, true, format!("Line {}: {}", line + 1, note.text.text()))
        });
        if let Some(fix) = &note.finding.fix {
            let place = Rect::from_min_size(rect.right_top() + vec2(-FIX_WIDTH, 2.0), vec2(FIX_WIDTH - 3.0, 20.0));
            if ui.place(place, egui::Button::new("Fix")).on_hover_text(format!("Writes `{}`", fix.new)).clicked() {
                actions.push(Action::Apply((**fix).clone()));
            }
        }
        (number, top) = (color, top + note.height());
    }
    let gutter = Rect::from_min_size(pos2(across.start, row.at.y), vec2(geometry.gutter - 2.0, row.height));
    painter.rect_filled(gutter, 0.0, ui.visuals().extreme_bg_color);
    painter.text(
        gutter.right_center() - vec2(geometry.letter, 0.0),
        Align2::RIGHT_CENTER,
        line + 1,
        geometry.font.clone(),
        number,
    );
}
