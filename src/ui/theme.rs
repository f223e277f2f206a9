//! Colours and spacing, for the dark and the light theme.

use crate::finding::Severity;
use eframe::egui::{self, Color32, Context, FontId, RichText, TextStyle, Theme, Ui, vec2};

#[derive(Clone, Copy)]
pub struct Palette {
    pub text: Color32,
    pub faint: Color32,
    pub comment: Color32,
    pub annotation: Color32,
    pub keyword: Color32,
    pub kind: Color32,
    pub function: Color32,
    pub number: Color32,
    pub string: Color32,
    pub error: Color32,
    pub warning: Color32,
    pub good: Color32,
    pub accent: Color32,
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

pub const DARK: Palette = Palette {
    text: rgb(0xdcdfe8),
    faint: rgb(0x8b92a6),
    comment: rgb(0x8a96a8),
    annotation: rgb(0x5fd4b0),
    keyword: rgb(0xc99cf5),
    kind: rgb(0x6fc3ee),
    function: rgb(0xe6d58f),
    number: rgb(0xf5a971),
    string: rgb(0xa8d68a),
    error: rgb(0xff8585),
    warning: rgb(0xf0c060),
    good: rgb(0x6fd68f),
    accent: rgb(0x5fb0ff),
};

const LIGHT: Palette = Palette {
    text: rgb(0x1d212b),
    faint: rgb(0x666d7d),
    comment: rgb(0x5f6b7a),
    annotation: rgb(0x00785a),
    keyword: rgb(0x8030c0),
    kind: rgb(0x0b62a8),
    function: rgb(0x755a00),
    number: rgb(0xb34700),
    string: rgb(0x2f7a14),
    error: rgb(0xc41a1a),
    warning: rgb(0x8f6000),
    good: rgb(0x12803a),
    accent: rgb(0x1565c0),
};

impl Palette {
    pub fn of(ui: &Ui) -> Self {
        if ui.visuals().dark_mode { DARK } else { LIGHT }
    }

    pub fn severity(&self, severity: Severity) -> Color32 {
        if severity == Severity::Error { self.error } else { self.warning }
    }
}

pub fn install(context: &Context) {
    for (theme, palette, [panel, well, button]) in
        [(Theme::Dark, DARK, [0x1e212b, 0x15171e, 0x323747]), (Theme::Light, LIGHT, [0xf1f2f6, 0xffffff, 0xdcdfe8])]
    {
        context.style_mut_of(theme, |style| {
            style.text_styles.insert(TextStyle::Monospace, FontId::monospace(12.5));
            style.text_styles.insert(TextStyle::Small, FontId::proportional(11.0));
            style.text_styles.insert(TextStyle::Heading, FontId::proportional(16.0));
            (style.spacing.item_spacing, style.spacing.button_padding) = (vec2(8.0, 5.0), vec2(7.0, 3.0));
            style.spacing.scroll =
                egui::style::ScrollStyle { dormant_handle_opacity: 0.4, ..egui::style::ScrollStyle::floating() };
            style.interaction.selectable_labels = false;
            let visuals = &mut style.visuals;
            (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) = (rgb(panel), rgb(panel), rgb(well));
            (visuals.widgets.inactive.bg_fill, visuals.widgets.inactive.weak_bg_fill) = (rgb(button), rgb(button));
            (visuals.widgets.noninteractive.fg_stroke.color, visuals.widgets.inactive.fg_stroke.color) =
                (palette.text, palette.text);
            (visuals.weak_text_color, visuals.error_fg_color, visuals.warn_fg_color) =
                (Some(palette.faint), palette.error, palette.warning);
            visuals.slider_trailing_fill = true;
            // A blinking caret would wake the window twice a second.
            visuals.text_cursor.blink = false;
        });
    }
}

/// Marks a choice that kernelpad has made for the user.
pub fn guess(ui: &mut Ui, how_to_settle: &str) {
    let tag = RichText::new("guess").small().color(Palette::of(ui).warning);
    ui.label(tag)
        .on_hover_text(format!("kernelpad guessed this. Change it here, or write {how_to_settle} in the source."));
}

/// A row of buttons that choose a panel's page.
pub fn pages<T: PartialEq, const N: usize>(ui: &mut Ui, chosen: &mut T, all: [(T, &str); N]) {
    all.into_iter().for_each(|(page, name)| _ = ui.selectable_value(chosen, page, name));
}

/// Text that wraps, however wide its container is allowed to grow.
pub fn paragraph(ui: &mut Ui, text: impl Into<egui::WidgetText>) -> egui::Response {
    ui.add(egui::Label::new(text).wrap())
}

pub fn code(ui: &mut Ui, text: &str) {
    egui::Frame::NONE.fill(ui.visuals().extreme_bg_color).inner_margin(6).corner_radius(4).show(ui, |ui| {
        let label = egui::Label::new(RichText::new(text).monospace().size(11.0)).extend().selectable(true);
        egui::ScrollArea::horizontal().auto_shrink([false, true]).show(ui, |ui| ui.add(label));
    });
}

/// A message as a sentence of its own.
pub fn sentence(message: &str) -> String {
    let mut letters = message.trim_end_matches('.').chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

/// Loads a picture for egui to paint.
pub fn texture(context: &Context, picture: &image::RgbaImage) -> egui::TextureHandle {
    let size = [picture.width() as usize, picture.height() as usize];
    context.load_texture(
        "picture",
        egui::ColorImage::from_rgba_unmultiplied(size, picture),
        egui::TextureOptions::LINEAR,
    )
}
