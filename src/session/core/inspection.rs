//! Questions about a running kernel's memory, and their answers. Asking only ever reads.

use crate::{
    engine::report::Reading,
    finding::Finding,
    plan::{
        job::{Op, Range, Show},
        memory::{Levels, Memory},
        number::Number,
        scope::Scope,
        showing,
        statistics::Statistics,
    },
};

/// With everything at its default, a frame does no extra work.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Questions {
    /// Look after this pass, not at the end of the frame.
    pub after: Option<String>,
    /// Show this on the canvas in place of the kernel's own choice.
    pub view: Option<View>,
    /// A pixel of the picture on the canvas.
    pub pixel: Option<[usize; 2]>,
    /// Rows of tables: a memory, and its elements.
    pub rows: Vec<(String, std::ops::Range<usize>)>,
    /// The memory to summarise.
    pub measure: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub memory: String,
    /// One channel, shown as grey.
    pub channel: Option<usize>,
    /// In the values that kernels see. `None` keeps the memory's own.
    pub levels: Option<Levels>,
}

#[derive(Clone, Debug, Default)]
pub struct Answers {
    /// The pixel, and what each memory holds there.
    pub pixel: Option<([usize; 2], Vec<Sample>)>,
    /// The work-item of that pixel, in the last pass that has one for each pixel.
    pub item: Option<WorkItem>,
    pub rows: Vec<Sample>,
    pub statistics: Option<(String, Statistics)>,
}

/// Consecutive elements of one memory, as kernels see them.
#[derive(Clone, Debug)]
pub struct Sample {
    pub memory: String,
    pub first: usize,
    pub elements: Vec<Vec<Number>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WorkItem {
    pub kernel: String,
    pub range: Range,
    pub global: [usize; 3],
}

impl WorkItem {
    pub fn local(&self) -> [usize; 3] {
        [0, 1, 2].map(|axis| self.global[axis] % self.range.local[axis])
    }

    pub fn group(&self) -> [usize; 3] {
        [0, 1, 2].map(|axis| self.global[axis] / self.range.local[axis])
    }
}

/// What a job's readings will be, in order.
#[derive(Default)]
pub struct Asked {
    pixel: Option<[usize; 2]>,
    item: Option<WorkItem>,
    /// The memory and the first element of each, and whether it is the pixel's.
    readings: Vec<(usize, usize, bool)>,
}

impl Questions {
    /// What the canvas shows.
    pub fn show(&self, scope: &Scope) -> Result<Option<Show>, Finding> {
        let Some((view, index)) = self.view.as_ref().and_then(|view| Some((view, scope.plan.memory(&view.memory)?)))
        else {
            return showing::show(scope);
        };
        let Some(mut picture) = showing::picture(scope, index)? else { return showing::show(scope) };
        if let Some(channel) = view.channel.filter(|&channel| channel < picture.pixels.stride) {
            picture.channels = [Some(channel), Some(channel), Some(channel), None];
        }
        picture.levels = match view.levels {
            Some(Levels::Fixed(ends)) => Levels::Fixed(ends.map(|end| end / scope.plan.memories[index].unit() as f32)),
            other => other.unwrap_or(picture.levels),
        };
        picture.flag = true;
        Ok(Some(Show::Picture(picture)))
    }

    /// The index of the last pass whose results are looked at.
    pub fn last_pass(&self, scope: &Scope) -> usize {
        scope.plan.passes.iter().position(|pass| Some(&pass.name) == self.after.as_ref()).unwrap_or(usize::MAX)
    }

    /// The ops that answer these, for a picture of `size`. Measuring is costly, so it can be left out.
    pub fn ask(&self, scope: &Scope, size: [usize; 2], measure: bool) -> (Vec<Op>, Asked) {
        let (plan, mut ops) = (scope.plan, Vec::new());
        let mut asked = Asked { pixel: self.pixel.filter(|&[x, y]| x < size[0] && y < size[1]), ..Asked::default() };
        let mut read = |index: usize, elements: std::ops::Range<usize>, at_pixel| {
            asked.readings.push((index, elements.start, at_pixel));
            ops.push(Op::Read { memory: plan.memories[index].name.clone(), elements });
        };
        if let Some([x, y]) = asked.pixel {
            for (index, memory) in plan.memories.iter().enumerate() {
                let own = scope
                    .extent(index)
                    .ok()
                    .filter(|extent| extent.pixels)
                    .map(|extent| [extent.sides[0], extent.sides[1]]);
                if let Some([width, height]) = own.or(scope.picture_size(index).ok().filter(|&own| own == size)) {
                    let each = memory.pixels.map_or(1, |pixels| pixels.elements);
                    let first = (y * height / size[1] * width + x * width / size[0]) * each;
                    read(index, first..first + each, true);
                }
            }
            asked.item = (0..plan.passes.len()).rev().filter(|&pass| pass <= self.last_pass(scope)).find_map(|pass| {
                let range = scope.range(pass).ok()?;
                let covers =
                    |axis: usize, needed: usize| (needed..needed + range.local[axis]).contains(&range.global[axis]);
                let global = match range.dimensions {
                    1 => covers(0, size[0] * size[1]).then_some([y * size[0] + x, 0, 0]),
                    _ => (covers(0, size[0]) && covers(1, size[1])).then_some([x, y, 0]),
                };
                Some(WorkItem { kernel: plan.passes[pass].name.clone(), range, global: global? })
            });
        }
        for (index, elements) in self.rows.iter().filter_map(|(name, elements)| Some((plan.memory(name)?, elements))) {
            read(index, elements.clone(), false);
        }
        if let Some(index) = self.measure.as_ref().and_then(|name| plan.memory(name)).filter(|_| measure) {
            asked.readings.push((index, 0, false));
            ops.push(Op::Measure {
                memory: plan.memories[index].name.clone(),
                element: plan.memories[index].element.clone(),
            });
        }
        (ops, asked)
    }
}

impl Answers {
    pub fn update(&mut self, asked: Asked, readings: Vec<Reading>, memories: &[Memory]) {
        (self.pixel, self.item, self.rows) = (asked.pixel.map(|pixel| (pixel, Vec::new())), asked.item, Vec::new());
        for ((index, first, at_pixel), reading) in asked.readings.into_iter().zip(readings) {
            let memory = &memories[index];
            let bytes = match reading {
                Reading::Bytes(bytes) => bytes,
                Reading::Statistics(statistics) => {
                    self.statistics = Some((memory.name.clone(), statistics));
                    continue;
                }
            };
            let seen = |number: Number| {
                if memory.unit() == 1.0 {
                    number
                } else {
                    Number::Real(((number.real() * memory.unit()) as f32).into())
                }
            };
            let elements = bytes
                .chunks_exact(memory.element.size)
                .map(|element| memory.element.read(element).into_iter().map(seen).collect());
            let sample = Sample { memory: memory.name.clone(), first, elements: elements.collect() };
            self.pixel.as_mut().filter(|_| at_pixel).map_or(&mut self.rows, |(_, samples)| samples).push(sample);
        }
    }
}
