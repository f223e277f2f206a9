//! What gets checked, and what a record means. Only a GPU can run the checks: see `tests/gpu/bounds.rs`.

use super::{
    CheckOptions,
    ptx::Space,
    record::{self, Bounds, Site},
};
use crate::diagnostics::stray::Deed;
use proptest::{prelude::*, test_runner::RngSeed};

/// `%rd1` and `%rd2` point to two buffers, `%rd3` into the first, and `%rd4` to a local array.
fn module(helpers: &str, body: &str) -> String {
    format!(
        ".version 8.0\n.target sm_80, texmode_independent\n.address_size 64\n\
         .const .align 4 .b8 TABLE[16] = {{1, 2}};\n{helpers}\n\
         .entry k(\n.param .u64 .ptr .global .align 4 k_param_0,\n.param .u64 .ptr .global .align 4 k_param_1,\n\
         .param .surfref k_param_2\n)\n{{\n\
         .local .align 8 .b8 __local_depot0[16];\n.shared .align 4 .b8 tile[64]; // demoted; really\n\
         mov.u64 %SPL, __local_depot0;\ncvta.local.u64 %SP, %SPL;\n\
         ld.param.u64 %rd1, [k_param_0];\nld.param.u64 %rd2, [k_param_1];\n\
         mov.u32 %r1, %tid.x;\nmad.wide.s32 %rd3, %r1, 4, %rd1;\nmov.u64 %rd4, tile;\n{body}\nret;\n}}\n\
         \t.file 1 \"/folder/<kernel>\"\n\0"
    )
}

fn checked(helpers: &str, body: &str) -> String {
    let checks = CheckOptions { tokens: vec![0, 10, 20], with_literals: ["draft".into()].into(), alone: false };
    checks.insert_into(module(helpers, body).as_bytes()).expect("PTX")
}

/// Each check of the kernel: its site, and how many regions it allows.
fn checks(body: &str) -> Vec<(Site, usize)> {
    let text = checked("", body);
    let words =
        text.lines().filter_map(|line| line.strip_prefix("mov.b64 %kp_site, ")?.strip_suffix(';')?.parse().ok());
    words.filter_map(Site::of).zip(text.split("bra KP_STOP").map(|code| code.matches("setp.ge.s").count())).collect()
}

fn site(deed: Deed, space: Space, bytes: u8, argument: Option<usize>) -> Site {
    Site { deed, space, bytes, argument, token: None }
}

#[test]
fn an_access_is_checked_against_the_memory_that_it_can_come_from() {
    use {Deed::*, Space::*};
    for (body, expected, regions) in [
        ("st.global.u32 [%rd3], 1;", site(Write, Global, 4, Some(0)), 1),
        ("$L1:\n{ @!%p1 ld.global.nc.v4.f32 {%f1, %f2, %f3, %f4}, [%rd2+-16]; }", site(Read, Global, 16, Some(1)), 1),
        ("selp.b64 %rd5, %rd3, %rd2, %p1; atom.global.add.u32 %r2, [%rd5], 1;", site(Write, Global, 4, None), 2),
        (
            "ld.u64 %rd5, [%SP+8]; selp.b64 %rd6, %rd5, %rd1, %p1; st.global.u8 [%rd6], 0;",
            site(Write, Global, 1, None),
            2,
        ),
        ("ld.u64 %rd5, [%SP+8]; st.u16 [%rd5], 0;", site(Write, Generic, 2, None), 4),
        ("ld.u64 %rd5, [%SP+8]; cvta.const.u64 %rd6, %rd5; ld.u8 %rs1, [%rd6];", site(Read, Generic, 1, None), 5),
        ("ld.shared.f32 %f1, [%rd4+64];", site(Read, Shared, 4, None), 1),
        ("ld.const.u32 %r2, [TABLE+2];", site(Read, Const, 4, None), 1),
        ("st.u32 [%SP+16], 0;", site(Write, Generic, 4, None), 1),
        ("sust.p.2d.v4.b32.trap [k_param_2, {%r1, %r1}], {%r1, %r1, %r1, %r1};", site(Paint, Global, 1, Some(2)), 0),
        ("trap;", site(Trap, Global, 1, None), 0),
        (".loc 1 3 0\nst.global.u32 [%rd3], 1;", Site { token: Some(20), ..site(Write, Global, 4, Some(0)) }, 1),
        (".loc 2 3 0\nst.global.u32 [%rd3], 1;", site(Write, Global, 4, Some(0)), 1),
    ] {
        assert_eq!(checks(body), [(expected, regions)], "{body}");
    }
}

#[test]
fn an_access_that_cannot_stray_is_left_alone() {
    let body = "st.v2.u32 [%SP+8], {%r1, %r1}; ld.shared.f32 %f1, [%rd4+60]; ld.const.u32 %r2, [TABLE];\n\
                add.u64 %rd5, %SP, 8; or.b64 %rd6, %rd5, 4; ld.u32 %r3, [%rd6];";
    assert_eq!(checks(body), []);
}

