//! A widget for each parameter.

use crate::{
    plan::{
        number::Number,
        parameter::{Parameter, Widget},
        scope::{Scope, Values},
        types::lane_name,
    },
    session::{
        Session,
        core::{command::Command, snapshot::Snapshot},
    },
    ui::{
        action::Action,
        theme::{self, paragraph},
    },
};
use eframe::egui::{self, DragValue, RichText, Slider, SliderClamping, Ui};

pub fn show(ui: &mut Ui, snapshot: &Snapshot, session: &Session, actions: &mut Vec<Action>) {
    let preset = snapshot.loaded.as_ref().map(|loaded| loaded.preset.clone()).unwrap_or_default();
    ui.add_space(6.0);
    ui.heading(if preset.title.is_empty() { "Parameters" } else { &preset.title });
    if !preset.description.is_empty() {
        paragraph(ui, RichText::new(&preset.description).weak());
    }
    ui.separator();
    let Some(program) = snapshot.program.clone() else { return };
    let (parameters, unmoved) = (&program.plan.parameters, Values::new());
    let Some(scope) = snapshot.scope(&program) else { return };
    let start = Scope::new(&program.plan, scope.device, &unmoved, scope.canvas);
    let numbers = |scope: &Scope, index| scope.parameter(index).unwrap_or_default();
    let values: Vec<_> = (0..parameters.len()).map(|index| (numbers(&scope, index), numbers(&start, index))).collect();
    if parameters.is_empty() {
        paragraph(ui, RichText::new("An argument such as `float speed  // @range 0 2` gets a slider here.").weak());
    }
    let mut groups = vec![""];
    for parameter in parameters.iter().filter(|parameter| !parameter.group.is_empty()) {
        if !groups.contains(&&*parameter.group) {
            groups.push(&parameter.group);
        }
    }
    for group in groups {
        let rows = |ui: &mut Ui| {
            for (parameter, (now, start)) in parameters
                .iter()
                .zip(&values)
                .filter(|(parameter, (now, _))| parameter.group == group && !now.is_empty())
            {
                ui.push_id(&parameter.name, |ui| {
                    row(ui, session, parameter, snapshot.is_moved(&parameter.name), now, start)
                });
            }
        };
        if group.is_empty() {
            rows(ui);
        } else {
            egui::CollapsingHeader::new(RichText::new(group).strong()).default_open(true).show_unindented(ui, rows);
        }
    }
    ui.add_space(2.0);
    Action::SavePreset.button(ui, "Save as preset…", actions);
    ui.separator();
}

fn row(ui: &mut Ui, session: &Session, parameter: &Parameter, moved: bool, now: &[Number], start: &[Number]) {
    let mut lanes: Vec<_> = now.iter().map(|number| number.real()).collect();
    let name = parameter.name.strip_prefix(&format!("{}.", parameter.group)).unwrap_or(&parameter.name);
    ui.spacing_mut().item_spacing.y = 1.0;
    let heading = ui.horizontal(|ui| {
        let label = match &parameter.widget {
            Widget::Button => ui.button(name),
            Widget::Toggle => {
                let mut on = lanes[0] != 0.0;
                let checkbox = ui.checkbox(&mut on, name);
                lanes[0] = if checkbox.changed() { f64::from(on) } else { lanes[0] };
                checkbox
            }
            _ => ui.label(name),
        };
        match &parameter.widget {
            Widget::Button if label.clicked() => session.send(Command::Press(parameter.name.clone())),
            Widget::Color => color(ui, &mut lanes, parameter.white(), label.id),
            Widget::Choice(choices) => {
                let chosen = choices.get(lanes[0] as usize).cloned().unwrap_or_else(|| lanes[0].to_string());
                egui::ComboBox::from_id_salt("choice")
                    .selected_text(chosen)
                    .show_ui(ui, |ui| {
                        choices
                            .iter()
                            .enumerate()
                            .for_each(|(index, choice)| _ = ui.selectable_value(&mut lanes[0], index as f64, choice));
                    })
                    .response
                    .labelled_by(label.id);
            }
            Widget::Pan => _ = ui.small("drag the picture"),
            Widget::Zoom => _ = ui.small("turn the wheel"),
            _ => {}
        }
        if parameter.guessed && !moved {
            theme::guess(ui, "@default");
        }
        if moved
            && ui
                .add(egui::Button::new(RichText::new("reset").small()).small())
                .on_hover_text("Back to its start")
                .clicked()
        {
            session.send(Command::SetValue { name: parameter.name.clone(), numbers: None });
        }
        if parameter.tooltip.is_empty() { label.id } else { label.on_hover_text(&parameter.tooltip).id }
    });
    match parameter.widget {
        Widget::Slider | Widget::Zoom if lanes.len() <= 4 => {
            let count = lanes.len();
            for (lane, value) in lanes.iter_mut().enumerate() {
                slider(ui, parameter, value, start, (count > 1).then(|| lane_name(lane, count)))
                    .labelled_by(heading.inner);
            }
        }
        Widget::Slider | Widget::Pan => {
            let speed = if parameter.scalar.is_float() { 0.005 } else { 0.2 };
            ui.horizontal_wrapped(|ui| {
                lanes.iter_mut().take(64).for_each(|value| {
                    let number = DragValue::new(value).speed(speed).max_decimals(7);
                    ui.add(number.update_while_editing(false)).labelled_by(heading.inner);
                })
            });
        }
        _ => {}
    }
    ui.add_space(3.0);
    if lanes.iter().zip(now).any(|(new, old)| *new != old.real() && new.is_finite()) {
        let number = |(&new, &old): (&f64, &Number)| match parameter.scalar.is_float() {
            _ if new == old.real() => old,
            true => Number::Real(new),
            false => parameter.scalar.convert(Number::Real(new.round())),
        };
        let numbers: Vec<_> = lanes.iter().zip(now).map(number).collect();
        match numbers.iter().try_for_each(|&number| parameter.scalar.check(number)) {
            Ok(()) => session.send(Command::SetValue { name: parameter.name.clone(), numbers: Some(numbers) }),
            Err(why) => session.tell(format!("{why}.")),
        }
    }
}

