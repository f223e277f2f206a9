//! Asks which `#if` arms are live, of a text that may not build until its `@options` are known.

use super::{arm_kernels, live_arms};
use crate::{
    plan::reflection::Signature,
    source::{Source, lex},
};

/// The macros and conditionals of `source`, with no code but the kernels that carry the answer.
pub fn text(source: &Source) -> String {
    let (mut text, mut arm) = (String::new(), 0);
    for line in lex::directives(&source.tokens).filter(|line| line.len() > 1) {
        let opens_arm = match source.word(&line[1]) {
            "if" | "ifdef" | "ifndef" | "elif" | "else" => true,
            "endif" | "define" | "undef" => false,
            _ => continue,
        };
        text += &source.text[line[0].start..line[line.len() - 1].end];
        text += "\n";
        if opens_arm {
            text += &format!("#define KP_ARM_{arm}\n");
            arm += 1;
        }
    }
    text + &arm_kernels(source)
}

pub fn read(source: &Source, kernels: &[Signature]) -> Vec<bool> {
    live_arms(source, &super::answers(kernels))
}
