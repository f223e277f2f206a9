//! What each command changes.

use super::{Machine, Need};
use crate::{
    build::project::Project,
    plan::preset::Settings,
    session::core::{
        command::{Command, Viewport},
        message::{Effect, Now},
        player::Mode,
        values::{MovedValues, ParameterValues},
    },
};
use std::{sync::Arc, time::Duration};

impl Machine {
    pub(super) fn obey(&mut self, command: Command, now: Now) {
        match command {
            Command::Open { project, moved_values } => self.open(*project, moved_values),
            Command::Retarget(other) => self.programs.edit(|project| *project = *other),
            Command::SetBuffer { path, text } => self.programs.edit(|project| project.files.set_buffer(path, text)),
            Command::AddOverride(entry) => self.programs.edit(|project| project.settings.annotate.push(entry)),
            Command::ClearOverrides => self.programs.edit(|project| project.settings.annotate.clear()),
            Command::PresetSaved => {
                self.programs.edit(|project| project.settings = Settings::default());
                Arc::make_mut(&mut self.values).note_saved_from(self.programs.revision + 1);
            }
            Command::SetValue { name, numbers } => {
                Arc::make_mut(&mut self.values).set(name, numbers);
                self.note_change();
            }
            Command::Press(button) => {
                self.player.press(button);
                self.note_change();
            }
            Command::SetPlaying(true) => {
                self.player.play(now.time);
                self.runner.resume();
                self.need_frame(Need::InTurn);
            }
            Command::SetPlaying(false) => self.pause(),
            Command::Step => {
                self.player.mode = Mode::Stepping;
                self.runner.resume();
                self.need_frame(Need::InTurn);
            }
            Command::Reset => self.reset(),
            Command::Stop => self.stop(now),
            Command::SetFocus(focus) => {
                self.programs.focus = focus;
                self.effects.push(Effect::ClearConsole);
            }
            Command::SetRenderScale(scale) => {
                self.scale.fixed = scale;
                self.need_frame(Need::InTurn);
            }
            Command::SetViewport(viewport) => self.set_viewport(*viewport),
            Command::Uncap => self.schedule.min_interval = Duration::ZERO,
        }
    }

    fn open(&mut self, project: Project, moved_values: MovedValues) {
        self.programs.open(project);
        self.values = Arc::new(ParameterValues::waiting_for_a_program(moved_values));
        self.obstacle = None;
        self.observations.answers = Arc::default();
        self.observations.profile = self.viewport.times_passes.then(Arc::default);
        self.scale.forget();
        self.effects.push(Effect::ClearConsole);
        self.reset();
    }

    fn reset(&mut self) {
        self.player.reset();
        self.runner.engine.reset();
        self.note_change();
    }

    fn pause(&mut self) {
        if !self.player.is_playing() {
            return;
        }
        // A paused frame can only be repeated if the memory before it was kept, so one more runs for that.
        let carries_over = self.programs.current().is_some_and(|program| program.plan.flow.carries_over);
        self.player.mode = if carries_over { Mode::Stepping } else { Mode::Paused };
        self.need_frame(Need::InTurn);
    }

    fn set_viewport(&mut self, new: Viewport) {
        let is_steered = self.player.steer(new.controls);
        let flow = self.programs.current().map(|program| &program.plan.flow);
        let takes_controls = self.player.is_playing() && flow.is_some_and(|flow| flow.takes_mouse || flow.takes_keys);
        if is_steered && takes_controls || new.room != self.viewport.room {
            self.need_frame(Need::InTurn);
        }
        // Looking does not cost a still picture its full scale.
        if new != (Viewport { controls: new.controls, ..self.viewport.clone() }) {
            self.schedule.need = self.schedule.need.max(Need::InTurn);
        }
        if new.times_passes != self.viewport.times_passes {
            self.observations.profile = new.times_passes.then(Arc::default);
        }
        self.viewport = new;
    }
}