fn slider(
    ui: &mut Ui,
    parameter: &Parameter,
    value: &mut f64,
    start: &[Number],
    lane: Option<String>,
) -> egui::Response {
    let reach = start.iter().map(|number| number.real().abs()).fold(0.0, f64::max);
    let reach = if reach == 0.0 { 1.0 } else { 2.0 * reach }.max(if parameter.scalar.is_float() { 0.0 } else { 10.0 });
    let signed =
        parameter.scalar.limits().is_none_or(|(least, _)| least < 0) && start.iter().any(|number| number.real() <= 0.0);
    let zoom = parameter.widget == Widget::Zoom;
    let [least, most] = parameter.range.unwrap_or(if zoom {
        [reach * 1e-6, reach * 4.0]
    } else {
        [if signed { -reach } else { 0.0 }, reach]
    });
    let line = ui.horizontal(|ui| {
        lane.into_iter().for_each(|lane| _ = ui.label(RichText::new(lane).monospace().weak()));
        // The slider makes room for a long whole number.
        let digits = if parameter.scalar.is_float() { 0 } else { format!("{value:.0}").len() };
        let number_width = (8.0 * digits as f32 + 24.0).max(80.0);
        ui.spacing_mut().slider_width = (ui.available_width() - number_width).max(40.0);
        // A typed value may lie outside the range.
        let slider =
            Slider::new(value, least..=most).clamping(SliderClamping::Never).logarithmic(parameter.log || zoom);
        // Half a number would leave its mark on a simulation.
        let slider = slider.update_while_editing(false);
        let significant = |value: f64, _| {
            format!("{value:.3e}").parse::<f32>().map_or(String::new(), |rounded| format!("{rounded:?}"))
        };
        ui.add(if parameter.scalar.is_float() { slider.custom_formatter(significant) } else { slider.integer() })
    });
    line.inner
}

/// Channels are shown as they are, so the picker works in the same, encoded values.
fn color(ui: &mut Ui, lanes: &mut [f64], white: f64, label: egui::Id) {
    let mut bytes = [0, 1, 2].map(|lane| (lanes[lane] / white * 255.0).round() as u8);
    if ui.color_edit_button_srgb(&mut bytes).labelled_by(label).changed() {
        lanes
            .iter_mut()
            .zip(bytes)
            .for_each(|(lane, byte)| *lane = (f64::from(byte) / 255.0 * white * 1e4).round() / 1e4);
    }
    if let Some(alpha) = lanes.get_mut(3) {
        ui.add(DragValue::new(alpha).speed(white / 200.0).prefix("alpha ").update_while_editing(false));
    }
}
