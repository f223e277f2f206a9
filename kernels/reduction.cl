// Adds up every pixel in parallel, to find the centre of mass of some drifting hills.
// The cross marks it, and the ring shows how far the mass is spread around it.
#include <kernelpad/color.h>

// Both are powers of two, and small enough to be a work-group on any device.
#define GROUPS 32
#define LANES 32

// A pixel's place, measured from the middle in canvas heights.
static float2 place(int x, int y, int width, int height) {
    return (float2)(x + 0.5f - 0.5f * width, y + 0.5f - 0.5f * height) / height;
}

// The sum of one value from each work-item of a group. In each round, the lower half
// adds the upper half to itself, so 32 values take only five rounds.
static float4 group_sum(float4 value, local float4 *scratch) {
    int lane = get_local_id(0);
    scratch[lane] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
        if (lane < stride) scratch[lane] += scratch[lane + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    return scratch[0];
}

kernel void heap(global float *mass, int width, int height, float time,
                 int hills,     // @range 1 12 @default 5
                 float radius)  // @range 0.03 0.3 @default 0.13
{
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0.0f;
    for (int i = 0; i < hills; i++) {
        float t = time * (0.25f + 0.06f * i);
        float2 centre = (float2)(0.5f * native_sin(t + 1.3f * i),
                                 0.25f * native_cos(1.3f * t + 2.4f * i));
        float2 d = (place(x, y, width, height) - centre) / radius;
        float q = 1.0f + 0.3f * (d.x * d.x + d.y * d.y);
        sum += (1.0f - 0.15f * (i % 4)) / (q * q);
    }
    mass[y * width + x] = sum;
}

// Groups cannot wait for each other, so each writes a sum of its own...
// @global GROUPS*LANES @local LANES
kernel void sum_groups(global float4 *partial,  // @size GROUPS
                       global const float *mass, local float4 *scratch,
                       int width, int height)
{
    float4 sum = 0.0f;
    for (int i = get_global_id(0); i < width * height; i += get_global_size(0)) {
        float2 p = place(i % width, i / width, width, height);
        sum += mass[i] * (float4)(1.0f, p, p.x * p.x + p.y * p.y);
    }
    sum = group_sum(sum, scratch);
    if (get_local_id(0) == 0) partial[get_group_id(0)] = sum;
}

// ...and one last group adds those up.
// @global GROUPS @local GROUPS
kernel void sum_all(global float4 *total,  // @size 1  The sums of m, mx, my and mr^2.
                    global const float4 *partial, local float4 *scratch)
{
    float4 sum = group_sum(partial[get_global_id(0)], scratch);
    if (get_local_id(0) == 0) *total = sum;
}

kernel void paint(write_only image2d_t out, global const float *mass,
                  global const float4 *total, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    float m = mass[y * width + x], level = 14.0f * sqrt(m);
    float3 color = colormap_forest(0.9f * m) * (1.0f - 0.25f * (level - floor(level)));

    float4 mean = *total / total->x;
    float spread = sqrt(fmax(mean.w - dot(mean.yz, mean.yz), 0.0f));
    float2 d = fabs(place(x, y, width, height) - mean.yz);
    float mark = fmin(fabs(length(d) - spread),
                      fmax(fmin(d.x, d.y), fmax(d.x, d.y) - 0.04f));
    color += (1.0f - color) * clamp((0.003f - mark) * height + 0.5f, 0.0f, 1.0f);
    write_imagef(out, (int2)(x, y), (float4)(color, 1.0f));
}
