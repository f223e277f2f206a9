//! What the templates see: a plan with every size and value worked out.
//!
//! The only text from the user in here is identifiers of OpenCL C, and `options`, which are known switches.

use super::{
    formula::{formula, is_live, literal},
    language::Language,
    presenter,
};
use crate::{
    finding::{Code, Finding},
    headless::batch::Batch,
    plan::{
        self, Plan,
        contents::Contents,
        expr::Variable,
        job::{self, Range, Show},
        memory::Levels,
        pass::{self, Binding, Sampler},
        pixels::Format,
        scope::Scope,
    },
};
use serde::Serialize;
use serde_json::{Value as Json, json};
use std::{collections::HashSet, path::PathBuf};

#[derive(Serialize)]
pub struct Host {
    /// Letters, digits and underscores only.
    name: String,
    /// The canvas, which `input.mouse` counts in.
    canvas: [usize; 2],
    /// The picture, and so the window.
    size: [usize; 2],
    options: String,
    memories: Vec<Memory>,
    passes: Vec<Pass>,
    /// The id of the memory that is the texture; or else `geometry` says what to draw.
    texture: Option<String>,
    geometry: Option<Json>,
}

#[derive(Serialize)]
struct Memory {
    /// An identifier that is no keyword in any language.
    id: String,
    comment: String,
    bytes: usize,
    image: Option<Json>,
    /// The file with its starting contents; without one, they are zero.
    file: Option<String>,
    /// GL draws it, or a memory that it swaps with.
    shared: bool,
}

#[derive(Serialize)]
struct Pass {
    name: String,
    /// The kernel's name for the driver.
    symbol: String,
    once: bool,
    repeats: usize,
    swaps: Vec<[String; 2]>,
    /// One for all dispatches, or one for each. `local` is null where the driver may choose.
    ranges: Vec<Json>,
    arguments: Vec<Argument>,
}

