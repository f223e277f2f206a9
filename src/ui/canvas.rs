//! The picture, and the mouse and keys over it.

mod banners;
mod no_device;
mod notices;
mod placement;
mod probe;

pub use banners::banners;
use banners::explain;
pub use no_device::no_device;
pub use notices::Notices;

use super::{panels::table, preferences::Tab};
use crate::{
    link::painter::{Picture, Sampling},
    media::camera::Camera,
    plan::{job::Show, number::Number, parameter::Widget, scope::Controls},
    session::{
        Session,
        core::{
            command::{Command, Viewport},
            message::Frame,
            snapshot::Snapshot,
        },
    },
    trace::{self, Call},
};
use eframe::egui::{self, Color32, Key, PointerButton, Rect, Response, Sense, Ui, Vec2, emath::GuiRounding};
use parking_lot::Mutex;
use placement::{Placement, pair};
use std::sync::Arc;

pub const BACKDROP: Color32 = Color32::from_rgb(10, 11, 14);
/// The most screen points that the magnifier gives one pixel.
const MAX_PIXEL: f32 = 96.0;

pub struct Canvas {
    pub camera: Camera,
    /// The inspector's magnifier: its factor, and how far it has moved the picture.
    magnification: f32,
    shift: Vec2,
    /// In the kernel's canvas pixels.
    mouse: Vec2,
}

impl Default for Canvas {
    fn default() -> Self {
        Self { camera: Camera::default(), magnification: 1.0, shift: Vec2::ZERO, mouse: Vec2::ZERO }
    }
}

/// What the canvas is to show.
pub struct Scene<'a> {
    pub snapshot: &'a Snapshot,
    /// The last frame of the open project that the window has taken.
    pub frame: Option<&'a Frame>,
    /// What paints it. `None` where there is no GL.
    pub picture: Option<Picture>,
    pub tab: Option<Tab>,
    /// Where GL's calls go while the lab is open.
    pub calls: Arc<Mutex<Vec<Call>>>,
}

