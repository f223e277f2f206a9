// A planet made of noise. Its settings are one struct, and each field gets a widget.
// Move the mouse to move the sun.
#include <kernelpad/color.h>
#include <kernelpad/noise.h>
#include <kernelpad/sdf.h>

typedef struct {
    float3 sea;       // @color @default 0.02 0.12 0.35
    float3 land;      // @color @default 0.08 0.25 0.04
    float3 air;       // @color @default 0.15 0.4 1
    float sea_level;  // @range 0.2 0.8 @default 0.52
    float ice;        // @range 0 1 @default 0.2
    float clouds;     // @range 0 1 @default 0.5
    float spin;       // @range -1 1 @default 0.12  In radians a second.
    int seed;         // @range 0 100 @default 3
} World;

kernel void planet(write_only image2d_t out,  // @linear
                   float2 resolution, float time, float2 mouse, World world)
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float2 p = 2.4f * (convert_float2(pixel) - 0.5f * resolution) / resolution.y;
    float3 sun = (float3)(-0.75f, -0.4f, 0.53f);
    sun.xz = rotate2(sun.xz, -2.0f * M_PI_F * mouse.x / resolution.x);
    float r = length(p), cover = clamp((1.0f - r) * resolution.y / 2.4f, 0.0f, 1.0f);

    // Space: a faint nebula, and one star in each cell of a grid.
    float3 color = 0.0f;
    if (cover < 1.0f) {
        float2 cell = floor(14.0f * p);
        uint seed = hash2((int)cell.x, (int)cell.y);
        float2 d = 14.0f * p - cell - 0.15f - 0.7f * random_float2(&seed);
        float star = pown(random_float(&seed), 16) * fmax(1.0f - 70.0f * dot(d, d), 0);
        color = star + pown(fbm2(1.1f * p, 4), 4) * (float3)(0.1f, 0.04f, 0.18f);
    }

    // On a sphere of radius 1, a point is its own normal.
    float3 normal = (float3)(p, sqrt(fmax(1.0f - r * r, 0.0f))) / fmax(r, 1.0f);
    float day = dot(normal, sun);
    if (cover > 0.0f) {
        float3 q = normal;
        q.xy = rotate2(q.xy, -0.35f);
        q.xz = rotate2(q.xz, world.spin * time);
        float h = fbm3(2.0f * q + 7.7f * world.seed, 6) - world.sea_level;
        float3 sand = (float3)(0.4f, 0.3f, 0.14f), rock = 0.4f * sand;
        float3 ground = ramp(3.0f * h + 0.15f, sand, world.land, rock, sand, 0.8f);
        if (h < 0.0f) {
            float glint = pown(fmax(2.0f * day * normal.z - sun.z, 0.0f), 24);
            ground = world.sea * (0.4f + 1.0f / (0.7f - 40.0f * h)) + 0.3f * glint;
        }
        if (fabs(q.y) + 0.8f * h > 1.1f - world.ice) ground = 0.8f;

        float cloud = fbm3(q * (float3)(3.0f, 6.0f, 3.0f) + 3.0f * h + 0.03f * time, 4);
        cloud = smoothstep(0.0f, 0.25f, cloud - 0.8f + 0.55f * world.clouds);
        ground = mix(ground, (float3)(0.9f), cloud) * (1.3f * fmax(day, 0.0f) + 0.015f);
        color = mix(color, ground, cover);
    }

    // The air glows most at the rim, where we look through the most of it.
    float depth = r < 1.0f ? pown(1.0f - normal.z, 3) : native_exp(35.0f * (1.0f - r));
    color += world.air * (depth + 0.04f * cover) * clamp(day + 0.3f, 0.02f, 1.0f);
    write_imagef(out, pixel, (float4)(tonemap_aces(color), 1.0f));
}
