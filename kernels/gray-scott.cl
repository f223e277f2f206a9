// The Gray-Scott reaction: chemical v eats chemical u, and both spread. Tiny changes
// of feed and kill give spots, stripes or waves. Hold the left mouse button to add v.
// @canvas 480 270
#include <kernelpad/color.h>
#include <kernelpad/noise.h>

// @once
kernel void sow(global float2 *state,  // x is u, and y is v.
                int width, float2 resolution)
{
    int x = get_global_id(0), y = get_global_id(1);
    float2 p = (float2)(x, y) - 0.5f * resolution;
    bool drop = length(p) < 5.0f || value_noise2(p / 7.0f) > 0.93f;
    state[y * width + x] = drop ? (float2)(0.5f, 0.25f) : (float2)(1.0f, 0.0f);
}

// One Euler step of length 1, on a world whose edges wrap round.
// @repeat steps
kernel void react(global float2 *state,
                  global const float2 *before,  // @previous state
                  int width, int height, float4 mouse,
                  float feed,  // @range 0.01 0.08 @default 0.037  Adds u.
                  float kill,  // @range 0.04 0.07 @default 0.06  Removes v.
                  // @range 0.02 0.22 @default 0.2 0.1  How fast u and v spread.
                  float2 diffusion,
                  int steps)   // @range 0 64 @default 16  In each frame.
{
    int x = get_global_id(0), y = get_global_id(1), row = y * width;
    int left = x > 0 ? x - 1 : width - 1, right = x < width - 1 ? x + 1 : 0;
    int up = y > 0 ? y - 1 : height - 1, down = y < height - 1 ? y + 1 : 0;
    float2 c = before[row + x];
    float2 laplacian = before[row + left] + before[row + right]
                     + before[up * width + x] + before[down * width + x] - 4.0f * c;

    float eaten = c.x * c.y * c.y;
    c += diffusion * laplacian
       + (float2)(feed * (1.0f - c.x) - eaten, eaten - (feed + kill) * c.y);

    if (mouse.z > 0.0f && distance((float2)(x, y), mouse.xy) < 6.0f)
        c = (float2)(0.5f, 0.25f);
    state[row + x] = c;
}

// Shows v as a height, lit from the top left.
kernel void paint(write_only image2d_t out, global const float2 *state, int width,
                  float3 tint,   // @color @default 1 0.42 0.3
                  float relief)  // @range 0 10 @default 3
{
    int x = get_global_id(0), y = get_global_id(1);
    float v = state[y * width + x].y;
    float slope = v - state[max(y - 1, 0) * width + max(x - 1, 0)].y;
    float3 deep = (float3)(0.01f, 0.07f, 0.14f), shallow = (float3)(0.02f, 0.22f, 0.3f);
    float3 color = ramp(2.3f * v, deep, shallow, 0.7f * tint, tint, 0.5f + 0.6f * tint);
    color += relief * slope * (color + 4.0f * v * v);
    write_imagef(out, (int2)(x, y), (float4)(color, 1.0f));
}
