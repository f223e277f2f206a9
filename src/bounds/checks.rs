//! Writes one function anew, with its checks.

use super::{
    CheckOptions,
    origins::{Extent, Origins, Region, name_of},
    ptx::{Function, Module, Space, Statement, Variable, bytes_of, operands},
    record::{Bounds, HEAD, Site},
};
use crate::diagnostics::stray::Deed;
use std::collections::{BTreeMap, HashSet};

/// The bytes of a node in the list that `check.ptx` reads.
const NODE: usize = 32;
const REGISTERS: &str = ".reg .pred %kp_bad, %kp_in;\n\
                         .reg .b32 %kp_list, %kp_at32, %kp_t32;\n\
                         .reg .b64 %kp_at, %kp_at64, %kp_t64, %kp_site, %kp_record;\n";

pub struct CheckedFunction<'a> {
    function: &'a Function<'a>,
    origins: Origins<'a>,
    /// By the index of their statement.
    sites: BTreeMap<usize, (Site, Vec<usize>)>,
}

/// The registers that hold a region's first address and the one after its last, in a form to compare with.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Limits {
    region: usize,
    /// The space of the access, which may be generic.
    space: Space,
    /// With the slack that reads have.
    loose: bool,
}

impl<'a> CheckedFunction<'a> {
    pub fn new(function: &'a Function<'a>, module: &Module<'a>, checks: &CheckOptions) -> Self {
        let origins = Origins::of(function, module, checks.with_literals.contains(function.name));
        let site = |statement: &'a Statement<'a>| {
            let token = statement.line.checked_sub(1).and_then(|line| checks.tokens.get(line)).copied();
            let site = |deed, space, bytes, argument| Site { deed, space, bytes, argument, token };
            let deed = match statement.verb() {
                _ if statement.has("param") => return None,
                "ld" | "ldu" => Deed::Read,
                "st" | "atom" | "red" => Deed::Write,
                "sust" if statement.has("p") => {
                    let image = *operands(statement.bracketed()?).first()?;
                    let argument = function.parameters.iter().position(|parameter| name_of(parameter) == image);
                    return Some((site(Deed::Paint, Space::Global, 1, argument), Vec::new()));
                }
                "trap" => return Some((site(Deed::Trap, Space::Global, 1, None), Vec::new())),
                _ => return None,
            };
            let (address, space, bytes) =
                (statement.address()?, Space::of(statement.opcode), bytes_of(statement.opcode)?);
            if bytes == 0 || origins.is_safe(address, bytes) {
                return None;
            }
            let candidates = origins.candidates(address.0, space);
            let mut meant = candidates
                .iter()
                .map(|&index| origins.regions[index])
                .filter(|region| Some(region.name) != origins.literals);
            let argument = match (meant.next().map(|region| region.extent), meant.next()) {
                (Some(Extent::Argument(index)), None) => Some(index),
                _ => None,
            };
            Some((site(deed, space, bytes.try_into().ok()?, argument), candidates))
        };
        let reductions = origins.reductions(function.statements());
        let statements = function.statements().iter().enumerate().filter(|(index, _)| !reductions.contains(index));
        let sites = statements.filter_map(|(index, statement)| Some((index, site(statement)?))).collect();
        Self { function, origins, sites }
    }

