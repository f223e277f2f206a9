// Fly a rocket round a star. The left and right arrows (or A and D) turn it, and the
// up arrow (or W) fires the engine. Lengths are in canvas heights.
// @canvas 640 360
#include <kernelpad/color.h>
#include <kernelpad/hash.h>
#include <kernelpad/sdf.h>

enum { LEFT = 37, UP = 38, RIGHT = 39 };
typedef struct { float2 position, velocity; float heading, engine; } Ship;

// One work-item runs the whole game.
kernel void fly(global Ship *ship,  // @size 1
                global const uchar *keys, float dt,
                float gravity,      // @range 0 0.1 @default 0.03
                float thrust)       // @range 0 1 @default 0.2
{
    Ship s = *ship;
    float r = length(s.position), tick = fmin(dt, 0.05f);
    if (r < 0.07f || r > 1.5f) {  // New, burnt or lost: launch another.
        s = (Ship){(float2)(0.6f, 0.0f), (float2)(-0.05f, -0.15f), -1.9f, 0.0f};
        r = 0.6f;
    }
    s.heading += 3.5f * tick * ((keys[RIGHT] | keys['D']) - (keys[LEFT] | keys['A']));
    s.engine = keys[UP] | keys['W'];
    s.velocity += tick * (rotate2((float2)(thrust * s.engine, 0.0f), s.heading)
                          - gravity * s.position / (r * r * r));
    s.position += tick * s.velocity;
    *ship = s;
}

kernel void paint(write_only image2d_t out,  // @show
                  global float *wake, global const Ship *ship,
                  float2 resolution, float time,
                  float memory)  // @range 0.9 1 @default 0.996  Of the wake.
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float2 p = (convert_float2(pixel) - 0.5f * resolution) / resolution.y;
    uint seed = hash2(pixel.x, pixel.y);
    float3 color = (float3)(0.02f, 0.02f, 0.07f);
    if (random_float(&seed) < 0.004f) color += 0.8f * random_float(&seed);
    color += (float3)(1.0f, 0.45f, 0.16f) * 0.011f / (dot(p, p) + 0.0005f);

    // q is the pixel as the pilot sees it: x is ahead, and both sides are alike.
    float2 q = rotate2(p - ship->position, -ship->heading);
    q.y = fabs(q.y);
    int i = pixel.y * get_global_size(0) + pixel.x;
    wake[i] = fmax(wake[i] * memory, 1.0f - dot(q, q) / 0.00006f);
    color += wake[i] * (float3)(0.1f, 0.65f, 1.0f);

    if (dot(q, q) < 0.02f) {
        float2 tip = (float2)(-0.07f - 0.015f * native_sin(50.0f * time), 0.0f);
        float flame = fmax(1.0f - 80.0f * sdf_segment(q, (float2)(-0.03f, 0), tip), 0);
        color += ship->engine * flame * (float3)(3.0f, 1.2f, 0.3f);
        float nose = 0.92f * q.y + 0.38f * q.x - 0.016f;
        float hull = fmax(nose, -q.x - 0.6f * q.y - 0.014f);
        float3 paint = q.y > 0.014f ? (float3)(1.5f, 0.15f, 0.15f) : (float3)(2.0f);
        color = mix(color, paint, clamp(0.5f - hull * resolution.y, 0.0f, 1.0f));
    }
    write_imagef(out, pixel, (float4)(tonemap_aces(color), 1.0f));
}
