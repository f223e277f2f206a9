//! Kernels that the benchmark writes, to reach sizes that the gallery does not.

const HEAD: &str = "kernel void picture(write_only image2d_t out, float2 resolution, float time)\n{\n    \
                    int2 pixel = (int2)(get_global_id(0), get_global_id(1));\n    \
                    float2 p = convert_float2(pixel) / resolution.y - 0.5f;\n";

/// About `lines` lines. Each pixel calls one of many small functions.
pub fn long(lines: usize) -> String {
    let count = (lines.saturating_sub(10) / 10).max(1);
    let function = |n: usize| {
        format!(
            "static float band{n}(float2 p)\n{{\n    float a = p.x * {}.5f + p.y;\n    float b = a * a - {}.25f * p.y;\n    \
             for (int i = 0; i < {}; i++)\n        a = 0.5f * a + b * p.x;\n    return a - floor(a);\n}}\n\n",
            n % 17,
            n % 29,
            2 + n % 3
        )
    };
    let cases: String = (0..count).map(|n| format!("    case {n}: v = band{n}(p); break;\n")).collect();
    let functions: String = (0..count).map(function).collect();
    format!(
        "{functions}{HEAD}    float v = 0;\n    switch (pixel.y % {count}) {{\n{cases}    }}\n    write_imagef(out, pixel, (float4)(v, p.x, sin(time), 1));\n}}\n"
    )
}

/// A ray marcher whose scene, of many shapes, is evaluated in many places.
pub fn heavy_marcher() -> String {
    let shape = |n: usize| {
        let (x, z, k) = (n % 6, n / 6, n + 1);
        format!(
            "    d = blend(d, length(p - (float3)({x}.0f - 2.5f, 0.3f * sin(t + {k}.0f), {z}.0f + 3.0f)) - 0.3f - 0.03f * cos(p.y * {k}.5f));\n"
        )
    };
    let probes: String = (1..=5)
        .map(|n| format!("    light -= ({n}.0f * 0.05f - scene(at + normal * {n}.0f * 0.05f, time)) * 0.4f;\n"))
        .collect();
    format!(
        "static float blend(float a, float b)\n{{\n    float h = clamp(0.5f + 2.0f * (b - a), 0.0f, 1.0f);\n    return mix(b, a, h) - 0.25f * h * (1.0f - h);\n}}\n\n\
         static float scene(float3 p, float t)\n{{\n    float d = 1.0f - p.y;\n{}    return d;\n}}\n\n{HEAD}    \
         float3 ray = normalize((float3)(p, 1.0f)), at = 0, e = (float3)(0.01f, 0, 0);\n    \
         for (int i = 0; i < 24; i++)\n        at += ray * fmin(scene(at, time), 1.0f);\n    \
         float3 normal = normalize((float3)(scene(at + e, time), scene(at + e.yxy, time), scene(at + e.yyx, time)) - scene(at, time));\n    \
         float light = 0.6f - 0.4f * normal.y;\n{probes}    write_imagef(out, pixel, (float4)(light));\n}}\n",
        (0..24).map(shape).collect::<String>()
    )
}

/// Takes as long as `turns` says.
pub const SLOW: &str = "kernel void slow(global uint *out, // @size 64 @show gray\n long turns) // @default 1\n\
                        { uint x = 1; for (long i = 0; i < turns; i++) x = (x ^ x >> 7) * 1664525u + 1u; out[get_global_id(0)] = x; }\n";

/// The first work-item writes at `index`, and the others at their own.
pub fn writing_at(index: &str, value: u32) -> String {
    format!(
        "kernel void write(global uint *out)\n{{\n    long i = get_global_id(0);\n    out[i ? i : {index}] = {value};\n}}\n"
    )
}
