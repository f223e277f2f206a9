//! Asks what the macros in annotations are worth.
//!
//! The compiler folds each expression into enumerators, which hold its 64 bits and what kind of number it
//! is. Some drivers keep a work-group size in 16 bits, so the bits travel in five small parts.

use crate::{
    plan::{
        number::Number,
        reflection::{Answer, Signature},
    },
    source::{Source, lex::splice, questions::Question},
};
use std::ops::Range;

const PART_BITS: usize = 13;
/// A real number is scaled by a power of 256, from this one's inverse to this one, to lie from 1 to 256.
const LAST_STEP: i32 = 15;
/// It is then multiplied by 2 to this, which makes any `double` whole.
const FRACTION_BITS: i32 = 55;

const IS_REAL: usize = 1;
const IS_NEGATIVE: usize = 2;
const IS_EXACT: usize = 4;
const IS_SINGLE: usize = 8;
/// The power of 256 stands above the flags.
const STEP_SHIFT: usize = 4;

/// The text that asks the questions of `source` with these indices.
pub fn text(source: &Source, indices: Range<usize>) -> String {
    let (mut edits, mut tail) = (vec![(0..0, macros())], String::from("\n"));
    let declarations = source.declarations();
    for (index, question) in indices.clone().zip(&source.questions.all[indices]) {
        let asking = ask(index, question);
        edits.extend(question.site.map(|site| (declarations[site].start..declarations[site].start, asking.clone())));
        tail += &asking;
    }
    splice(&source.text, edits) + &tail
}

/// It is asked at the first place where its macros are defined.
fn ask(index: usize, question: &Question) -> String {
    let defined: String = question.macros.iter().map(|name| format!(" && defined({name})")).collect();
    let expression = &question.expression;
    format!(
        "\n#if !defined(KP_ASKED_{index}){defined}\n#define KP_ASKED_{index}\nKP_ASK({index}, ({expression}))\n#endif\n"
    )
}

fn macros() -> String {
    let by_step = |result: &dyn Fn(i32) -> String| {
        let tests = (1 - LAST_STEP..=LAST_STEP).rev();
        let tests = tests.map(|step| format!("KP_ABS(x) >= 0x1p{}f ? {} : ", 8 * step, result(step)));
        tests.collect::<String>() + &result(-LAST_STEP)
    };
    let (step, scale) =
        (by_step(&|step| (step + LAST_STEP).to_string()), by_step(&|step| format!("0x1p{}f", -8 * step)));
    let parts: String = (0..5)
        .map(|part| format!("kp_##n##_{part} = (int)(KP_BITS(x) >> {} & {}), ", part * PART_BITS, (1 << PART_BITS) - 1))
        .collect();
    let kernel = |name: &str, [a, b, c]: [usize; 3]| {
        format!(
            "__kernel __attribute__((reqd_work_group_size(1 + kp_##n##_{a}, 1 + kp_##n##_{b}, 1 + kp_##n##_{c}))) \
             void kp_{name}_##n(int kp_unused) {{}}"
        )
    };
    format!(
        "#define KP_ABS(x) (x < 0 ? -x : x)\n\
         #define KP_REAL(x) ((__typeof__(x))0.5f != 0)\n\
         #define KP_SCALED(x) (KP_ABS(x) * ({scale}) * 0x1p{FRACTION_BITS}f)\n\
         #define KP_BITS(x) (KP_REAL(x) ? (unsigned long)KP_SCALED(x) : (unsigned long)x)\n\
         #define KP_ASK(n, x) enum {{ {parts}kp_##n##_5 = {IS_REAL} * KP_REAL(x) + {IS_NEGATIVE} * (x < 0) \
         + {IS_EXACT} * (!KP_REAL(x) || KP_BITS(x) == KP_SCALED(x)) + {IS_SINGLE} * (sizeof(x) <= 4) \
         + (({step}) << {STEP_SHIFT}) }}; {} {}\n",
        kernel("low", [0, 1, 2]),
        kernel("high", [3, 4, 5])
    )
}

/// The answers among the kernels of the built text.
pub fn read(kernels: &[Signature], indices: Range<usize>) -> Vec<Answer> {
    let answers = super::answers(kernels);
    let half = |name: &str, index: usize| *answers.get(&*format!("kp_{name}_{index}"))?;
    let answer = |index| match half("low", index).zip(half("high", index)) {
        Some(([a, b, c], [d, e, kind])) => decode([a, b, c, d, e], kind),
        None => Answer::Undefined,
    };
    indices.map(answer).collect()
}

fn decode(parts: [usize; 5], kind: usize) -> Answer {
    let bits = parts.iter().rev().fold(0_u64, |bits, &part| bits << PART_BITS | part as u64);
    let is = |flag: usize| kind & flag != 0;
    if !is(IS_EXACT) {
        return Answer::NoNumber;
    }
    if !is(IS_REAL) {
        return Answer::Number(Number::Whole(if is(IS_NEGATIVE) { (bits as i64).into() } else { bits.into() }));
    }
    let step = (kind >> STEP_SHIFT) as i32 - LAST_STEP;
    let magnitude = bits as f64 * 2f64.powi(8 * step - FRACTION_BITS);
    let real = Number::Real(if is(IS_NEGATIVE) { -magnitude } else { magnitude });
    Answer::Number(if is(IS_SINGLE) { real.as_short_as_a_float() } else { real })
}
