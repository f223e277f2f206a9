// A Julia set: each pixel is a starting z for z = z^2 + c, with one c for all.
// Drag to move and scroll to zoom.
#include <kernelpad/color.h>
#include <kernelpad/complex.h>

kernel void julia(write_only image2d_t out, float2 resolution, float time,
                  // @range -1 1 @default -0.8 0.156  The constant added at each step.
                  float2 c,
                  // @range 0 0.1 @default 0.006  How far c wanders as time passes.
                  float wander,
                  int steps,    // @range 1 2000 @log @default 256
                  float3 tint,  // @color @default 1 0.5 0.15
                  float2 pan,   // @pan @default 0 0
                  float zoom)   // @zoom @default 1.85
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float2 z = pan + (convert_float2(pixel) - 0.5f * resolution) * zoom / resolution.y;
    c += wander * (float2)(native_sin(0.31f * time), native_sin(0.5f * time));

    float nearest = 1e4f;  // How close the first steps come to 0, squared.
    int n = 0;
    for (; n < steps && c_norm(z) < 256.0f; n++) {
        if (n < 12 && c_norm(z) < nearest) nearest = c_norm(z);
        z = c_sqr(z) + c;
    }

    float t;
    if (c_norm(z) < 256.0f) {  // Inside, a pixel glows if its orbit came close to 0.
        t = 1.0f - 1.45f * sqrt(sqrt(nearest));
    } else {  // Outside, it glows if it took long to escape.
        float count = fmax(n + 3.0f - native_log2(native_log2(c_norm(z))), 0.0f);
        t = sqrt(count / steps);
    }
    float3 night = (float3)(0.0f, 0.01f, 0.04f), dusk = (float3)(0.06f, 0.12f, 0.32f);
    float3 color = ramp(t, night, dusk, 0.75f * tint, 0.35f + 0.75f * tint, 1.0f);
    write_imagef(out, pixel, (float4)(color, 1.0f));
}
