//! Finds each pass's fastest work-group size.
//!
//! One build serves all sizes. A first frame with each size both checks its output and times it,
//! and only the sizes that can still win are timed again.

use super::{
    batch::{Batch, Failure, Timeline},
    worker::RunOptions,
};
use crate::{
    build::project::Project,
    finding::Finding,
    hash::key,
    plan::{
        expr::Expr,
        job::{Job, Op, Spec},
        pass::{Located, Pass},
        scope::Clock,
    },
};
use std::time::Duration;

/// For each later round: how much slower than the best a size may be to enter, how many may, and
/// how often each is timed.
const ROUNDS: [(f64, usize, usize); 2] = [(1.5, 16, 2), (1.1, 4, 5)];

/// The sweep of one pass.
#[derive(Clone, Debug)]
pub struct Sweep {
    pub kernel: String,
    pub dimensions: usize,
    pub present: [usize; 3],
    pub trials: Vec<Trial>,
    /// The output differs from run to run by itself, so no size could be blamed for that.
    pub unsteady: bool,
}

#[derive(Clone, Debug)]
pub struct Trial {
    pub group: [usize; 3],
    /// The least milliseconds seen, or why the size was dropped.
    pub time: Result<f64, String>,
}

impl Sweep {
    /// The sizes that work, with their times, the fastest first.
    pub fn ranking(&self) -> Vec<([usize; 3], f64)> {
        let mut all: Vec<_> =
            self.trials.iter().filter_map(|trial| Some((trial.group, *trial.time.as_ref().ok()?))).collect();
        all.sort_by(|a, b| a.1.total_cmp(&b.1));
        all
    }

    /// The annotation for the fastest size.
    pub fn annotation(&self) -> Option<String> {
        let (best, _) = *self.ranking().first()?;
        Some(best[..self.dimensions].iter().fold("@local".into(), |text, side| format!("{text} {side}")))
    }

    /// How the fastest size compares with the present one.
    pub fn summary(&self) -> String {
        let ranking = self.ranking();
        let present = crate::plan::job::Range::spell(&self.present[..self.dimensions]);
        let unsteady = if self.unsteady { " Its output differs from run to run, so it was not compared." } else { "" };
        match (ranking.first(), ranking.iter().find(|(group, _)| *group == self.present)) {
            (Some((_, best)), Some((_, now))) if *now < best * 1.03 => {
                format!("The present {present}, at {now:.3} ms, is as fast as any.{unsteady}")
            }
            (Some((_, best)), Some((_, now))) => {
                format!("{best:.3} ms, against {now:.3} ms with the present {present} ({:.2}x).{unsteady}", now / best)
            }
            _ => "No size works.".into(),
        }
    }

    /// The columns and the rows of the heat map.
    pub fn axes(&self) -> [Vec<usize>; 2] {
        [0, 1].map(|axis| {
            self.trials
                .iter()
                .map(|trial| trial.group[axis])
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .collect()
        })
    }

    pub fn at(&self, x: usize, y: usize) -> Option<&Trial> {
        self.trials.iter().find(|trial| trial.group[..2] == [x, y])
    }
}

struct Tuner<'a> {
    batch: Batch,
    project: &'a Project,
    run_options: RunOptions,
    pass: usize,
}

/// The size and the hash of each memory that kernels write.
type Output = Vec<(Spec, u64)>;

/// `progress` hears how many sizes are done of how many, and stops the sweep by returning false.
pub fn tune(
    project: &Project,
    run_options: &RunOptions,
    mut progress: impl FnMut(usize, usize) -> bool,
) -> Result<Vec<Sweep>, Failure> {
    let run_options = &run_options.clone().with_plain_driver();
    let mut tuner =
        Tuner { batch: Batch::open(project, run_options)?, project, run_options: run_options.clone(), pass: 0 };
    let passes = tuner.batch.program.plan.passes.clone();
    let mut sweeps = Vec::new();
    for (index, pass) in
        passes.iter().enumerate().filter(|(_, pass)| !pass.once && pass.signature.required_group.is_none())
    {
        tuner.pass = index;
        let range = tuner.batch.scope().range(index)?;
        let sides = |axis: usize| (0..=if axis < range.dimensions { 12 } else { 0 }).map(|power| 1 << power);
        let mut groups: Vec<_> = sides(0)
            .flat_map(|x| sides(1).map(move |y| [x, y, range.local[2]]))
            .filter(|group| *group != range.local)
            .collect();
        groups.insert(0, range.local);
        groups.retain(|&group| tuner.choose(group));
        tuner.batch.program.plan.passes[index] = pass.clone();
        let trials = groups.into_iter().map(|group| Trial { group, time: Ok(f64::INFINITY) }).collect();
        sweeps.push((
            index,
            Sweep {
                kernel: pass.name.clone(),
                dimensions: range.dimensions,
                present: range.local,
                trials,
                unsteady: false,
            },
        ));
    }
    let started = std::time::Instant::now();
    let reference = tuner.first_frame()?.1;
    // A size that hangs must not cost a whole minute.
    tuner.run_options.timeout = run_options.timeout.min(Duration::from_secs(2) + 100 * started.elapsed());
    tuner.batch.timeout = tuner.run_options.timeout;
    let unsteady = tuner.first_frame()?.1 != reference;
    let (mut done, total) = (0, sweeps.iter().map(|(_, sweep)| sweep.trials.len()).sum());
    for (index, sweep) in &mut sweeps {
        (tuner.pass, sweep.unsteady) = (*index, unsteady);
        for trial in &mut sweep.trials {
            trial.time = tuner.try_size(trial.group, (!unsteady).then_some(&reference))?;
            done += 1;
            if !progress(done, total) {
                return Err(anyhow::anyhow!("the sweep was cancelled").into());
            }
        }
        tuner.refine(sweep)?;
        tuner.batch.program.plan.passes[*index] = passes[*index].clone();
    }
    Ok(sweeps.into_iter().map(|(_, sweep)| sweep).collect())
}

