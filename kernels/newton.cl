// Newton's method for z^n = 1, started from every pixel. The colour shows the root
// that it finds, and the shade how long that takes. Drag to move and scroll to zoom.
#include <kernelpad/color.h>
#include <kernelpad/complex.h>

kernel void newton(write_only image2d_t out, float2 resolution, float time,
                   int roots,    // @range 3 9 @default 5
                   // @range 0 0.6 @default 0.3  Turns each step aside, into spirals.
                   float twist,
                   int steps,    // @range 1 200 @log @default 40
                   float2 pan,   // @pan @default 0 0
                   float zoom)   // @zoom @default 2.6
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float2 p = convert_float2(pixel) + 0.5f - 0.5f * resolution;
    float2 z = pan + p * zoom / resolution.y;
    float2 stride = (float2)(1.0f, twist * native_cos(0.25f * time));

    float3 color = 0.0f;
    float last = 1.0f;
    for (int n = 0; n < steps; n++) {
        float2 power = z;  // Becomes z^(roots - 1).
        for (int i = 2; i < roots; i++) power = c_mul(power, z);
        float2 f = c_mul(power, z) - (float2)(1.0f, 0.0f);
        float error = c_norm(f) + 1e-20f;
        if (error < 1e-3f) {
            // The fraction of the last step that was needed smooths the shading.
            float count = n - native_log(error / 1e-3f) / native_log(error / last);
            color = palette(c_arg(z) / (2.0f * M_PI_F), (float3)(0.0f, 0.2f, 0.4f));
            color = (0.2f + color) * 1.2f / (1.0f + 0.012f * count * count);
            break;
        }
        z -= c_mul(stride, c_div(f, (float)roots * power));
        last = error;
    }
    write_imagef(out, pixel, (float4)(color, 1.0f));
}