#[test]
fn only_the_driver_s_own_reduction_of_an_angle_goes_unchecked() {
    let stops = |table: &str, between: &str| {
        let body = format!(
            "cvt.u64.u32 %rd5, %r1; mov.u64 %rd6, {table}; add.s64 %rd7, %rd6, %rd5; ld.global.nc.u32 %r2, [%rd7];\n\
             add.s64 %rd8, %SPL, %rd5; st.local.u32 [%rd8], %r2; {between} cvt.rn.f64.s64 %fd1, %rd5;\n\
             st.local.u32 [%rd8], %r2;"
        );
        let tables = ".global .align 4 .b8 __cudart_i2opi_f[24];\n.global .align 4 .b8 mine[24];";
        checked(tables, &body).matches("@%kp_bad bra").count()
    };
    assert_eq!(stops("__cudart_i2opi_f", ""), 1);
    assert_eq!(stops("mine", ""), 3);
    assert_eq!(stops("__cudart_i2opi_f", "st.global.u32 [%rd3], 0;"), 4);
}

#[test]
fn only_functions_that_lead_to_a_check_take_the_list() {
    let helpers = ".func put(.param .b64 put_param_0)\n;\n\
                   .func outer()\n{\ncall.uni put, (param0);\nret;\n}\n\
                   .func put(.param .b64 put_param_0)\n{\nld.param.u64 %rd1, [put_param_0];\nst.global.u32 [%rd1], 0;\nret;\n}\n\
                   .func draft(.param .b64 draft_param_0)\n{\n.local .align 8 .b8 __local_depot1[8];\n\
                   mov.u64 %SPL, __local_depot1;\ncvta.local.u64 %SP, %SPL;\nld.param.u64 %rd1, [draft_param_0];\n\
                   st.u64 [%SP+0], %rd1;\nld.u64 %rd2, [%SP+0];\nld.global.f32 %f1, [%rd2+800];\nret;\n}";
    let text = checked(helpers, "call.uni\nouter,\n(\n);\ncall.uni draft, (param0);");
    assert_eq!(text.matches(".reg .b32 %kp_outer").count(), 3, "{text}");
    assert_eq!(text.matches("call kp_check").count(), 1, "{text}");
    for call in ["put, (param0, %kp_list);", "outer,\n(%kp_list);", "draft, (param0);", "%rd2, [draft_param_0];"] {
        assert!(text.contains(call), "`{call}` is missing from {text}");
    }
}

#[test]
fn an_optimised_function_s_last_pointer_is_not_taken_for_the_literals() {
    let helper = ".func draft(.param .b64 draft_param_0)\n{\nld.param.u64 %rd1, [draft_param_0];\nst.global.u32 [%rd1], 0;\nret;\n}";
    assert_eq!(checked(helper, "").matches("call kp_check").count(), 1);
}

#[test]
fn a_record_names_the_argument_and_the_element() {
    let buffer = |bytes| Bounds { bytes, slack: 0, element: Some(4) };
    let (bounds, starts) = ([buffer(256), Bounds::default(), buffer(20)], [1 << 40, 0, 2 << 40]);
    let said = |site: Site, address: u64| {
        let stray = record::read(&[&[site.word(), address], &starts[..]].concat(), &bounds).expect("a stray");
        stray.describe(|index| Some(["out", "n", "in"][index]))
    };
    let write = |bytes, argument| site(Deed::Write, Space::Global, bytes, argument);
    assert_eq!(
        said(write(4, Some(0)), 2 << 40),
        format!("wrote past the end of `out` (64 elements), at element {},", 1_u64 << 38)
    );
    assert_eq!(said(write(4, None), (2 << 40) - 8), "wrote before the start of `in` (5 elements), at element -2,");
    assert_eq!(said(write(16, None), (2 << 40) + 16), "wrote past the end of `in` (5 elements), at element 5,");
    assert_eq!(said(write(4, None), 3 << 40), "wrote outside its buffers");
    assert_eq!(said(write(8, None), (1 << 40) + 4), "wrote 8 bytes at an address that is no multiple of 8");
    assert_eq!(record::read(&[0; 5], &bounds), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_text_between_statements_hides_a_store(noise in r"(\{ \}|\$L\d:|\n\.loc 1 2 0\n|// [;{(é]\n|\.pragma \x22x\x22;|@%p1 bra \$L1;|[ \t\n]){0,8}") {
        prop_assert_eq!(checks(&format!("{noise}st.global.u32 [%rd3], 1;{noise}")).len(), 1);
    }

    #[test]
    fn broken_ptx_is_refused_or_rewritten(cut in 0..600_usize, length in 0..40_usize) {
        let text = module("", "st.global.u32 [%rd3], 1;");
        let rest = [&text[..cut.min(text.len())], &text[(cut + length).min(text.len())..]].concat();
        prop_assert!(CheckOptions::default().insert_into(rest.as_bytes()).is_none_or(|checked| checked.ends_with('\0')));
    }
}