impl Canvas {
    pub fn show(&mut self, ui: &mut Ui, scene: Scene, session: &Session, viewport: &mut Viewport) {
        let Scene { snapshot, frame, picture, tab, calls } = scene;
        let density = ui.pixels_per_point();
        let room = ui.available_rect_before_wrap().round_to_pixels(density);
        viewport.room = Some([room.width(), room.height()].map(|side| ((side * density).round() as usize).max(8)));
        let questions = &mut viewport.questions;
        let Some((program, frame)) = snapshot.running.clone().zip(frame) else { return explain_blank(ui, snapshot) };
        let Some(show) = &frame.show else {
            return match (&program.plan.display, snapshot.scope(&program)) {
                (Some(display), Some(scope)) => {
                    egui::Frame::central_panel(ui.style())
                        .show(ui, |ui| table::show(ui, &scope, display.memory, &snapshot.answers, questions));
                }
                _ => explain(
                    ui,
                    "These kernels write no memory",
                    "What they print is in the Console. To draw, take an argument such as `write_only image2d_t out`.",
                ),
            };
        };

        let response = ui.allocate_rect(room, Sense::click_and_drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Canvas"));
        let (size, inspecting) = (pair(show.size()), tab == Some(Tab::Inspector));
        let fit = (room.size() * density / size).min_elem();
        // A canvas that follows the window may have been rounded down, and is not stretched for that.
        let follows = program.plan.canvas.is_none()
            && show.size() == snapshot.scope(&program).map_or([0; 2], |scope| scope.canvas);
        let natural = if follows && (1.0..1.15).contains(&fit) { 1.0 } else { fit };
        if inspecting {
            self.magnify(ui, &response, MAX_PIXEL * density / natural);
        } else {
            (self.magnification, self.shift) = (1.0, Vec2::ZERO);
        }
        let scale = natural * self.magnification;
        let extent = size * scale / density;
        let slack = ((extent - room.size()) / 2.0).max(Vec2::ZERO);
        self.shift = self.shift.clamp(-slack, slack);
        let placement = Placement {
            rect: Rect::from_min_size((room.center() + self.shift - extent / 2.0).round_to_pixels(density), extent),
            size,
        };

        if let Some(picture) = picture {
            let visible = placement.rect.intersect(room).round_to_pixels(density);
            let [from, to] = [visible.min, visible.max].map(|corner| placement.share(corner));
            let sampling = match scale {
                1.0 => Sampling::OneToOne,
                _ if follows && !inspecting => Sampling::Squares(1.0),
                _ => Sampling::Squares(scale),
            };
            let paint = eframe::egui_glow::CallbackFn::new(move |_, painter| {
                let ((), drawn) = trace::record(tab == Some(Tab::Lab), || {
                    picture.paint(painter.gl(), [from.x, from.y, to.x, to.y], sampling)
                });
                calls.lock().extend(drawn);
            });
            ui.painter().add(egui::PaintCallback { rect: visible, callback: Arc::new(paint) });
        }
        if inspecting {
            questions.pixel = response.hover_pos().and_then(|position| placement.pixel(position));
            probe::show(ui, &response, placement, &snapshot.answers, questions.pixel);
        } else {
            viewport.controls = self.controls(ui, &response, placement, snapshot).unwrap_or_default();
            self.move_view(ui, &response, placement, snapshot, session, show);
        }
        if matches!(tab, Some(Tab::Console | Tab::Inspector)) {
            probe::choose_printer(ui, &response, placement, snapshot, session);
        }
    }

    fn magnify(&mut self, ui: &Ui, response: &Response, most: f32) {
        self.shift += response.drag_delta();
        if let Some(position) = response.hover_pos() {
            let magnification = (self.magnification * wheel(ui)).clamp(1.0, most.max(1.0));
            let anchor = position - response.rect.center();
            self.shift = anchor + (self.shift - anchor) * (magnification / self.magnification);
            self.magnification = magnification;
        }
    }

    /// The mouse and the keys, as the kernels get them.
    fn controls(
        &mut self,
        ui: &Ui,
        response: &Response,
        placement: Placement,
        snapshot: &Snapshot,
    ) -> Option<Controls> {
        let scope = snapshot.scope(snapshot.running.as_ref()?)?;
        let canvas = pair(scope.canvas);
        if response.clicked() || response.drag_started() {
            response.request_focus();
        }
        let pointer = response.interact_pointer_pos().or(response.hover_pos());
        let mut controls = Controls::default();
        if let Some(position) = pointer {
            self.mouse = (placement.share(position) * canvas).clamp(Vec2::ZERO, canvas - Vec2::splat(0.01));
            controls.mouse_delta = (ui.input(|input| input.pointer.delta()) / placement.rect.size() * canvas).into();
        }
        let down = |button| {
            f32::from(response.is_pointer_button_down_on() && ui.input(|input| input.pointer.button_down(button)))
        };
        controls.mouse = [self.mouse.x, self.mouse.y, down(PointerButton::Primary), down(PointerButton::Secondary)];
        if response.has_focus() || response.hovered() && ui.memory(|memory| memory.focused().is_none()) {
            ui.input(|input| {
                input
                    .keys_down
                    .iter()
                    .filter_map(|&key| key_code(key))
                    .for_each(|code| controls.keys[usize::from(code)] = 1)
            });
            let arrows = scope.plan.flow.takes_keys;
            ui.memory_mut(|memory| {
                memory.set_focus_lock_filter(
                    response.id,
                    egui::EventFilter { horizontal_arrows: arrows, vertical_arrows: arrows, ..Default::default() },
                )
            });
        }
        Some(controls)
    }

    /// Lets a drag and the wheel move the camera, or `@pan` and `@zoom`.
    fn move_view(
        &mut self,
        ui: &Ui,
        response: &Response,
        placement: Placement,
        snapshot: &Snapshot,
        session: &Session,
        show: &Show,
    ) {
        let Some(scope) = snapshot.running.as_ref().and_then(|program| snapshot.scope(program)) else { return };
        let (canvas, pointer) = (pair(scope.canvas), response.interact_pointer_pos().or(response.hover_pos()));
        let (drag, zoom) =
            (response.drag_delta() / placement.rect.height(), if response.hovered() { wheel(ui) } else { 1.0 });
        if drag == Vec2::ZERO && zoom == 1.0 {
            return;
        }
        if matches!(show, Show::Geometry(geometry) if geometry.positions.1.components == 3) {
            let Camera { yaw, pitch, distance } = self.camera;
            self.camera = Camera {
                yaw: yaw + 4.0 * drag.x,
                pitch: (pitch + 4.0 * drag.y).clamp(-1.55, 1.55),
                distance: (distance / zoom).clamp(1e-3, 1e6),
            };
            return ui.ctx().request_repaint();
        }
        let find = |widget| {
            let index = scope.plan.parameters.iter().position(|parameter| parameter.widget == widget)?;
            Some((&scope.plan.parameters[index].name, scope.parameter(index).ok()?))
        };
        let (pan, height) = (find(Widget::Pan), find(Widget::Zoom));
        let old = height.as_ref().map_or(canvas.y.into(), |(_, lanes)| lanes[0].real());
        let new = if height.is_some() { old / f64::from(zoom) } else { old };
        if let Some((name, lanes)) = pan {
            // The point under the pointer stays where it is.
            let anchor =
                pointer.map_or(Vec2::ZERO, |position| (position - placement.rect.center()) / placement.rect.height());
            let moved = |axis: usize| {
                Number::Real(lanes[axis].real() - f64::from(drag[axis]) * old + f64::from(anchor[axis]) * (old - new))
            };
            session.send(Command::SetValue { name: name.clone(), numbers: Some(vec![moved(0), moved(1)]) });
        }
        if let Some((name, _)) = height.filter(|_| zoom != 1.0) {
            session.send(Command::SetValue { name: name.clone(), numbers: Some(vec![Number::Real(new)]) });
        }
    }
}

/// Says why there is no picture yet, unless a banner does.
fn explain_blank(ui: &mut Ui, snapshot: &Snapshot) {
    match snapshot.findings.iter().find(|finding| finding.is_error()) {
        _ if snapshot.stoppage.is_some() => {}
        Some(error) => {
            let hint = error.hint.as_deref().unwrap_or_default();
            explain(ui, "Nothing to show yet", &format!("{}\n\n{hint}", super::theme::sentence(&error.message)));
        }
        None if snapshot.device.is_some() => explain(ui, "Building…", ""),
        None => explain(ui, "Opening the device…", ""),
    }
}

/// The factor by which the wheel or a pinch zooms in this frame.
fn wheel(ui: &Ui) -> f32 {
    ui.input(|input| (input.smooth_scroll_delta.y / 400.0).exp() * input.zoom_delta())
}

/// A key's index in `keys`.
fn key_code(key: Key) -> Option<u8> {
    match (key, key.symbol_or_name().as_bytes()) {
        (Key::ArrowLeft, _) => Some(37),
        (Key::ArrowUp, _) => Some(38),
        (Key::ArrowRight, _) => Some(39),
        (Key::ArrowDown, _) => Some(40),
        (Key::Space, _) => Some(b' '),
        (Key::Enter, _) => Some(b'\r'),
        (Key::Minus, _) => Some(b'-'),
        (_, &[letter]) if !(37..=40).contains(&letter) => Some(letter),
        _ => None,
    }
}