    pub fn name(&self) -> &'a str {
        self.function.name
    }

    /// Whether it must be given a list, if the `listed` functions must.
    pub fn needs_list(&self, listed: &HashSet<&str>) -> bool {
        !self.function.is_kernel() && (!self.sites.is_empty() || self.calls_any(listed))
    }

    fn calls_any(&self, names: &HashSet<&str>) -> bool {
        self.function.statements().iter().filter_map(Statement::callee).any(|callee| names.contains(callee))
    }

    pub fn write(&self, listed: &HashSet<&str>) -> String {
        let Function { before, head, name, parameters, directives, body } = self.function;
        let (kernel, has_list) = (self.function.is_kernel(), listed.contains(name));
        let bounds = format!(".param .align 8 .b8 kp_bounds[{}]", (parameters.len() + 1) * Bounds::SIZE);
        let more: &[&str] = match (kernel, has_list) {
            (true, _) => &[&bounds, ".param .u64 .ptr .global .align 8 kp_record"],
            (_, true) => &[".reg .b32 %kp_outer"],
            _ => &[],
        };
        let signature = format!("{before}{head}({}){directives}", [parameters, more].concat().join(",\n"));
        let Some(statements) = body else { return signature + ";" };

        let (mut code, mut limits) = (String::new(), BTreeMap::new());
        for (index, statement) in statements.iter().enumerate() {
            code += statement.lead;
            if let Some((site, candidates)) = self.sites.get(&index) {
                code += &self.check(index, statement, *site, candidates, &mut limits);
            }
            code += &self.rewritten(statement, listed);
        }
        let list = if has_list || self.calls_any(listed) { self.list(&mut limits) } else { String::new() };
        let stops = if kernel && !self.sites.is_empty() { self.stops() } else { String::new() };
        // The function's own variables must be declared before the limits can name them.
        let registers = if kernel || has_list { REGISTERS } else { "" };
        let variables: String =
            statements.iter().filter(|own| self.declares_region(own)).map(|own| format!("{};\n", own.text)).collect();
        let limits: String = limits.into_values().collect();
        format!("{signature}{{\n{registers}{variables}{limits}{list}{code}{stops}}}")
    }

    fn declares_region(&self, statement: &Statement) -> bool {
        Variable::declared(statement.text).is_some_and(|variable| variable.space != Space::Generic)
    }

    fn rewritten(&self, statement: &Statement, listed: &HashSet<&str>) -> String {
        let text = statement.text.trim_end();
        match (statement.verb(), self.origins.literals) {
            _ if text.is_empty() || self.declares_region(statement) => String::new(),
            (_, Some(literals)) if self.origins.reloads_literals(statement) => {
                format!("ld.param.u64 {}, [{literals}];", statement.operands.first().unwrap_or(&""))
            }
            // As without a sampler, a read outside an image then gives 0.
            ("suld" | "sust", _) => text.replacen(".trap", ".zero", 1) + ";",
            _ if statement.callee().is_some_and(|callee| listed.contains(callee)) => {
                match text.strip_suffix(')').map(str::trim_end) {
                    Some(open) if open.ends_with('(') => format!("{open}%kp_list);"),
                    Some(open) => format!("{open}, %kp_list);"),
                    None => format!("{text}, (%kp_list);"),
                }
            }
            _ => format!("{text};"),
        }
    }

    /// What goes before the statement at `index`. `limits` gathers the registers that it needs.
    fn check(
        &self,
        index: usize,
        statement: &Statement,
        site: Site,
        candidates: &[usize],
        limits: &mut BTreeMap<Limits, String>,
    ) -> String {
        let (kernel, word) = (self.function.is_kernel(), site.word());
        let stop = match kernel {
            true => format!("@%kp_bad bra KP_STOP{index};\n"),
            false => format!("@%kp_bad call kp_check, (%kp_list, 0, 0, 1, 0, {word});\n"),
        };
        let check = match (site.deed, statement.address()) {
            (Deed::Paint, _) => outside_image(statement) + &stop,
            (Deed::Trap, _) | (_, None) => format!("setp.eq.u32 %kp_bad, 0, 0;\n{stop}"),
            (_, Some((base, offset))) => {
                let narrow = base.strip_prefix("%r").is_some_and(|number| number.parse::<u32>().is_ok());
                let widen = if narrow { "cvt.u64.u32" } else { "mov.u64" };
                let address = format!("{widen} %kp_at64, {base};\nadd.s64 %kp_at64, %kp_at64, {offset};\n");
                let (space, bytes, reads) = (site.space as u8, site.bytes, u8::from(site.deed == Deed::Read));
                match kernel {
                    true => address + &self.outside_regions(site, candidates, limits) + &stop,
                    false => {
                        format!("{address}call kp_check, (%kp_list, %kp_at64, {space}, {bytes}, {reads}, {word});\n")
                    }
                }
            }
        };
        match statement.guard {
            None => check,
            Some(guard) => {
                let unless = guard.strip_prefix('!').map_or(format!("!{guard}"), String::from);
                format!("@{unless} bra KP_SKIP{index};\n{check}KP_SKIP{index}:\n")
            }
        }
    }

    /// Sets `%kp_bad` if the address is misaligned, or in none of the candidates.
    fn outside_regions(&self, site: Site, candidates: &[usize], limits: &mut BTreeMap<Limits, String>) -> String {
        let (bits, bytes) = (bits(site.space), site.bytes);
        let mut code = String::from("cvt.u32.u64 %kp_at32, %kp_at64;\nsetp.eq.u32 %kp_bad, 0, 0;\n");
        for &region in candidates {
            let loose = site.deed == Deed::Read && self.origins.regions[region].has_slack();
            let name = self.limits(Limits { region, space: site.space, loose }, limits);
            code += &format!(
                "sub.s{bits} %kp_t{bits}, {name}_end{bits}, {bytes};\n\
                 setp.ge.s{bits} %kp_in, %kp_at{bits}, {name}_start{bits};\n\
                 setp.le.and.s{bits} %kp_in, %kp_at{bits}, %kp_t{bits}, %kp_in;\n\
                 not.pred %kp_in, %kp_in;\n\
                 and.pred %kp_bad, %kp_bad, %kp_in;\n"
            );
        }
        code + &format!("and.b32 %kp_t32, %kp_at32, {};\nsetp.ne.or.u32 %kp_bad, %kp_t32, 0, %kp_bad;\n", bytes - 1)
    }

    /// The stem of the names of the registers that hold `wanted`. The code that sets them goes into `all`.
    fn limits(&self, wanted: Limits, all: &mut BTreeMap<Limits, String>) -> String {
        let name = format!("%kp_{}{}{}", wanted.space.name(), wanted.region, if wanted.loose { "_loose" } else { "" });
        all.entry(wanted).or_insert_with(|| {
            let region = self.origins.regions[wanted.region];
            let (start, end) = (format!("{name}_start64"), format!("{name}_end64"));
            let mut code = format!(".reg .b64 {start}, {end};\n.reg .b32 {name}_start32, {name}_end32;\n");
            code += &match region.extent {
                Extent::Bytes(bytes) => format!("mov.u64 {start}, {};\nmov.u64 {end}, {bytes};\n", region.name),
                Extent::Argument(index) => format!(
                    "ld.param.u64 {start}, [{}];\nld.param.u64 {end}, [kp_bounds+{}];\n",
                    region.name,
                    index * Bounds::SIZE
                ),
            };
            if wanted.space == Space::Generic {
                code += &format!("cvta.{}.u64 {start}, {start};\n", region.space.name());
            }
            code += &format!("add.s64 {end}, {start}, {end};\n");
            if wanted.loose {
                code += &region.slack("u64 %kp_t64");
                code += &format!("sub.s64 {start}, {start}, %kp_t64;\nadd.s64 {end}, {end}, %kp_t64;\n");
            }
            code + &format!("cvt.u32.u64 {name}_start32, {start};\ncvt.u32.u64 {name}_end32, {end};\n")
        });
        name
    }

    /// Puts the function's regions before its callers' in `%kp_list`. A kernel's list ends with the record.
    fn list(&self, limits: &mut BTreeMap<Limits, String>) -> String {
        let regions = &self.origins.regions;
        let mut code = format!(".local .align 16 .b8 kp_nodes[{}];\n", (regions.len() + 1) * NODE);
        let node = |at: usize, ends: String, space: u8, slack: &str, word: usize| {
            let (first, second) = (at * NODE, at * NODE + NODE / 2);
            format!(
                "st.local.v2.b64 [kp_nodes+{first}], {{{ends}}};\n\
                 st.local.v4.b32 [kp_nodes+{second}], {{%kp_list, {space}, {slack}, {word}}};\n\
                 mov.u32 %kp_list, kp_nodes;\n\
                 add.u32 %kp_list, %kp_list, {first};\n"
            )
        };
        code += &match self.function.is_kernel() {
            true => {
                "mov.u32 %kp_list, 0;\nld.param.u64 %kp_record, [kp_record];\n".to_owned()
                    + &node(regions.len(), "%kp_record, %kp_record".into(), 0, "0", 0)
            }
            false => "mov.u32 %kp_list, %kp_outer;\n".into(),
        };
        // The arguments, which are the likeliest, come to stand first.
        for (index, region) in regions.iter().enumerate().rev() {
            let name = self.limits(Limits { region: index, space: region.space, loose: false }, limits);
            let word = if let Extent::Argument(argument) = region.extent { HEAD + argument } else { 0 };
            code += &region.slack("u32 %kp_t32");
            code += &node(index, format!("{name}_start64, {name}_end64"), region.space as u8, "%kp_t32", word);
        }
        code
    }

    /// Where a kernel's failed checks go. The first work-item to come fills the record.
    fn stops(&self) -> String {
        let mut code = String::from("exit;\n");
        for (index, (site, _)) in &self.sites {
            let address = if matches!(site.deed, Deed::Read | Deed::Write) { "%kp_at64" } else { "0" };
            code += &format!(
                "KP_STOP{index}:\nmov.b64 %kp_site, {};\nmov.b64 %kp_at, {address};\nbra KP_STOP;\n",
                site.word()
            );
        }
        code += "KP_STOP:\n\
                 ld.param.u64 %kp_record, [kp_record];\n\
                 atom.global.cas.b64 %kp_t64, [%kp_record], 0, %kp_site;\n\
                 setp.ne.s64 %kp_bad, %kp_t64, 0;\n\
                 @%kp_bad exit;\n\
                 st.global.b64 [%kp_record+8], %kp_at;\n";
        for region in &self.origins.regions {
            if let Extent::Argument(argument) = region.extent {
                let at = 8 * (HEAD + argument);
                code +=
                    &format!("ld.param.u64 %kp_t64, [{}];\nst.global.b64 [%kp_record+{at}], %kp_t64;\n", region.name);
            }
        }
        code + "exit;\n"
    }
}

