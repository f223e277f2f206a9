//! Asks the compiler for struct layouts, typedefs and live `#if` arms, without running anything.
//!
//! The probe is the user's text plus empty kernels. Each carries three compile-time numbers in its
//! `reqd_work_group_size`, which the driver reports back. Each takes an argument, because NVIDIA
//! writes bad PTX for a kernel with none when it is asked for argument info.

pub mod arms;
pub mod constants;

use super::{
    number::Scalar,
    reflection::{Layouts, Signature, Space},
    types::{Field, LANES, MAX_FIELDS, Type},
};
use crate::{
    hash::key,
    source::{Source, lex::splice, outline::Declarator},
};
use std::{
    collections::{BTreeSet, HashMap},
    fmt::Write,
};

const MAX_NODES: usize = 2000;
/// Some drivers keep a work-group size in 16 bits, so a size or an offset travels in two parts of this many.
const PART_BITS: usize = 15;
/// The kind of `bool`, after those of the scalars and vectors.
const BOOL: usize = Scalar::ALL.len() * LANES.len() + 1;

pub struct Probe<'a> {
    source: &'a Source,
    /// The kernels to append.
    tail: String,
    roots: Vec<(String, Node)>,
    nodes: usize,
}

/// A type under question: an argument's, a field's or an array element's.
struct Node {
    id: usize,
    element: Option<Box<Node>>,
    fields: Vec<((usize, usize), Node)>,
    has_unnamed_members: bool,
}

impl<'a> Probe<'a> {
    /// `None` where the signatures and the text already tell all.
    pub fn of(source: &'a Source, kernels: &[Signature]) -> Option<Self> {
        let unknown: BTreeSet<_> = (kernels.iter().flat_map(|kernel| &kernel.arguments))
            .filter(|a| a.access.is_none() && !a.type_name.is_empty() && Type::named(a.base_type()).is_none())
            .filter(|a| a.base_type() != "void" && !source.aliases(a.base_type()).contains(&"sampler_t"))
            .map(|a| (a.base_type(), a.space != Space::Private && !a.type_name.ends_with('*')))
            .collect();
        if unknown.is_empty() && source.outline.arms.iter().all(|arm| arm.known.is_some()) {
            return None;
        }
        let mut probe = Self { source, tail: kind_macro() + &asking_macro(), roots: Vec::new(), nodes: 0 };
        for (name, hides_pointer) in unknown {
            let spelling = if hides_pointer { format!("__typeof__(*({name})0)") } else { name.into() };
            let bare = name.rsplit(' ').next().unwrap_or(name);
            let node = probe.ask(&spelling, "0", bare, 0, 0);
            probe.roots.push((name.into(), node));
        }
        probe.tail += &arm_kernels(source);
        Some(probe)
    }

    /// The same for all edits inside function bodies, which cannot change the answer.
    pub fn key(&self) -> u64 {
        key((self.source.interface_key(), &self.tail))
    }

    pub fn text(&self) -> String {
        let arms = self.source.outline.arms.iter().enumerate();
        let marks = arms.map(|(index, arm)| (arm.span.start..arm.span.start, format!("\n#define KP_ARM_{index}")));
        splice(&self.source.text, marks.collect()) + &self.tail
    }

    fn ask(&mut self, spelling: &str, offset: &str, type_name: &str, rank: usize, depth: usize) -> Node {
        let id = self.nodes;
        self.nodes += 1;
        _ = writeln!(self.tail, "typedef {spelling} kp_{id};\nKP_ASK_TYPE({id}, {offset})");
        let mut node = Node { id, element: None, fields: Vec::new(), has_unnamed_members: false };
        if depth > 16 || self.nodes > MAX_NODES {
            return node;
        }
        if rank > 0 {
            let element = format!("__typeof__((*(kp_{id} *)0)[0])");
            node.element = Some(Box::new(self.ask(&element, "0", type_name, rank - 1, depth + 1)));
            return node;
        }
        let outline = &self.source.outline;
        let names = self.source.aliases(type_name);
        if outline.typedefs.iter().any(|typedef| typedef.rank > 0 && names.contains(&&*typedef.name)) {
            return node;
        }
        for (index, structure) in outline.structs.iter().enumerate().filter(|(_, s)| names.contains(&&*s.name)) {
            node.has_unnamed_members |= structure.has_unnamed_members;
            for (position, field) in structure.fields.iter().enumerate().filter(|(_, field)| !field.pointer) {
                node.fields.push(((index, position), self.ask_field(id, field, depth)));
            }
        }
        node
    }

    fn ask_field(&mut self, owner: usize, field: &Declarator, depth: usize) -> Node {
        let arm = self.source.outline.arm_at(field.offset);
        self.tail += &arm.map_or("#if 1\n".into(), |arm| format!("#ifdef KP_ARM_{arm}\n"));
        let spelling = format!("__typeof__(((kp_{owner} *)0)->{})", field.name);
        let offset = format!("__builtin_offsetof(kp_{owner}, {})", field.name);
        let node = self.ask(&spelling, &offset, &field.type_name, field.rank, depth + 1);
        self.tail += "#endif\n";
        node
    }

    /// Reads the answers from the kernels of the built probe.
    pub fn read(&self, kernels: &[Signature]) -> Layouts {
        let answers = answers(kernels);
        let types = self.roots.iter().filter_map(|(name, node)| {
            let [size, ..] = answer(&answers, node)?;
            let mut ty = Type { name: name.clone(), size, fields: Vec::new(), has_unknown_members: false };
            self.flatten(node, &answers, (String::new(), 0, None), &mut ty);
            if ty.fields.len() > MAX_FIELDS {
                ty.fields.clear();
            }
            Some((name.clone(), ty))
        });
        Layouts { types: types.collect(), live: live_arms(self.source, &answers), ..Layouts::default() }
    }

