// Northern lights over a lake. This function runs once for each pixel of each frame.
// Change a number and watch, or move the mouse over the picture.
#include <kernelpad/color.h>
#include <kernelpad/noise.h>

kernel void aurora(write_only image2d_t out,
                   float2 resolution, float time, float2 mouse,
                   float glow,    // @range 0 3 @default 1
                   float speed,   // @range 0 4 @default 1
                   int curtains,  // @range 1 8 @default 4
                   float3 hem,    // @color @default 0.05 1 0.35  The lower edge.
                   float3 crown)  // @color @default 0.8 0.1 1  The tips of the rays.
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float t = time * speed, pan = mouse.x / resolution.x;
    float x = (pixel.x - 0.5f * resolution.x) / resolution.y;
    float y = 0.78f - pixel.y / resolution.y;  // The height above the shore.

    bool lake = y < 0.0f;  // The lake shows the sky upside down, shaken by ripples.
    if (lake) {
        float ripple = value_noise2((float2)(x * 9.0f, 12.0f / (0.15f - y) + t));
        x += 0.12f * (ripple - 0.5f) * y;
        y *= -1.7f - 0.3f * ripple;
    }

    float3 light = (float3)(0.005f, 0.014f, 0.035f) / (0.3f + 3.0f * y);
    for (int i = 0; i < curtains; i++) {  // Each one is farther away than the last.
        float far = 1.0f + 0.45f * i, u = (x + 0.5f * pan) * far + 7.3f * i;
        float wave = value_noise2((float2)(u * 1.9f, 0.2f * t + 3.4f * i));
        float up = (y - 0.07f) * far - 0.08f - 0.4f * wave;  // Height above its hem.
        if (up < -0.2f) continue;
        u += 0.25f * wave + 0.25f * x * y * far;
        float rays = fbm1(u * 24.0f + 0.7f * t, 3);
        float power = (0.2f + value_noise1(u * 1.7f - 0.2f * t)) * (0.35f + rays);
        float h = up > 0.0f ? up * (11.0f - 8.0f * rays) : -up * (70.0f - 70.0f * rays);
        float3 color = hem + (crown - hem) * (up > 0.0f ? h * h / (1.5f + h * h) : 0);
        light += glow * power * power * color / (far * (1.0f + h * h * h));
    }

    float2 sky = (float2)(x + 0.2f * pan, y) * 45.0f, cell = floor(sky);
    uint seed = hash2((int)cell.x, (int)cell.y);  // One star in each cell of a grid.
    float2 d = sky - cell - 0.15f - 0.7f * random_float2(&seed);
    float star = 0.015f / (1.02f - random_float(&seed)) - 0.025f;
    if (star > 0.0f && dot(d, d) < 0.02f) light += star * (1.0f - 50.0f * dot(d, d));

    for (int i = 1; i <= 2 && y < 0.26f; i++) {  // Two mountain ranges.
        float ridge = fbm1((x + pan * i) * 3.0f + 9.0f * i, 6) * 0.3f / i - 0.04f;
        float3 rock = (float3)(0.01f, 0.035f, 0.06f) / (i * i * (1.0f + 15.0f * y));
        light += (rock - light) * clamp((ridge - y) * resolution.y, 0.0f, 1.0f);
    }
    if (lake) light *= 0.45f;
    write_imagef(out, pixel, (float4)(sqrt(tonemap_aces(light)), 1.0f));
}