impl Region<'_> {
    /// Guard bytes are only sure to be within reach in global memory.
    fn has_slack(&self) -> bool {
        self.space == Space::Global && matches!(self.extent, Extent::Argument(_))
    }

    /// Loads the slack into a register, which is given with its type.
    fn slack(&self, register: &str) -> String {
        match self.extent {
            Extent::Argument(index) if self.has_slack() => {
                format!("ld.param.{register}, [kp_bounds+{}];\n", index * Bounds::SIZE + 8)
            }
            _ => format!("mov.{register}, 0;\n"),
        }
    }
}

/// How many bits of an address count.
fn bits(space: Space) -> u32 {
    if matches!(space, Space::Shared | Space::Local) { 32 } else { 64 }
}

/// Sets `%kp_bad` if a coordinate of `sust` is not within its image.
fn outside_image(statement: &Statement) -> String {
    let mut code = String::from("setp.ne.u32 %kp_bad, 0, 0;\n");
    if let [image, coordinates] = operands(statement.bracketed().unwrap_or_default())[..] {
        let rank = ["1d", "2d", "3d"].iter().position(|rank| statement.has(rank)).map_or(0, |index| index + 1);
        let coordinates = operands(coordinates.trim_matches(['{', '}']));
        for (coordinate, side) in coordinates.iter().zip(["width", "height", "depth"]).take(rank) {
            code += &format!(
                "suq.{side}.b32 %kp_t32, [{image}];\nsetp.ge.or.u32 %kp_bad, {coordinate}, %kp_t32, %kp_bad;\n"
            );
        }
    }
    code
}
