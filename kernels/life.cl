// Conway's Game of Life, on a world whose edges wrap round. Hold the left mouse
// button to sow cells.
// @canvas 240 135
#include <kernelpad/color.h>
#include <kernelpad/hash.h>

// @once
kernel void sow(global uchar *cells,  // 1 is alive and 0 is dead.
                float density,        // @range 0 1 @default 0.3
                uint seed)            // @range 0 100 @default 1
{
    int i = get_global_id(0);
    cells[i] = unit_float(hash2(i, seed)) < density;
}

// For each rule, bit n says whether n neighbours give birth, or let a cell survive.
constant int births[4] = {0x008, 0x048, 0x1C8, 0x008};
constant int survivals[4] = {0x00C, 0x00C, 0x1D8, 0x03E};

// Every cell must see the old generation, so two buffers take turns.
// @repeat generations
kernel void live(global uchar *cells,
                 global const uchar *before,  // @previous cells
                 int width, int height, uint frame, float4 mouse,
                 uint rule,        // @choice conway highlife day_and_night maze
                 int generations)  // @range 0 16 @default 1  In each frame.
{
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    int neighbours = -before[i];
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int column = (x + dx + width) % width, row = (y + dy + height) % height;
            neighbours += before[row * width + column];
        }
    cells[i] = (before[i] ? survivals[rule % 4] : births[rule % 4]) >> neighbours & 1;

    if (mouse.z > 0.0f && distance((float2)(x, y), mouse.xy) < 4.0f)
        cells[i] = hash2(i, frame) & 1;
}

kernel void paint(write_only image2d_t out,  // @show
                  global const uchar *cells,
                  global float *warmth,      // How much each cell has lived of late.
                  int width,
                  float afterglow)           // @range 0 0.99 @default 0.95
{
    int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    float warm = warmth[i] = mix((float)cells[i], warmth[i], afterglow);
    float3 young = (float3)(1.0f, 0.9f, 0.55f), old = (float3)(0.15f, 0.7f, 0.9f);
    float3 color = cells[i] ? mix(young, old, warm * warm)
                            : colormap_fire(0.7f * sqrt(warm));
    write_imagef(out, (int2)(x, y), (float4)(color, 1.0f));
}