#[derive(Serialize)]
struct Argument {
    name: String,
    #[serde(flatten)]
    kind: Kind,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Kind {
    Value(Json),
    Pointer(Json),
    Keys,
    Memory { id: String },
    Local { bytes: usize },
    Sampler(Sampler),
}

type Written = Vec<(PathBuf, Vec<u8>)>;

fn identifier(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// An identifier for each memory and each kernel. They differ, in more than letter case too, since some name files.
struct Names {
    memories: Vec<(String, String)>,
    kernels: Vec<String>,
}

impl Names {
    fn of(plan: &Plan) -> Self {
        let memories = || plan.memories.iter().map(|memory| &*memory.name);
        let ids = distinct(memories(), &[]).into_iter().map(|id| format!("mem_{id}"));
        Self {
            memories: memories().map(String::from).zip(ids).collect(),
            kernels: distinct(plan.passes.iter().map(|pass| &*pass.signature.name), &presenter::KERNELS),
        }
    }

    /// What the driver calls the kernel at `index`. PyOpenCL takes no `$` or accent in that.
    fn symbol(&self, index: usize, name: &str) -> String {
        if identifier(name) == name { name.into() } else { format!("kernelpad_renamed_{}", self.kernels[index]) }
    }

    fn memory(&self, name: &str) -> String {
        self.memories.iter().find(|(own, _)| own == name).map(|(_, id)| id.clone()).unwrap_or_default()
    }
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>, reserved: &[&str]) -> Vec<String> {
    let mut taken: HashSet<String> = reserved.iter().map(|name| name.to_string()).collect();
    let free = |name: &str| {
        let plain = identifier(name);
        let mut candidates = std::iter::once(plain.clone()).chain((2..).map(|number| format!("{plain}_{number}")));
        candidates.find(|candidate| taken.insert(candidate.to_lowercase())).unwrap_or_default()
    };
    names.map(free).collect()
}

fn image(format: Format, sides: [usize; 3], rank: usize) -> Json {
    let kind = match format.scalar.limits() {
        _ if format.normalized => "UNORM_INT",
        Some((0, _)) => "UNSIGNED_INT",
        Some(_) => "SIGNED_INT",
        None if format.scalar.size() == 2 => "HALF_FLOAT",
        None => "FLOAT",
    };
    let bits = if format.scalar.is_float() { String::new() } else { (8 * format.scalar.size()).to_string() };
    json!({ "order": &"RGBA"[..format.channels], "channel_type": format!("{kind}{bits}"), "sides": sides, "rank": rank })
}

/// The model, and the files that need no template.
pub fn describe(batch: &Batch, name: &str, language: Language) -> Result<(Host, Written), Finding> {
    let (scope, show) = (batch.scope(), batch.show()?);
    let (plan, source) = (scope.plan, &batch.program.loaded.source);
    let (names, mut written) = (Names::of(plan), Written::new());
    let renaming = |(index, pass): (usize, &pass::Pass)| {
        let (name, symbol) = (&pass.signature.name, names.symbol(index, &pass.signature.name));
        (*name != symbol).then(|| format!("#define {name} {symbol}\n"))
    };
    let mut text = plan.passes.iter().enumerate().filter_map(renaming).collect::<String>() + source.text.trim() + "\n";
    let mut host = Host {
        name: identifier(name),
        canvas: scope.canvas,
        size: show.size(),
        options: source.options.join(" "),
        memories: Vec::new(),
        passes: (0..plan.passes.len())
            .map(|index| describe_pass(batch, &names, index, language))
            .collect::<Result<_, _>>()?,
        texture: None,
        geometry: None,
    };
    for (index, memory) in plan.memories.iter().enumerate() {
        let spec = scope.spec(index)?;
        let file = (!matches!(memory.contents, Contents::Zero)).then(|| format!("{}.bin", names.memory(&memory.name)));
        written.extend(file.iter().map(|file| (file.into(), memory.contents.bytes(spec.bytes(), spec.sides[0]))));
        let comment = format!(
            "{} elements of {}",
            spec.count,
            memory.image.map_or(identifier(&memory.element.name), |image| image.format.name())
        );
        let image = memory.image.map(|own| image(own.format, spec.sides, own.rank));
        host.memories.push(Memory {
            id: names.memory(&memory.name),
            comment,
            bytes: spec.bytes(),
            image,
            file,
            shared: false,
        });
    }
    match show {
        Show::Picture(picture) => text += &host.show_picture(&picture, &scope, &names)?,
        Show::Geometry(geometry) => host.show_geometry(&geometry, batch, &names),
    }
    written.push(("kernel.cl".into(), text.into_bytes()));
    Ok((host, written))
}

impl Host {
    fn share(&mut self, id: &str) {
        let Some(memory) = self.memories.iter_mut().find(|memory| memory.id == id && !memory.shared) else { return };
        memory.shared = true;
        let partners: Vec<_> = self
            .passes
            .iter()
            .flat_map(|pass| &pass.swaps)
            .filter(|pair| pair.iter().any(|own| own == id))
            .flatten()
            .cloned()
            .collect();
        partners.iter().for_each(|partner| self.share(partner));
    }

    /// Returns the kernels to add.
    fn show_picture(&mut self, picture: &job::Picture, scope: &Scope, names: &Names) -> Result<String, Finding> {
        let index = scope.plan.memory(&picture.memory).unwrap_or_default();
        let (memory, from) = (&scope.plan.memories[index], names.memory(&picture.memory));
        if presenter::is_direct(picture, memory) {
            self.share(&from);
            self.texture = Some(from);
            return Ok(String::new());
        }
        let [width, height] = picture.size;
        let mut add = |name: &str, global: &[usize], memories: &[(&str, &str)]| {
            let arguments = memories
                .iter()
                .map(|(name, id)| Argument { name: name.to_string(), kind: Kind::Memory { id: id.to_string() } })
                .collect();
            let ranges = vec![json!({ "global": global, "local": null })];
            self.passes.push(Pass {
                name: name.into(),
                symbol: name.into(),
                once: false,
                repeats: 1,
                swaps: Vec::new(),
                ranges,
                arguments,
            });
        };
        let mut arguments = vec![("from", &*from), ("to", "texture")];
        if picture.levels == Levels::Stretch {
            add("kernelpad_levels", &[64], &[("from", &from), ("found", "levels")]);
            arguments.push(("found", "levels"));
            self.memories.push(Memory {
                id: "levels".into(),
                comment: "64 pairs of darkest and brightest".into(),
                bytes: 64 * 8,
                image: None,
                file: None,
                shared: false,
            });
        }
        add("kernelpad_show", &picture.size, &arguments);
        let image = Some(image(Format::RGBA8, [width, height, 1], 2));
        self.memories.push(Memory {
            id: "texture".into(),
            comment: "what the window shows".into(),
            bytes: width * height * 4,
            image,
            file: None,
            shared: true,
        });
        self.texture = Some("texture".into());
        Ok(presenter::kernels(
            picture,
            memory,
            (scope.spec(index)?.bytes() / picture.pixels.bytes()).min(width * height),
        ))
    }

    fn show_geometry(&mut self, geometry: &job::Geometry, batch: &Batch, names: &Names) {
        let parts =
            [Some(&geometry.positions.0), geometry.colors.as_ref().map(|(part, _)| part), geometry.indices.as_ref()];
        parts.into_iter().flatten().for_each(|part| self.share(&names.memory(&part.memory)));
        let attribute =
            |(part, attribute): &(job::Part, _)| json!({ "id": names.memory(&part.memory), "layout": attribute });
        self.geometry = Some(json!({
            "primitive": geometry.primitive,
            "point_size": geometry.point_size.round(),
            "vertices": geometry.vertices,
            "positions": attribute(&geometry.positions),
            "colors": geometry.colors.as_ref().map(attribute),
            "indices": geometry.indices.as_ref().map(|part| json!({ "id": names.memory(&part.memory), "count": part.length / 4 })),
            "matrix": batch.camera.matrix(geometry).to_cols_array(),
        }));
    }
}

fn describe_pass(batch: &Batch, names: &Names, index: usize, language: Language) -> Result<Pass, Finding> {
    let scope = batch.scope();
    let pass = &scope.plan.passes[index];
    let shaping = [&pass.global, &pass.local, &pass.repeat].into_iter().flatten();
    if let Some(moving) =
        { shaping }.find(|located| located.mentions(&|variable| is_live(variable) && variable != Variable::PassIndex))
    {
        return Err(Finding::error(
            Code::Output,
            "an exported host has fixed ranges and repeats, and this follows the clock or the mouse",
        )
        .at(moving.place.clone()));
    }
    let step = plan::step::step(&scope, index)?;
    let free = pass.local.is_none()
        && !pass.grouped
        && !pass.pad
        && !pass.mentions(&|variable| matches!(variable, Variable::Local { .. }));
    let range = |range: &Range| json!({ "global": range.global[..range.dimensions], "local": (!free).then(|| &range.local[..range.dimensions]) });
    let argument =
        |((binding, declared), values): ((&Binding, &crate::plan::reflection::Argument), &Vec<job::Argument>)| {
            let kind = match binding {
                Binding::Value(value) => Kind::Value(describe_value(value, &scope, language)?),
                Binding::Pointer(value) => Kind::Pointer(describe_value(value, &scope, language)?),
                Binding::Keys => Kind::Keys,
                Binding::Memory(memory, _) => Kind::Memory { id: names.memory(&scope.plan.memories[*memory].name) },
                Binding::Local { .. } => Kind::Local {
                    bytes: values
                        .iter()
                        .map(|value| if let job::Argument::Local(bytes) = value { *bytes } else { 0 })
                        .max()
                        .unwrap_or(0),
                },
                Binding::Sampler(sampler) => Kind::Sampler(*sampler),
            };
            Ok(Argument { name: identifier(&declared.name), kind })
        };
    Ok(Pass {
        name: names.kernels[index].clone(),
        symbol: names.symbol(index, &pass.signature.name),
        once: pass.once,
        repeats: step.repeats,
        swaps: step.swaps.iter().map(|pair| [names.memory(&pair[0]), names.memory(&pair[1])]).collect(),
        ranges: step.ranges.iter().map(range).collect(),
        arguments: pass
            .arguments
            .iter()
            .zip(&pass.signature.arguments)
            .zip(&step.arguments)
            .map(argument)
            .collect::<Result<_, Finding>>()?,
    })
}

/// Each number is a `literal` of its type, or else a formula in doubles that needs converting.
fn describe_value(value: &pass::Value, scope: &Scope, language: Language) -> Result<Json, Finding> {
    let ty = &value.ty;
    let numbers = ty.numbers().zip(ty.headings()).zip(&value.numbers).map(|(((scalar, offset), field), expr)| {
        let fixed = !expr.mentions(&is_live);
        let code = if fixed { literal(scope.evaluate(expr)?, scalar, language) } else { formula(expr, scope, language)? };
        Ok(json!({ "field": field, "type": scalar.name(), "short_type": scalar.code(), "offset": offset, "literal": fixed, "code": code }))
    });
    let numbers = numbers.collect::<Result<Vec<_>, Finding>>()?;
    // A vector of three takes the room of four.
    let lanes = (!ty.is_struct()).then(|| ty.fields[0].lanes.next_power_of_two());
    Ok(json!({ "bytes": ty.size, "lanes": lanes, "numbers": numbers }))
}