    fn flatten(&self, node: &Node, answers: &Answers, at: (String, usize, Option<(usize, usize)>), out: &mut Type) {
        let Some([size, offset, kind]) = answer(answers, node).filter(|_| out.fields.len() <= MAX_FIELDS) else {
            return;
        };
        let (path, offset, declared) = (at.0, at.1 + offset, at.2);
        if let Some((scalar, lanes)) = numeric(kind) {
            out.fields.push(Field { path, offset, scalar, lanes, declared });
        } else if let Some((element, [step @ (1..), _, kind])) =
            node.element.as_ref().and_then(|e| Some((e, answer(answers, e)?)))
        {
            match numeric(kind) {
                Some((scalar, 1)) => out.fields.push(Field { path, offset, scalar, lanes: size / step, declared }),
                _ => (0..(size / step).min(MAX_FIELDS + 1)).for_each(|index| {
                    self.flatten(element, answers, (format!("{path}[{index}]"), offset + index * step, declared), out);
                }),
            }
        } else {
            out.has_unknown_members |= node.fields.is_empty() || node.has_unnamed_members;
            for &((structure, field), ref child) in &node.fields {
                let name = &self.source.outline.structs[structure].fields[field].name;
                self.flatten(child, answers, (format!("{path}.{name}"), offset, Some((structure, field))), out);
            }
        }
    }
}

type Answers<'a> = HashMap<&'a str, Option<[usize; 3]>>;

fn answers(kernels: &[Signature]) -> Answers<'_> {
    kernels
        .iter()
        .map(|kernel| (&*kernel.name, kernel.required_group.map(|sides| sides.map(|side| side - 1))))
        .collect()
}

/// A kernel for each arm that has defined its mark.
fn arm_kernels(source: &Source) -> String {
    let kernel = |arm| format!("#ifdef KP_ARM_{arm}\n__kernel void kp_arm_{arm}(int unused) {{}}\n#endif\n");
    (0..source.outline.arms.len()).map(kernel).collect()
}

fn live_arms(source: &Source, answers: &Answers) -> Vec<bool> {
    (0..source.outline.arms.len()).map(|arm| answers.contains_key(&*format!("kp_arm_{arm}"))).collect()
}

/// Defines `KP_ASK_TYPE(n, offset)`, the two kernels that [`answer`] reads for the type `kp_n`.
fn asking_macro() -> String {
    let kernel = |half: &str, shift: usize, third: &str| {
        let part = |number: &str| format!("1 + ({number} >> {shift} & {})", (1 << PART_BITS) - 1);
        let (size, offset) = (part("sizeof(kp_##n)"), part("(offset)"));
        format!(
            "__kernel __attribute__((reqd_work_group_size({size}, {offset}, 1 + {third}))) void kp_{half}_##n(int unused) {{}}"
        )
    };
    let is_too_large = format!("(sizeof(kp_##n) >> {} != 0)", 2 * PART_BITS);
    let (low, high) = (kernel("low", 0, "KP_KIND(kp_##n)"), kernel("high", PART_BITS, &is_too_large));
    format!("#define KP_ASK_TYPE(n, offset) {low} {high}\n")
}

/// A node's size, offset and kind.
fn answer(answers: &Answers, node: &Node) -> Option<[usize; 3]> {
    let half = |name: &str| *answers.get(&*format!("kp_{name}_{}", node.id))?;
    let ([size, offset, kind], [high_size, high_offset, 0]) = (half("low")?, half("high")?) else { return None };
    Some([high_size << PART_BITS | size, high_offset << PART_BITS | offset, kind])
}

fn numeric(kind: usize) -> Option<(Scalar, usize)> {
    if kind == BOOL {
        return Some((Scalar::U8, 1));
    }
    let index = kind.checked_sub(1)?;
    Some((*Scalar::ALL.get(index / LANES.len())?, LANES[index % LANES.len()]))
}

/// Defines `KP_KIND(T)`: 0 for anything but the types that [`numeric`] knows.
fn kind_macro() -> String {
    let mut text = String::from("\n#define KP_IS(T, U, n) n * __builtin_types_compatible_p(T, U)\n");
    for (row, scalar) in Scalar::ALL.into_iter().enumerate() {
        let test = |(column, lanes): (usize, usize)| {
            format!("KP_IS(T, {}, {})", Type::numeric(scalar, lanes).name, 1 + row * LANES.len() + column)
        };
        let tests: Vec<_> = LANES.into_iter().enumerate().map(test).collect();
        let (extension, without) = match scalar {
            Scalar::F16 => ("cl_khr_fp16", &*tests[0]),
            Scalar::F64 => ("cl_khr_fp64", "0"),
            _ => {
                _ = writeln!(text, "#define KP_{row}(T) {}", tests.join(" + "));
                continue;
            }
        };
        _ = writeln!(
            text,
            "#ifdef {extension}\n#pragma OPENCL EXTENSION {extension} : enable\n#define KP_{row}(T) {}\n\
             #else\n#define KP_{row}(T) {without}\n#endif",
            tests.join(" + ")
        );
    }
    let rows: String = (0..Scalar::ALL.len()).map(|row| format!("KP_{row}(T) + ")).collect();
    text + &format!("#define KP_KIND(T) ({rows}KP_IS(T, signed char, 1) + KP_IS(T, bool, {BOOL}))\n")
}
