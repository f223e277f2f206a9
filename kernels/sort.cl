// Bitonic sort: a fixed series of passes, in each of which all pairs are compared at
// once. Each row of the picture is the list after one more pass, sorted at the bottom.
#include <kernelpad/color.h>
#include <kernelpad/hash.h>

// Random numbers in 0..1, which creep upwards and wrap round.
kernel void scatter(global float *numbers,  // @size pow(2,bits)
                    // @size pow(2,bits) bits*(bits+1)/2+1  One row for each pass.
                    global float *history,
                    float time,
                    int bits,     // @range 1 14 @default 7  Sorts 2^bits numbers.
                    uint seed,    // @range 0 100 @default 1
                    float creep)  // @range 0 0.2 @default 0.02
{
    int i = get_global_id(0);
    float value = unit_float(hash2(i, seed)) + creep * time;
    numbers[i] = history[i] = value - floor(value);
}

// Stage s merges runs into sorted runs of 2^s, which rise and fall by turns. It takes
// s passes, and each compares numbers half as far apart as the last.
// @global numbers.count/2 @repeat bits*(bits+1)/2
kernel void compare(global float *numbers, global float *history,
                    int bits, int pass_index)
{
    int stage = 1, pass = pass_index;
    while (pass >= stage) pass -= stage++;
    int gap = 1 << (stage - 1 - pass);

    // Each work-item owns one pair, so that no two touch the same number.
    int pair = get_global_id(0);
    int i = pair / gap * 2 * gap + pair % gap, j = i + gap;
    bool rising = (i & (1 << stage)) == 0;
    float low = fmin(numbers[i], numbers[j]), high = fmax(numbers[i], numbers[j]);

    global float *row = history + ((pass_index + 1) << bits);
    row[i] = numbers[i] = rising ? low : high;
    row[j] = numbers[j] = rising ? high : low;
}

kernel void paint(write_only image2d_t out, global const float *history,
                  int width, int height, int bits)
{
    int x = get_global_id(0), y = get_global_id(1), rows = bits * (bits + 1) / 2 + 1;
    int column = (x << bits) / width, row = y * rows / height;
    float down = (float)(y * rows % height) / height;  // From 0 to 1 within the row.
    float3 color = colormap_fire(0.08f + 0.92f * history[(row << bits) + column]);
    color *= 1.05f - 0.35f * down * down;
    write_imagef(out, (int2)(x, y), (float4)(color, 1.0f));
}
