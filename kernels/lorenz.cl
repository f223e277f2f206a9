// The Lorenz attractor, drawn with lines. Each work-item follows one strand through a
// chaotic flow. Drag to orbit and scroll to zoom.
#include <kernelpad/color.h>
#include <kernelpad/hash.h>

// Lorenz's equations. k holds sigma, rho and beta.
static float3 flow(float3 p, float3 k) {
    return (float3)(k.x * (p.y - p.x), p.x * (k.y - p.z) - p.y, p.x * p.y - k.z * p.z);
}

// Where p is a time h later, by the midpoint method.
static float3 advance(float3 p, float3 k, float h) {
    return p + h * flow(p + 0.5f * h * flow(p, k), k);
}

// Starts each strand somewhere, and lets it fall onto the attractor.
// @once
kernel void scatter(global float3 *tails,  // @size strands
                    int strands)           // @range 1 2000 @log @default 100
{
    uint seed = hash(get_global_id(0));
    float3 p = 30.0f * random_float3(&seed) - 15.0f;
    for (int i = 0; i < 500; i++) p = advance(p, (float3)(10, 28, 2.667f), 0.01f);
    tails[get_global_id(0)] = p;
}

// @global strands
kernel void trace(global float3 *tails,
                  // @size 2*strands*segments @draw lines @colors colors
                  global float4 *ends,
                  global float4 *colors,  // @size ends.count
                  int segments,           // @range 2 500 @log @default 120
                  float sigma,            // @range 4 20 @default 10
                  float rho,              // @range 10 50 @default 28  Chaos from 25.
                  float beta,             // @range 1 4 @default 2.667
                  float speed)            // @range 0 3 @default 0.6
{
    int strand = get_global_id(0);
    float3 k = (float3)(sigma, rho, beta);
    float3 p = tails[strand] = advance(tails[strand], k, 0.007f * speed);

    for (int i = 0; i < 2 * segments; i++) {  // Each line has two ends of its own.
        if (i % 2) p = advance(p, k, 0.007f);
        float3 q = (float3)(p.x + 0.2f * p.y, p.z - rho + 2.0f, 0.2f * p.x - p.y);
        float t = 0.15f + 0.85f * i / (2 * segments);
        float3 color = strand % 3 ? colormap_fire(t) : colormap_ice(t);
        ends[2 * segments * strand + i] = (float4)(q * 1.4f / rho, 1.0f);
        colors[2 * segments * strand + i] = (float4)(color, 1.0f);
    }
}
