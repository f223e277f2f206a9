//! Reads the build logs of NVIDIA, AMD, Intel, Apple, PoCL, Mesa, Mali and Adreno.

use crate::finding::Severity;
use regex::{Captures, Regex};
use std::sync::LazyLock;

/// More findings than this help nobody; the raw log has them all.
const MAX_ENTRIES: usize = 100;

/// One finding, in the driver's terms.
#[derive(Debug, PartialEq)]
pub struct Entry {
    pub severity: Severity,
    pub message: String,
    pub spot: Spot,
}

#[derive(Debug, PartialEq)]
pub enum Spot {
    /// A line and a byte column of the flattened text.
    Position(usize, usize),
    /// A function that the linker misses.
    Missing(String),
    /// A kernel that the back end refuses.
    Kernel(String),
    Unknown,
}

fn regex(pattern: &str) -> Regex {
    Regex::new(&pattern.replace("SEV", "(?<severity>(?:fatal |catastrophic )?error|warning|note|remark)"))
        .expect("a valid pattern")
}

static LOCATED: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        r"^SEV: (?<file>.*?):(?<line>[0-9]+):(?<column>[0-9]+)(?: <Spelling=.*?:[0-9]+:[0-9]+>)?: (?<message>.*)",
        r"^(?<file>.*?):(?<line>[0-9]+):(?<column>[0-9]+): SEV: (?<message>.*)",
        r#"^"(?<file>.*)", line (?<line>[0-9]+): SEV(?: #[0-9]+(?:-D)?)?: ?(?<message>.*)"#,
    ]
    .map(regex)
});
static MISSING: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?:Unresolved extern function|undefined (?:hidden )?symbol:|undefined reference to|Cannot find symbol|Unresolved external reference to|unresolved external symbol) [`'"]?([0-9A-Za-z_]+)"#,
    )
});
static REFUSED: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        r"Entry function '(?<kernel>[0-9A-Za-z_]+)' (?<why>.*)",
        r"error: (?<why>local memory .* exceeds limit.*) in (?:function )?'?(?<kernel>[0-9A-Za-z_]+)",
    ]
    .map(regex)
});
static BARE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"^(?:ptxas (?:application ptx input, line [0-9]+; )?|ld\.lld: )?(?:[Ee]rror|fatal) *: *(.+)")
});
static FLAG: LazyLock<Regex> = LazyLock::new(|| regex(r" \[-W[^\]]*\]$"));

/// The errors and warnings in `log`. Notes, source excerpts and noise are left out.
pub fn parse(log: &str) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut lines = log.lines().peekable();
    // The last entry lies in a driver's own header, so a note may lead to the user's line.
    let mut adrift = false;
    while let Some(line) = lines.next().filter(|_| entries.len() < MAX_ENTRIES) {
        let error = |message: String, spot| Entry { severity: Severity::Error, message, spot };
        if let Some(missing) = MISSING.captures(line) {
            let name = demangle(&missing[1]);
            entries.push(error(format!("the driver cannot find a body for `{name}`"), Spot::Missing(name)));
        } else if let Some(refused) = REFUSED.iter().find_map(|shape| shape.captures(line)) {
            let (kernel, why) = (&refused["kernel"], &refused["why"]);
            entries.push(error(format!("the driver refuses kernel `{kernel}`: {why}"), Spot::Kernel(kernel.into())));
        } else if let Some(found) = LOCATED.iter().find_map(|shape| shape.captures(line)) {
            let mut message = FLAG.replace(found["message"].trim(), "").replace("'_cl_", "'").replace("__private ", "");
            while let Some(more) =
                lines.next_if(|next| line.starts_with('"') && next.starts_with("          ") && !next.contains('^'))
            {
                message = format!("{message} {}", more.trim());
            }
            let spot = spot(&found);
            match (&found["severity"], entries.last_mut()) {
                ("note", Some(last)) if adrift && spot != Spot::Unknown => (last.spot, adrift) = (spot, false),
                ("note" | "remark", _) => {}
                ("warning", _) if spot == Spot::Unknown => adrift = false,
                (severity, _) => {
                    adrift = spot == Spot::Unknown;
                    let severity = if severity == "warning" { Severity::Warning } else { Severity::Error };
                    entries.push(Entry { severity, message: message.trim().into(), spot });
                }
            }
        } else if let Some(bare) =
            BARE.captures(line).filter(|_| entries.iter().all(|entry| entry.severity != Severity::Error))
        {
            entries.push(error(bare[1].trim().into(), Spot::Unknown));
        }
    }
    entries
}

/// Whether NVIDIA's assembler has refused what NVIDIA's own compiler gave it.
pub fn blames_generated_ptx(log: &str) -> bool {
    log.contains("ptx input")
}

fn spot(found: &Captures) -> Spot {
    let file = &found["file"];
    let foreign = file.ends_with(".h")
        || ["<built-in>", "<command line>", "<scratch space>"].iter().any(|name| file.ends_with(name));
    let number = |name| found.name(name).and_then(|digits| digits.as_str().parse().ok());
    number("line")
        .filter(|_| !foreign)
        .map_or(Spot::Unknown, |line| Spot::Position(line, number("column").unwrap_or(1)))
}

/// The plain name in an overloaded function's symbol.
fn demangle(symbol: &str) -> String {
    let mangled = symbol.strip_prefix("_Z").and_then(|rest| {
        let name = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        name.get(..rest[..rest.len() - name.len()].parse().ok()?)
    });
    mangled.unwrap_or(symbol).trim_start_matches("_cl_").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_line_and_column_in_every_drivers_shape() {
        for log in [
            "<kernel>:3:7: error: bad\n  x = y;\n      ^\n(): Warning: Function k is a kernel, so overriding noinline attribute.",
            ":3:7: error: bad",
            "/tmp/comgr-1f/input/CompileSource:3:7: error: bad\n1 error generated.\nError: Failed to compile source",
            "C:\\Users\\A B\\OCL123T1.cl:3:7: error: bad",
            "Compilation started\n2:3:7: error: bad\n./opencl-c.h:90:1: note: candidate function",
            "<program source>:3:7: error: bad",
            "program_source:3:7: fatal error: bad",
            "error: /tmp/a b/tempfile.cl:3:7: bad\nDevice pthread failed to build the program",
            "error: /tmp/x.cl:3:7 <Spelling=/usr/share/pocl/_builtin_renames.h:9:2>: bad",
            "input.cl:3:7: error: bad [-Wflag]",
            "BC-src-code:3:7: error: bad",
            "<built-in>:40:2: error: bad\n<source>:3:7: note: expanded from here",
        ] {
            assert_eq!(
                parse(log),
                [Entry { severity: Severity::Error, message: "bad".into(), spot: Spot::Position(3, 7) }],
                "{log}"
            );
        }
        let wrapped = parse(
            "\"/tmp/OCL1.cl\", line 3: error: identifier \"y\" is\n          undefined\n      x = y;\n          ^",
        );
        assert_eq!((&*wrapped[0].message, &wrapped[0].spot), ("identifier \"y\" is undefined", &Spot::Position(3, 1)));
    }

    #[test]
    fn finds_the_symbol_of_every_link_error() {
        for log in [
            "ptxas fatal   : Unresolved extern function '_Z4wave14ocl_image2d_rw'",
            "ld.lld: error: undefined hidden symbol: wave",
            "error: undefined reference to `wave'",
            "error : unresolved external symbol wave at offset 8 in instructions segment #0 (aka kernel : k)",
            "Cannot find symbol _Z8_cl_wavef in kernel library",
            "Unresolved external reference to \"wave\"",
        ] {
            assert_eq!(parse(log)[0].spot, Spot::Missing("wave".into()), "{log}");
        }
        assert_eq!(
            parse("ptxas error   : Entry function 'k' uses too much shared data")[0].spot,
            Spot::Kernel("k".into())
        );
        assert_eq!(parse("ptxas application ptx input, line 9; error   : bad")[0].spot, Spot::Unknown);
        assert_eq!(parse("Kernel <k> was successfully vectorized\nfcl build 1 succeeded."), []);
    }
}
