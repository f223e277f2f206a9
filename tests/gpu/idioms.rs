//! Sound ways with pointers, none of which the bounds checks may take for a stray.

use crate::sandbox;

/// Work-item `i` finds `i + 1` at index `i` of `in`, `fixed`, `tile`, `own`, `given.a` and `ROWS[one].a`.
const FRAME: &str = "#define CALL __attribute__((noinline))
    typedef struct { float a[8]; } Row;
    constant Row ROWS[2] = {{{0}}, {{1, 2, 3, 4, 5, 6, 7, 8}}};
    HELPERS
    // @global 8 @local 8
    kernel void k(global float *out, // @size 8 @fill 0
                  global const float *in, // @size 8 @fill 1 2 3 4 5 6 7 8
                  constant float *fixed, // @size 8 @fill 1 2 3 4 5 6 7 8
                  local float *tile, Row given, int one) {
        int i = get_global_id(0);
        float own[8], v = 0;
        for (int j = 0; j < 8; j++) own[j] = in[j];
        tile[i] = in[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        BODY
        out[i] = v;
    }";

const PICK: &str = "CALL float last(const float *all, int at) { return all[at]; }
    CALL float pick(Row copy, int at) { copy.a[at] += 1; return last(copy.a, at) - 1; }
    CALL constant Row *row(int at) { return ROWS + at; }
    CALL float through(constant Row *from, int at) { return pick(*from, at); }";

/// Helpers, and a body that sets `v` to `i + 1`.
const IDIOMS: [(&str, &str); 30] = [
    (PICK, "v = pick(ROWS[one], i);"),
    (PICK, "v = pick(*row(one), i);"),
    (PICK, "v = through(row(one), i);"),
    (PICK, "v = pick(*(global const Row *)in, i);"),
    (PICK, "v = pick(*(local Row *)tile, i);"),
    (PICK, "v = pick(given, i);"),
    (PICK, "v = last(given.a, i);"),
    ("", "v = given.a[i];"),
    (PICK, "Row copy = *row(one); v = copy.a[i];"),
    (
        "CALL float at(Row r, int i) { return r.a[i]; } CALL float on(int one, int i) { return at(ROWS[one], i); }",
        "v = on(one, i);",
    ),
    ("CALL Row made(global const float *p) { return *(global const Row *)p; }", "v = made(in).a[i];"),
    ("", "for (global const float *p = in + 8; p != in + i;) v = *--p;"),
    ("", "v = (i & one ? in : (global const float *)out)[i] + (i & one ? 0 : i + 1);"),
    ("", "global const float *all[3] = {out, in, out}; v = all[one][i];"),
    (
        "typedef struct { local float *l; constant float *c; float *p; } View; CALL float sum(View *w, int i) { return w->l[i] + w->c[i] - w->p[i]; }",
        "View w = {tile, fixed, own}; v = sum(&w, i);",
    ),
    ("", "v = *(global const float *)(((ulong)in + 4 * i + 3) & ~3UL);"),
    (
        "",
        "local float b[8]; local float *x = tile, *y = b; for (int j = 0; j < 3 * one; j++) { y[i] = x[7 - i]; barrier(CLK_LOCAL_MEM_FENCE); local float *t = x; x = y; y = t; } v = x[7 - i];",
    ),
    ("", "constant char *digits = one ? \"12345678\" : \"none\"; v = digits[i] - '0';"),
    ("constant float *constant BOTH[2] = {ROWS[0].a, ROWS[1].a};", "v = BOTH[one][i];"),
    (
        "",
        "v = vload3(0, in + 5 * one).z + vload8(one - 1, tile).s0 + vload2(3 * one, fixed).y - vload4(one, own).w + i - 8;",
    ),
    (
        "",
        "union { float8 all; float each[8]; uchar bytes[32]; } u; u.all = vload8(0, in); u.bytes[4 * i] = 0; v = u.each[i];",
    ),
    ("", "float grid[3][8]; for (int j = 0; j < 24; j++) grid[j / 8][j % 8] = own[j % 8]; v = grid[one + 1][i];"),
    ("", "v = shuffle(vload8(0, in), (uint8)i).s3;"),
    ("", "fract(in[i] + 0.5f, out + i); modf(out[i] + 0.5f, tile + i); modf(tile[i] + 0.5f, own + i); v = own[i];"),
    (
        "",
        "int e; float c; v = i + 1 + (int)(0.01f * (sincos(1e30f * one, &c) + remquo(in[i], 3, &e) + lgamma_r(in[i], &e) + erf(in[i]) + tgamma(2.5f * one)));",
    ),
    ("", "v = i + (sin(1e30 * one) + tan(0.5 * one) + pow(1.5, in[i] / 8.0) < 9);"),
    (
        "",
        "local float b[8]; event_t e = async_work_group_strided_copy(b, in, 8, one, 0); wait_group_events(1, &e); v = b[i];",
    ),
    ("", "local int n[8]; n[i] = i; atomic_inc(n + i); atomic_xchg(out + i, (float)n[i]); v = out[i];"),
    ("", "ushort halves[8]; vstore_half8(vload8(0, in), 0, (half *)halves); v = vload_half(i, (half *)halves);"),
    ("", "if (i == 3) printf(\"%s %v4hlf\\n\", \"item\", vload4(0, in)); v = own[i];"),
];

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn sound_idioms_pass_the_bounds_checks() {
    let expected: Vec<_> = (1..=8).map(f64::from).collect();
    let passes = |(helpers, body): (&str, &str), options| {
        let (sandbox, text) = (sandbox(), FRAME.replace("HELPERS", helpers).replace("BODY", body));
        // NVIDIA cannot build some of them beside a constant pointer.
        let text =
            if body.contains("fixed") { text } else { text.replace("constant float *fixed,", "global float *fixed,") };
        sandbox.write("k.cl", format!("// @options {options}\n{text}"));
        let found = sandbox.dump("k.cl --set one=1 --set given.a=1,2,3,4,5,6,7,8", ["out"]);
        assert_eq!(found[0].1, expected);
    };
    let mut failed = Vec::new();
    for idiom in IDIOMS {
        std::thread::scope(|scope| {
            let runs = ["-cl-std=CL1.2", "-cl-opt-disable", "-cl-std=CL3.0"]
                .map(|options| (options, scope.spawn(move || passes(idiom, options))));
            failed.extend(runs.into_iter().filter_map(|(options, run)| run.join().err().map(|_| (idiom.1, options))));
        });
    }
    assert_eq!(failed, []);
}
