// Slime mould, after Jeff Jones's model. Each agent leaves a trail and turns towards
// the trails of others, and a network grows. Hold the left mouse button to lure them.
// @canvas 480 270
#include <kernelpad/color.h>
#include <kernelpad/hash.h>

// The index of the cell under p, on a world whose edges wrap round.
static int cell_at(float2 p, int width, int height) {
    int2 size = (int2)(width, height), c = convert_int2(floor(p)) % size;
    return (c.y < 0 ? c.y + height : c.y) * width + (c.x < 0 ? c.x + width : c.x);
}

static float2 along(float angle) {
    return (float2)(native_cos(angle), native_sin(angle));
}

// @once
kernel void scatter(global float4 *agents,  // @size count  x, y and the heading.
                    float2 resolution,
                    int count)              // @range 100 1000000 @log @default 40000
{
    uint seed = hash(get_global_id(0));
    float2 p = resolution * random_float2(&seed);
    agents[get_global_id(0)] = (float4)(p, 2.0f * M_PI_F * random_float(&seed), 0.0f);
}

kernel void clear(global uint *visits) { visits[get_global_id(0)] = 0; }

// @global count
kernel void move(global float4 *agents, global uint *visits, global const float *trail,
                 int width, int height, uint frame, float4 mouse,
                 float reach,   // @range 1 40 @default 7  How far ahead it smells.
                 float spread,  // @range 0.1 1.5 @default 0.55  Between its feelers.
                 float turn,    // @range 0 1.5 @default 0.35  In radians.
                 float speed,   // @range 0.2 4 @default 1.4
                 float crowd)   // @range 1 100 @log @default 6  The trail it likes.
{
    int i = get_global_id(0);
    float2 p = agents[i].xy, size = (float2)(width, height);
    float heading = agents[i].z, smell[3];
    for (int k = 0; k < 3; k++) {
        float2 feeler = p + reach * along(heading + (k - 1) * spread);
        smell[k] = -fabs(trail[cell_at(feeler, width, height)] - crowd);
    }
    if (smell[1] < smell[0] || smell[1] < smell[2])
        heading += smell[0] > smell[2] ? -turn : turn;
    heading += 0.3f * (unit_float(hash2(i, frame)) - 0.5f);
    if (mouse.z > 0.0f && distance(p, mouse.xy) < 0.15f * height)
        heading = atan2(mouse.y - p.y, mouse.x - p.x);

    p += speed * along(heading);
    p -= size * floor(p / size);
    agents[i] = (float4)(p, heading, 0.0f);
    // Agents may meet in a cell. Integer atomics give the same count in any order.
    atomic_inc(&visits[cell_at(p, width, height)]);
}

// The trail spreads to the eight neighbours, gains the visits, and fades.
kernel void diffuse(global float *trail,
                    global const float *before,  // @previous trail
                    global const uint *visits, int width, int height,
                    float decay)                 // @range 0.01 0.5 @default 0.12
{
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    int columns[3] = {x > 0 ? x - 1 : width - 1, x, x < width - 1 ? x + 1 : 0};
    int rows[3] = {y > 0 ? y - 1 : height - 1, y, y < height - 1 ? y + 1 : 0};
    float sum = 0.0f;
    for (int k = 0; k < 9; k++) sum += before[rows[k / 3] * width + columns[k % 3]];
    trail[i] = (1.0f - decay) * (sum / 9.0f + visits[i]);
}

kernel void paint(write_only image2d_t out, global const float *trail,
                  int width, int height, int count, float decay)
{
    int x = get_global_id(0), y = get_global_id(1);
    float t = trail[y * width + x] * decay * width * height / count;  // About 1.
    float3 color = colormap_fire(1.5f * t / (t + 2.6f));
    write_imagef(out, (int2)(x, y), (float4)(color, 1.0f));
}
