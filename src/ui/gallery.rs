//! The browser of built-in presets.

use super::{action::Action, theme};
use crate::{
    build::project::{DEFAULT_PRESET, Project, built_in_presets},
    paths,
    plan::preset::Preset,
    storage::files,
};
use eframe::egui::{self, Color32, Context, Rect, RichText, Sense, TextureHandle, Ui, UiBuilder, Vec2, vec2};
use std::path::PathBuf;

const THUMBNAIL: Vec2 = vec2(208.0, 117.0);
const CARD: Vec2 = vec2(220.0, 192.0);

#[derive(Default)]
pub struct Gallery {
    open: bool,
    filter: String,
    /// Loaded while it is open.
    cards: Vec<Card>,
}

struct Card {
    path: PathBuf,
    preset: Preset,
    thumbnail: Option<TextureHandle>,
}

impl Card {
    fn load(context: &Context, path: PathBuf) -> Option<Self> {
        let bytes =
            files::read(&paths::built_in(&format!("assets/thumbnails/{}.jpg", paths::stem(&path))), u64::MAX).ok();
        let thumbnail = bytes
            .and_then(|bytes| image::load_from_memory(&bytes).ok())
            .map(|picture| theme::texture(context, &picture.into_rgba8()));
        Some(Self { preset: Project::at(path.clone()).preset().ok()?, path, thumbnail })
    }

    /// Returns whether it was chosen.
    fn show(&self, ui: &mut Ui) -> bool {
        let (rect, response) = ui.allocate_exact_size(CARD, Sense::click());
        response
            .widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Open {}", self.preset.title)));
        if response.gained_focus() {
            response.scroll_to_me(None);
        }
        let fill = if response.hovered() || response.has_focus() {
            ui.visuals().widgets.inactive.bg_fill
        } else {
            ui.visuals().extreme_bg_color
        };
        ui.painter().rect_filled(rect, 6.0, fill);
        let picture = Rect::from_min_size(rect.min + Vec2::splat(6.0), THUMBNAIL);
        ui.painter().rect_filled(picture, 4.0, Color32::BLACK);
        self.thumbnail.iter().for_each(|thumbnail| egui::Image::new(thumbnail).corner_radius(4).paint_at(ui, picture));
        let words = &mut ui.new_child(
            UiBuilder::new()
                .max_rect(rect.shrink(7.0).with_min_y(picture.bottom() + 5.0))
                .layout(egui::Layout::default()),
        );
        words.shrink_clip_rect(rect);
        words.spacing_mut().item_spacing.y = 2.0;
        words.label(RichText::new(&self.preset.title).strong());
        theme::paragraph(words, RichText::new(&self.preset.description).small().weak());
        response.clicked()
    }
}

impl Gallery {
    pub fn toggle(&mut self) {
        *self = Self { open: !self.open, ..Self::default() };
    }

    pub fn show(&mut self, context: &Context, actions: &mut Vec<Action>) {
        if !self.open {
            return;
        }
        let fresh = self.cards.is_empty();
        if fresh {
            self.cards = built_in_presets().into_iter().filter_map(|path| Card::load(context, path)).collect();
            self.cards.sort_by_key(|card| paths::stem(&card.path) != DEFAULT_PRESET);
        }
        let room = context.content_rect().size() - vec2(80.0, 130.0);
        let columns = ((room.x / (CARD.x + 8.0)) as usize).clamp(1, 6);
        let modal = egui::Modal::new(egui::Id::unique("gallery")).show(context, |ui| {
            ui.set_width(columns as f32 * (CARD.x + 8.0));
            let entered = ui.horizontal(|ui| {
                ui.heading("Gallery");
                let search = ui.add(
                    egui::TextEdit::singleline(&mut self.filter).hint_text("Type to search; Enter opens the first"),
                );
                let entered = search.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
                if fresh {
                    search.request_focus();
                }
                if ui.button("Close").clicked() {
                    ui.close();
                }
                entered
            });
            let wanted = self.filter.to_lowercase();
            let words = |card: &Card| {
                format!("{} {} {}", paths::stem(&card.path), card.preset.title, card.preset.description).to_lowercase()
            };
            let mut cards: Vec<_> = self.cards.iter().filter(|card| words(card).contains(&wanted)).collect();
            cards.sort_by_key(|card| words(card).find(&wanted));
            let mut chosen = cards.first().filter(|_| entered.inner).map(|card| card.path.clone());
            egui::ScrollArea::vertical().max_height(room.y).min_scrolled_height(room.y).auto_shrink(false).show(
                ui,
                |ui| {
                    ui.spacing_mut().item_spacing = Vec2::splat(8.0);
                    for row in cards.chunks(columns) {
                        ui.horizontal(|ui| {
                            row.iter().filter(|card| card.show(ui)).for_each(|card| chosen = Some(card.path.clone()))
                        });
                    }
                },
            );
            chosen
        });
        if modal.should_close() || modal.inner.is_some() {
            actions.extend(modal.inner.map(Action::OpenPath));
            self.toggle();
        }
    }
}
