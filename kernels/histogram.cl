// Counts how often each level of red, green and blue occurs in a picture. Many
// work-items may hit one bin at the same moment, so they count with atomics.
// No kernel writes `source`, so it holds the sample picture until you load your own.

#define BINS (3 * 256)

constant sampler_t nearest =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// A pixel's levels, from 0 to 255, after the adjustments.
static int3 levels(read_only image2d_t source, int2 pixel, float gain, float lift) {
    float3 color = read_imagef(source, nearest, pixel).xyz * gain + lift;
    return convert_int3(convert_uchar3_sat_rte(255.0f * color));
}

kernel void clear(global uint *bins)  // @size BINS  Red, then green, then blue.
{
    bins[get_global_id(0)] = 0;
}

// Each group counts its share in local memory, where atomics are cheap, and adds its
// counts to the global ones at the end.
// @global 2048 @local 32
kernel void count(read_only image2d_t source, global uint *bins,
                  local uint *own,  // @size BINS
                  float gain,       // @range 0.25 4 @log @default 1
                  float lift)       // @range -0.5 0.5 @default 0
{
    int lane = get_local_id(0), lanes = get_local_size(0);
    for (int i = lane; i < BINS; i += lanes) own[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    int2 size = get_image_dim(source);
    for (int i = get_global_id(0); i < size.x * size.y; i += get_global_size(0)) {
        int3 level = levels(source, (int2)(i % size.x, i / size.x), gain, lift);
        atomic_inc(&own[level.x]);
        atomic_inc(&own[256 + level.y]);
        atomic_inc(&own[512 + level.z]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = lane; i < BINS; i += lanes) atomic_add(&bins[i], own[i]);
}

kernel void paint(write_only image2d_t out, read_only image2d_t source,
                  global const uint *bins, int width, int height,
                  float gain, float lift,
                  float scale,    // @range 0.2 5 @log @default 1  The chart's height.
                  int smoothing)  // @range 0 8 @default 3  Blends nearby bins.
{
    int x = get_global_id(0), y = get_global_id(1);
    float3 color = convert_float3(levels(source, (int2)(x, y), gain, lift)) / 255.0f;

    float centre = 256.0f * x / width, reach = smoothing + 1.0f;
    float3 share = 0.0f;  // 1 where a bin holds an average number of pixels.
    for (int k = -smoothing - 1; k <= smoothing + 1; k++) {
        int bin = clamp((int)centre + k, 0, 255);
        float weight = fmax(1.0f - fabs(floor(centre) + k + 0.5f - centre) / reach, 0);
        share += weight * (float3)(bins[bin], bins[256 + bin], bins[512 + bin]);
    }
    share *= 256.0f / (reach * width * height);

    // The root keeps rare levels in sight beside common ones.
    float3 below = 0.15f * height * scale * sqrt(share) - (height - y);
    float3 fill = clamp(below, 0.0f, 1.0f), rim = fill / (1.0f + 0.15f * fabs(below));
    color *= 1.0f - 0.92f * smoothstep(0.35f, 0.7f, (float)y / height);
    color = color * (1.0f - 0.7f * fmax(fill.x, fmax(fill.y, fill.z)))
          + 0.36f * fill + 0.6f * rim * rim + 0.1f * fill.yzx;
    write_imagef(out, (int2)(x, y), (float4)(color, 1.0f));
}
