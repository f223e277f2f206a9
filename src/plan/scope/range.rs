//! Ranges and work-group sizes.

use super::{Scope, bytes};
use crate::{
    finding::{Code, Finding},
    plan::{
        expr::Variable,
        job::Range,
        pass::{Binding, Pass},
    },
};

const MAX_REPEATS: usize = 100_000;
/// Drivers count work-groups in 32 bits, and some work-items too. Beyond that they run too few, with no error.
const MAX_COUNT: u64 = u32::MAX as u64;
/// The most work-items in a group that kernelpad chooses.
const CHOSEN_GROUP: usize = 256;
/// A canvas that follows the window is a multiple of this, so that good groups divide it.
const CANVAS_STEP: usize = 8;

impl Scope<'_> {
    /// How often a pass is dispatched in a frame.
    pub fn repeats(&self, pass: &Pass) -> Result<usize, Finding> {
        let Some(repeat) = &pass.repeat else { return Ok(1) };
        match self.located(repeat, "@repeat", 0)? {
            [count @ ..=MAX_REPEATS, ..] => Ok(count),
            [count, ..] => {
                Err(Finding::error(Code::Range, format!("@repeat comes to {count}, and the limit is {MAX_REPEATS}"))
                    .at(repeat.place.clone()))
            }
        }
    }

    /// The range before padding, and its number of dimensions.
    fn global(&self, pass: &Pass) -> Result<([usize; 3], usize), Finding> {
        if let Some(global) = &pass.global {
            return Ok((self.located(global, "@global", 1)?, global.exprs.len()));
        }
        let [x, y, z] = pass
            .sized_by
            .map_or(Ok([self.canvas[0], self.canvas[1], 1]), |memory| self.extent(memory).map(|e| e.sides))?;
        Ok(match pass.dimensions {
            1 => ([x.saturating_mul(y).saturating_mul(z), 1, 1], 1),
            2 => ([x, y, 1], 2),
            _ => ([x, y, z], 3),
        })
    }

    /// The work-group size of the pass at `index`.
    pub(super) fn group(&self, index: usize) -> Result<[usize; 3], Finding> {
        let pass = &self.plan.passes[index];
        if let Some(local) = &pass.local {
            return self.located(local, "@local", 1);
        }
        let most = pass.signature.max_group.clamp(1, CHOSEN_GROUP);
        let follows_group =
            pass.global.as_ref().is_some_and(|global| global.mentions(&|v| matches!(v, Variable::Local { .. })));
        let (global, dimensions) = match &pass.global {
            Some(global) if follows_group => ([0; 3], global.exprs.len()),
            _ => self.global(pass)?,
        };
        // Any size divides a range that will be padded or derived.
        let free = |axis: usize| {
            if axis < dimensions && (pass.pad || follows_group) { CHOSEN_GROUP } else { global[axis].max(1) }
        };
        Ok(choose_group([0, 1, 2].map(free), most, self.device.max_group, pass.grouped))
    }

    /// The range of the pass at `index`, checked against the device.
    pub fn range(&self, index: usize) -> Result<Range, Finding> {
        let pass = &self.plan.passes[index];
        let (mut global, dimensions) = self.global(pass)?;
        let local = self.group(index)?;
        let dimensions = dimensions.max(local.iter().rposition(|&side| side > 1).map_or(1, |axis| axis + 1));
        let spell = |sides: [usize; 3]| Range::spell(&sides[..dimensions]);
        let refuse = |why: String, hint: &str| {
            let place = pass.local.as_ref().map_or(&pass.place, |local| &local.place);
            Err(Finding::error(
                Code::Range,
                format!("a work-group of {} does not fit `{}`: {why}", spell(local), pass.name),
            )
            .at(place.clone())
            .hint(hint))
        };
        let items = local.into_iter().fold(1, usize::saturating_mul);
        if let Some(required) = pass.signature.required_group.filter(|&required| required != local) {
            return refuse(
                format!("its reqd_work_group_size is {}", spell(required)),
                "Remove @local, or make the two agree.",
            );
        }
        if items > pass.signature.max_group || local.iter().zip(self.device.max_group).any(|(&side, most)| side > most)
        {
            let why = format!("this device runs at most {} of its work-items in a group", pass.signature.max_group);
            return refuse(why, "Use a smaller @local or reqd_work_group_size, or leave the choice to kernelpad.");
        }
        if (0..3).any(|axis| global[axis] % local[axis] != 0) {
            if !pass.pad {
                let hint = "Add @pad to round the range up, and return early from the work-items beyond the edge. Or choose sizes that divide.";
                return refuse(format!("it does not divide the range of {}", spell(global)), hint);
            }
            global = [0, 1, 2].map(|axis| global[axis].next_multiple_of(local[axis]));
        }
        let groups = (0..3).map(|axis| (global[axis] / local[axis]) as u64).fold(1, u64::saturating_mul);
        let counts_in_64_bits = self.device.is_pocl() || self.device.is_nvidia();
        let too_long = !counts_in_64_bits && global.iter().any(|&side| side as u64 > MAX_COUNT);
        if groups > MAX_COUNT || too_long {
            let what = if too_long { "work-items along a side" } else { "work-groups" };
            let (range, kernel) = (spell(global), &pass.name);
            let message = format!("the range of {range} is too large for `{kernel}`: the limit is {MAX_COUNT} {what}");
            let place = pass.global.as_ref().map_or(&pass.place, |global| &global.place);
            return Err(Finding::error(Code::Range, message)
                .at(place.clone())
                .hint("Lower @global, and loop in the kernel."));
        }
        let passed = pass.arguments.iter().map(|binding| self.local_bytes(binding, index)).sum::<Result<usize, _>>()?;
        let needed = passed as u64 + pass.signature.local_memory;
        if needed > self.device.local_memory {
            let why = format!(
                "it needs {} of local memory, and this device has {}",
                bytes(needed),
                bytes(self.device.local_memory)
            );
            return refuse(why, "Use a smaller @local, or smaller local arrays.");
        }
        Ok(Range { global, local, dimensions })
    }

    /// The local memory that an argument of the pass at `index` takes.
    pub fn local_bytes(&self, binding: &Binding, index: usize) -> Result<usize, Finding> {
        let Binding::Local { element_size, count } = binding else { return Ok(0) };
        let sides = count.as_ref().map_or_else(|| self.group(index), |count| self.located(count, "@size", 1))?;
        Ok(sides.into_iter().fold(*element_size, usize::saturating_mul).min(1 << 48))
    }

    /// The canvas: the plan's own, or the largest within this scope's that the work-groups divide.
    pub fn fitted(mut self) -> Self {
        let room = self.canvas;
        let passes = 0..self.plan.passes.len();
        let groups = passes
            .clone()
            .filter(|&pass| self.plan.passes[pass].local.is_some())
            .filter_map(|pass| self.group(pass).ok());
        let mut steps: Vec<_> =
            groups.flatten().flat_map(|side| [1, 2, 4, 8].map(|times| side.saturating_mul(times))).collect();
        steps.retain(|step| step % CANVAS_STEP == 0);
        steps.extend([1, 2, 4, 8, 16].map(|times| CANVAS_STEP * times));
        steps.sort_unstable();
        steps.dedup();
        let round = |side: usize, step: usize| (side / step).max(1) * step;
        let mut sizes: Vec<_> =
            steps.iter().flat_map(|&x| steps.iter().map(move |&y| [round(room[0], x), round(room[1], y)])).collect();
        sizes.sort_by_key(|&[x, y]| (x > room[0] || y > room[1], (x * y).abs_diff(room[0] * room[1])));
        let fits = |&canvas: &[usize; 2]| {
            let scope = Self { canvas, ..self.clone() };
            passes.clone().all(|pass| scope.range(pass).is_ok())
        };
        self.canvas = self.plan.canvas.or_else(|| sizes.iter().copied().find(fits)).unwrap_or(sizes[0]);
        self
    }
}

/// The largest group that divides `global`, as near to square as can be.
fn choose_group(global: [usize; 3], most: usize, most_along: [usize; 3], grouped: bool) -> [usize; 3] {
    let divisors = |axis: usize, room: usize| {
        let sides = 1..=room.min(most_along[axis]).min(global[axis]).max(1);
        sides.filter(move |&side| global[axis].is_multiple_of(side) && (!grouped || side.is_power_of_two()))
    };
    let all = divisors(0, most)
        .flat_map(|x| divisors(1, most / x).flat_map(move |y| divisors(2, most / x / y).map(move |z| [x, y, z])));
    // Tiled kernels tend to assume a square; others do best with whole warps in rows.
    let square = |[x, y, _]: [usize; 3]| grouped && global[1] > 1 && x == y && x > 1;
    let warps = |[x, y, z]: [usize; 3]| (x * y * z).is_multiple_of(32) && x >= 8;
    all.max_by_key(|&group @ [x, y, z]| {
        (square(group), warps(group), (x * y * z).min(64), x.min(y).min(8), x * y * z, x)
    })
    .unwrap_or([1; 3])
}
