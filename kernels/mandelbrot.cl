// The Mandelbrot set: the points c for which z = z^2 + c stays small for ever.
// Drag to move and scroll to zoom. Floats run out of digits near a zoom of 0.0001.
#include <kernelpad/color.h>
#include <kernelpad/complex.h>

kernel void mandelbrot(write_only image2d_t out, float2 resolution, float time,
                       float2 pan,    // @pan @default -0.65 0
                       float zoom,    // @zoom @default 2.5
                       // @range 10 5000 @log @default 200  Deep zooms need more.
                       int steps,
                       // @range 0.02 1 @log @default 0.2  How fast colours repeat.
                       float bands,
                       float relief)  // @range 0 1 @default 0.6
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float scale = zoom / resolution.y;
    float2 c = pan + (convert_float2(pixel) - 0.5f * resolution) * scale;

    // dz is how far z moves when c moves by one pixel.
    float2 z = 0.0f, dz = 0.0f;
    int n = 0;
    for (; n < steps && c_norm(z) < 1e4f; n++) {
        dz = 2.0f * c_mul(z, dz) + (float2)(scale, 0.0f);
        z = c_sqr(z) + c;
    }

    float3 color = (float3)(0.01f, 0.01f, 0.03f);
    if (c_norm(z) >= 1e4f && c_norm(dz) < 1e30f) {
        // How far z overshot gives a fraction of a step, which smooths the bands.
        float size = native_log2(c_norm(z));
        float count = fmax(n + 2.0f - native_log2(size), 0.0f);
        color = palette(bands * sqrt(count) + 0.2f, (float3)(0.0f, 0.1f, 0.22f));

        // z / dz points away from the set, and tells how many pixels away it is.
        float2 away = c_mul(z, c_conj(dz));
        float2 lamp = native_cos(0.4f * time - (float2)(2.0f, 2.0f + M_PI_2_F));
        color *= 1.0f + relief * (0.6f * dot(normalize(away), lamp) - 0.1f);
        color *= fmin(sqrt(size * sqrt(c_norm(z) / c_norm(dz))), 1.0f);
    }
    write_imagef(out, pixel, (float4)(color, 1.0f));
}
