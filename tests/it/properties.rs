//! Our parsers take any text. `PROPTEST_CASES` makes the run a long one.

use kernelpad::{
    diagnostics::{self, fault::Fault},
    plan::expr::Expr,
    source::{Source, lex, proof, rewrite, usage::Usage},
    storage::{encoding, files::Files},
    workspace::document::Document,
};
use proptest::{prelude::*, sample::select, test_runner::RngSeed};

/// Text that is dense in what the parsers look for.
fn code() -> impl Strategy<Value = String> {
    const PIECES: &str = "kernel void k(|global float *p|,|)|(|{|}|[|]|;|\n|\n| | |#define |#if |#else|#endif|#include \"|#pragma once|typedef |struct |p|k|v|=|*|&|+|-|->|.|0|3|1.5f|0.5|\
                          float3 v|//|/*|*/|@range |@size |@load |@default |@no|\"|'|\\|é|“|##|#|inline |constant |read_write image2d_t |printf(|fract(|vec3|threadIdx|min(|<<|vload3(|__attribute__|__LINE__|__FILE__|#undef |#include p|__has_include(<p>)|@options -Dp=";
    prop::collection::vec(select(PIECES.split('|').collect::<Vec<_>>()), 0..60).prop_map(|pieces| pieces.concat())
}

const BODY_PIECES: &str =
    "p|p[t]|*|&|=|+|++|(|)|[|]|{|}|;|,|.|->|t|q|if|else|for|do|while|return|int *q =|vstore4(|write_imagef(|k(";
