// The Sobel operator finds edges: places where the brightness changes fast.
// No kernel writes `source`, so it holds the sample picture until you load your own.
#include <kernelpad/color.h>

kernel void edges(read_only image2d_t source, write_only image2d_t out,
                  sampler_t nearest, float time,
                  int style,       // @choice neon ink strength
                  float gain,      // @range 0.5 30 @log @default 7
                  int thickness,   // @range 1 6 @default 1  In pixels.
                  float backdrop)  // @range 0 1 @default 0.2  How much picture shows.
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));

    // The weights are  -1 0 1  for x, and the same on its side for y.
    //                  -2 0 2
    //                  -1 0 1
    float2 gradient = 0.0f;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++) {
            float4 c = read_imagef(source, nearest, pixel + thickness * (int2)(x, y));
            gradient += luminance(c.xyz) * (float2)(x * (2 - y * y), y * (2 - x * x));
        }
    float edge = fmin(0.25f * gain * length(gradient), 1.0f);

    float3 picture = read_imagef(source, nearest, pixel).xyz, color = edge;
    if (style == 0) {  // The hue shows which way the edge faces.
        float hue = atan2pi(gradient.y, gradient.x + 1e-9f) / 2.0f + 0.1f * time;
        color = backdrop * picture + hsv(hue, 0.75f, edge);
    } else if (style == 1) {
        color = mix((float3)(0.98f, 0.95f, 0.88f), picture, backdrop) * (1.0f - edge);
    }
    write_imagef(out, pixel, (float4)(color, 1.0f));
}
