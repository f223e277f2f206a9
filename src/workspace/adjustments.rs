//! Keeps a project's moved values and overrides from one window to the next.

use super::{
    keeper::Keeper,
    recovery::{Adjustments, VERSION},
};
use crate::session::core::snapshot::Snapshot;
use std::path::Path;

#[derive(Default)]
pub struct AdjustmentKeeper {
    pub keeper: Keeper<Adjustments>,
    /// What `keeper` has of the open project. `None` while nothing is kept, as in a benchmark.
    kept: Option<Adjustments>,
}

impl AdjustmentKeeper {
    /// Returns those that `target` was left with, by any window, and keeps its new ones from now on.
    pub fn open(&mut self, target: &Path) -> Adjustments {
        let none = || Adjustments { target: target.into(), ..Adjustments::default() };
        let mut kept = self.keeper.take(target).unwrap_or_else(none);
        let of_other_windows = self.keeper.left_over(target);
        if !of_other_windows.is_empty() {
            of_other_windows.into_iter().for_each(|older| kept.lay_over(older));
            self.keeper.keep(target, Some(kept.clone()));
            if self.keeper.unwritten().is_empty() {
                self.keeper.discard_left_over(target);
            }
        }
        self.kept.insert(kept).clone()
    }

    pub fn follow(&mut self, snapshot: &Snapshot) {
        let Some(kept) = &mut self.kept else { return };
        let overrides = snapshot.project.settings.annotate.iter().filter(|entry| entry.from_window);
        let now = Adjustments {
            version: VERSION,
            target: snapshot.project.target.clone(),
            values: snapshot.values_to_keep().into_iter().map(|(name, value)| (name, value.into())).collect(),
            overrides: overrides.map(Into::into).collect(),
        };
        if now == *kept {
            return;
        }
        // They have moved from a built-in preset to its copy.
        if now.target != kept.target {
            self.keeper.keep(&kept.target, None);
        }
        self.keeper.keep(&now.target, (!now.is_empty()).then(|| now.clone()));
        *kept = now;
    }
}
