// Ink in a box of water, by Jos Stam's method of stable fluids. Move the mouse to stir,
// and hold the left button to pour ink. Lengths are in cells and times in frames.
// @canvas 480 270
#include <kernelpad/color.h>

// The index of a cell. One that lies beyond a wall becomes its neighbour inside.
#define AT(x, y) (min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1))
#define LERP(a, b, t) ((a) + ((b) - (a)) * (t))
// A field between the cells: f of the way from cell c to the next ones.
#define SAMPLE(field, c, f)                                         \
    LERP(LERP(field[AT(c.x, c.y)], field[AT(c.x + 1, c.y)], f.x),   \
         LERP(field[AT(c.x, c.y + 1)], field[AT(c.x + 1, c.y + 1)], f.x), f.y)

constant float3 inks[3] = {
    (float3)(0.03f, 0.35f, 1.0f), (float3)(1.0f, 0.05f, 0.25f), (float3)(1, 0.4f, 0.03f)
};

// 1. Each cell takes over what lay upstream of it. Three jets and the mouse add more.
kernel void advect(global float2 *moved, global const float2 *velocity,
                   global float4 *ink,
                   global const float4 *old_ink,  // @previous ink
                   int width, int height, int frame, float4 mouse, float2 mouse_delta,
                   float jets,  // @range 0 4 @default 2  Their speed.
                   float fade)  // @range 0 0.05 @default 0.004  Ink lost in a frame.
{
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    float2 p = (float2)(x, y), size = (float2)(width, height);
    float2 from = clamp(p - velocity[i], (float2)(0.0f), size - 1.0f);
    int2 cell = convert_int2(from);
    float2 part = from - convert_float2(cell);
    float2 v = SAMPLE(velocity, cell, part) * 0.998f;
    float3 color = SAMPLE(old_ink, cell, part).xyz * (1.0f - fade);

    float reach = 0.002f * height * height + 2.0f;  // A jet's radius, squared.
    for (int j = 0; j < 3; j++) {
        float2 d = p - size * (float2)(0.2f + 0.3f * j, j == 1 ? 0.2f : 0.8f);
        float near = 1.0f - (d.x * d.x + d.y * d.y) / reach;
        if (near <= 0.0f) continue;
        float angle = 0.9f * native_sin(0.013f * frame + 2.0f * j + 1.0f);
        float2 aim = (float2)(native_sin(angle), native_cos(angle) * (j == 1 ? 1 : -1));
        v = LERP(v, jets * aim, near);
        color = LERP(color, 2.0f * inks[j], near);
    }
    float2 d = p - mouse.xy;
    float near = 1.0f - (d.x * d.x + d.y * d.y) / (2.0f * reach);
    if (near > 0.0f) {
        v += 0.5f * near * clamp(mouse_delta, -8.0f, 8.0f);
        color = LERP(color, 2.0f * hsv(0.004f * frame, 0.9f, 1.0f), near * mouse.z);
    }
    moved[i] = v;
    ink[i] = (float4)(color, 1.0f);
}

// 2. Advection smooths small eddies away, so find how fast each cell spins...
kernel void find_spin(global float *spin, global const float2 *moved,
                      int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    spin[y * width + x] = 0.5f * (moved[AT(x + 1, y)].y - moved[AT(x - 1, y)].y
                                - moved[AT(x, y + 1)].x + moved[AT(x, y - 1)].x);
}

// ...and push the water round the cells that spin most.
kernel void swirl(global float2 *velocity, global const float2 *moved,
                  global const float *spin, int width, int height,
                  float eddies)  // @range 0 0.5 @default 0.2
{
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    float2 g = (float2)(fabs(spin[AT(x, y + 1)]) - fabs(spin[AT(x, y - 1)]),
                        fabs(spin[AT(x - 1, y)]) - fabs(spin[AT(x + 1, y)]));
    float2 v = moved[i] + eddies * spin[i] * g / sqrt(g.x * g.x + g.y * g.y + 1e-6f);
    // A velocity is the flow through a cell's right and lower sides. Walls stop it.
    velocity[i] = (float2)(x < width - 1 ? v.x : 0.0f, y < height - 1 ? v.y : 0.0f);
}

// 3. Water cannot be squeezed. Measure how much more leaves each cell than enters...
kernel void measure(global float *divergence, global const float2 *velocity, int width)
{
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    divergence[i] = velocity[i].x - (x > 0 ? velocity[i - 1].x : 0.0f)
                  + velocity[i].y - (y > 0 ? velocity[i - width].y : 0.0f);
}

// ...find the pressure that would stop that, by Jacobi iteration...
// @repeat iterations
kernel void solve(global float *pressure,
                  global const float *guess,  // @previous pressure
                  global const float *divergence, int width, int height,
                  int iterations)             // @range 1 200 @log @default 30
{
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    pressure[i] = 0.25f * (guess[AT(x - 1, y)] + guess[AT(x + 1, y)]
                         + guess[AT(x, y - 1)] + guess[AT(x, y + 1)] - divergence[i]);
}

// ...and let that pressure push.
kernel void project(global float2 *velocity, global const float *pressure,
                    int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    float2 next = (float2)(pressure[AT(x + 1, y)], pressure[AT(x, y + 1)]);
    velocity[i] -= next - pressure[i];
}

kernel void paint(write_only image2d_t out, global const float4 *ink, int width)
{
    int x = get_global_id(0), y = get_global_id(1);
    float3 color = tonemap_aces(ink[y * width + x].xyz);
    write_imagef(out, (int2)(x, y), (float4)(color + (float3)(0, 0.01f, 0.04f), 1.0f));
}