fn first_clock() -> Clock {
    Timeline::of(1).clocks().next().unwrap_or_default()
}

impl Tuner<'_> {
    /// Gives the pass this group size. Returns whether that is legal.
    fn choose(&mut self, group: [usize; 3]) -> bool {
        let pass = &mut self.batch.program.plan.passes[self.pass];
        pass.local = Some(Located { exprs: group.map(Expr::from).to_vec(), place: pass.place.clone() });
        self.batch.scope().range(self.pass).is_ok()
    }

    /// Runs frame 0, all of it or only the pass, and returns the pass's milliseconds.
    fn time(&mut self, alone: bool) -> Result<f64, Finding> {
        let frame = self.batch.frame(first_clock(), false)?;
        let wanted = frame
            .steps
            .into_iter()
            .filter(|(pass, _)| !alone || *pass == self.pass || self.batch.program.plan.passes[*pass].once);
        let ops = frame.setup.into_iter().chain(wanted.map(|(_, step)| Op::Run(step))).collect();
        let timings = self.batch.run(Job { ops, profile: true, ..Job::default() })?.timings;
        let name = &self.batch.program.plan.passes[self.pass].name;
        Ok(timings.iter().filter(|(kernel, _)| kernel == name).map(|(_, time)| time.as_secs_f64() * 1e3).sum())
    }

    fn first_frame(&mut self) -> Result<(f64, Output), Finding> {
        // A size that makes the kernel stray must not get to run without bounds checks.
        if self.batch.program.code.checked.is_some() {
            self.batch.reset();
            self.batch.step(first_clock())?;
        }
        self.batch.reset();
        let time = self.time(false)?;
        let plan = &self.batch.program.plan;
        let may_change = |index| plan.passes.iter().flat_map(Pass::may_change).any(|changed| changed == index);
        let written = plan.memories.iter().enumerate().filter(|(index, _)| may_change(*index));
        let output =
            written.map(|(index, memory)| Ok((self.batch.scope().spec(index)?, key(self.batch.read(&memory.name)?))));
        Ok((time, output.collect::<Result<_, Finding>>()?))
    }

    fn try_size(&mut self, group: [usize; 3], reference: Option<&Output>) -> Result<Result<f64, String>, Failure> {
        self.choose(group);
        Ok(match self.first_frame() {
            // Memory whose size follows the group's cannot be compared.
            Ok((_, output))
                if reference.into_iter().flatten().zip(&output).any(|(old, new)| old.0 == new.0 && old.1 != new.1) =>
            {
                Err("it changes the output".into())
            }
            Ok((time, _)) => Ok(time),
            Err(finding) => {
                self.batch = Batch::open(self.project, &self.run_options)?;
                Err(finding.message)
            }
        })
    }

    /// Times the contenders again, in turns, so that a drifting clock favours none.
    fn refine(&mut self, sweep: &mut Sweep) -> Result<(), Finding> {
        self.batch.reset();
        self.choose(sweep.present);
        self.time(false)?;
        for (slack, most, runs) in ROUNDS {
            let ranking = sweep.ranking();
            let near = ranking.iter().take(most).filter(|(_, time)| *time <= ranking[0].1 * slack);
            let contenders: Vec<_> = near.map(|(group, _)| *group).chain([sweep.present]).collect();
            for _ in 0..runs {
                for trial in sweep.trials.iter_mut().filter(|trial| contenders.contains(&trial.group)) {
                    self.choose(trial.group);
                    let time = self.time(true)?;
                    trial.time.iter_mut().for_each(|least| *least = least.min(time));
                }
            }
        }
        Ok(())
    }
}