const NPY_PIECES: &str = "('b', '<f8'),|('', 'V3'),|('c', [|]),|], (2,)),|], (9999999999,)),|('d', '>u4', (0,)),|('é', '<U2'),|('e', 'é'),|(|'";
const OPTION_PIECES: &str = " -w| -cl-std=CL2.0| -DA=| -D | -I| '-DB=|'|\"| |\t|\\|/*|//|#error|A|(|)| -MT";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn tokens_cover_all_but_blanks(text in prop_oneof![code(), ".*"]) {
        let tokens = lex::lex(&text);
        let solid = |text: &str| text.replace([' ', '\t', '\r', '\n', '\x0b', '\x0c', '\\'], "");
        prop_assert_eq!(solid(&tokens.iter().map(|token| token.text(&text)).collect::<String>()), solid(&text));
    }

    #[test]
    fn any_source_and_log_give_findings_inside_the_file(text in code(), line in 0..9_usize, column in 0..40_usize, message in "(undeclared|double|expected ';'|.*)") {
        let mut files = Files::default();
        files.set_buffer("/k.cl".into(), Some(text.as_str().into()));
        let Ok(source) = Source::load("/k.cl".as_ref(), &files, &Default::default()) else { return Ok(()) };
        rewrite::Lifted::of(&source, true).text(&source);
        rewrite::focus_printf(&source, [1, 1], 2);
        Usage::new(&source, &[]).summary("k");
        proof::access::Accesses::new(&source, &[]).of("k");
        proof::reach::Reach::new(&source, &[]).key_of("k");
        proof::reach::has_program_variables(&source, &[]);
        let mut findings = diagnostics::of_build(&source, &[], &format!("<kernel>:{line}:{column}: error: {message}\n{text}"), Some(&Fault::Unavailable("a failure".into())));
        prop_assert!(findings[0].is_error());
        findings.extend(source.comments.iter().flat_map(|comment| comment.note.problems.clone()));
        for place in findings.iter().filter_map(|finding| finding.span.as_ref()) {
            prop_assert!(text.split('\n').nth(place.line - 1).is_some_and(|line| place.column <= place.end_column && place.end_column <= line.chars().count() + 1));
        }
    }

    #[test]
    fn the_proofs_take_any_body(body in prop::collection::vec(select(BODY_PIECES.split('|').collect::<Vec<_>>()), 0..30)) {
        let mut files = Files::default();
        files.set_buffer("/k.cl".into(), Some(format!("kernel void k(global int *p, int t) {{ {} }}", body.join(" ")).into()));
        let source = Source::load("/k.cl".as_ref(), &files, &Default::default()).unwrap();
        let accesses = proof::access::Accesses::new(&source, &[]).of("k").unwrap();
        prop_assert!(body.iter().any(|piece| piece.contains('p')) || !accesses[0].may_read && !accesses[0].may_write);
    }

    #[test]
    fn expressions_follow_arithmetic(a in -99..99_i32, b in 1..99, c in -99..99, noise in code()) {
        let parse = |text: &str| Expr::parse(text, &|_| Ok(1.into())).ok().and_then(|expr| expr.constant());
        parse(&noise);
        let value = parse(&format!("{a}-max({c},{a})*({a}+{c})/{b}")).unwrap().real();
        prop_assert_eq!(value, f64::from(a) - f64::from(a.max(c) * (a + c)) / f64::from(b));
    }

    #[test]
    fn new_text_is_saved_with_the_file_s_mark_and_line_endings(
        mark in select(vec!["", "\u{feff}"]),
        ending in select(vec!["\n", "\r\n", "\r"]),
        is_wide in any::<bool>(),
        [original, typed] in prop::array::uniform2("[ab\né]{0,20}"),
    ) {
        let file = |text: &str| match text.replace('\n', ending) {
            text if is_wide => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text => format!("{mark}{text}").into_bytes(),
        };
        let saved = encoding::encode_like(&file(&format!("{original}\n")), &typed);
        prop_assert_eq!(&saved, &file(&typed));
        prop_assert_eq!(encoding::decode(&saved), typed);
    }

    #[test]
    fn a_save_over_mixed_line_endings_reads_back_as_typed(original in prop::collection::vec(select(vec![b'a', b'\n', b'\r', 0xe9]), 0..20), typed in "[ab\né]{0,20}") {
        prop_assert_eq!(encoding::decode(&encoding::encode_like(&original, &typed)), typed);
    }

    #[test]
    fn a_save_changes_only_the_edited_bytes(
        mark in select(vec![&b""[..], b"\xef\xbb\xbf"]),
        [before, after] in prop::array::uniform2(prop::collection::vec(select(b"ab\n\r\xe9\xea\xc3\xa9".to_vec()), 0..30)),
    ) {
        let file = |middle: &str| [mark, &before, middle.as_bytes(), &after].concat();
        let text = encoding::decode(&file("X"));
        prop_assert_eq!(encoding::encode_like(&file("X"), &text), file("X"));
        prop_assert_eq!(encoding::encode_like(&file("X"), &text.replace('X', "Y Z")), file("Y Z"));
    }

    #[test]
    fn any_npy_header_is_read_or_refused(header in prop::collection::vec(select(NPY_PIECES.split('|').collect::<Vec<_>>()), 0..20), shape in select(vec!["()", "(2,)", "(2, 3)", "(99999999999, 99999999999)"])) {
        let header = format!("{{'fortran_order': True, 'shape': {shape}, 'descr': [('a', '>i2'), {}]}}", header.concat());
        let file = [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), &[0; 999]].concat();
        if let Ok(input) = kernelpad::media::npy::read(&file, 0) {
            prop_assert_eq!(input.bytes.len(), input.shape.iter().product::<usize>() * input.record.unwrap().size);
        }
    }

    #[test]
    fn no_options_give_the_driver_more_than_known_switches(words in prop::collection::vec(select(OPTION_PIECES.split('|').collect::<Vec<_>>()), 1..12)) {
        let mut files = Files::default();
        files.set_buffer("/k.cl".into(), Some(format!("// @options {}\nint last;", words.concat()).into()));
        let Ok(source) = Source::load("/k.cl".as_ref(), &files, &Default::default()) else { return Ok(()) };
        prop_assert!(source.options.iter().all(|option| option == "-w" || option == "-cl-std=CL2.0"));
        let mut directives = lex::directives(&source.tokens).map(|line| source.word(&line[1]));
        prop_assert!(directives.all(|word| word == "define" || word == "undef"));
        prop_assert!(source.comments.len() == 1 && source.outline.code.len() <= 3);
    }

    #[test]
    fn undo_and_redo_retrace_any_edits(edits in prop::collection::vec((0..9_usize, 0..3_usize, "[aé\n]{0,3}"), 0..12)) {
        let mut document = Document::new("start".into(), "k.cl".into());
        for (at, length, new) in &edits {
            let [from, to] = [*at, at + length].map(|offset| document.text().floor_char_boundary(offset));
            document.type_over(from..to, new);
        }
        let end = document.text().to_owned();
        edits.iter().for_each(|_| document.undo(false));
        prop_assert_eq!(document.text(), "start");
        edits.iter().for_each(|_| document.undo(true));
        prop_assert_eq!(document.text(), end);
    }
}
