// A Gaussian blur in two passes. Blurring across and then down takes 2n reads for each
// pixel, where a square of weights would take n * n.
// No kernel writes `source`, so it holds the sample picture until you load your own.

constant sampler_t edge =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

// The weighted mean of the pixels along a line, out to three sigmas on each side.
static float4 gauss(read_only image2d_t image, int2 pixel, int2 axis, float sigma) {
    float4 sum = read_imagef(image, edge, pixel);
    float total = 1.0f;
    for (int i = 1, radius = ceil(3.0f * sigma); i <= radius; i++) {
        float weight = native_exp(-0.5f * i * i / (sigma * sigma));
        sum += weight * (read_imagef(image, edge, pixel - i * axis)
                       + read_imagef(image, edge, pixel + i * axis));
        total += 2.0f * weight;
    }
    return sum / total;
}

// The picture stands still, so these run only when something changes.
// @once
kernel void blur_across(read_only image2d_t source, write_only image2d_t across,
                        float sigma)  // @range 0.3 30 @log @default 4  In pixels.
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(across, pixel, gauss(source, pixel, (int2)(1, 0), sigma));
}

// @once
kernel void blur_down(read_only image2d_t across, write_only image2d_t blurred,
                      float sigma)
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(blurred, pixel, gauss(across, pixel, (int2)(0, 1), sigma));
}

kernel void compare(read_only image2d_t source, read_only image2d_t blurred,
                    write_only image2d_t out, int width,
                    // @range -3 1 @default 1  Below 0 it sharpens: an unsharp mask.
                    float amount,
                    // @range 0 1 @default 0.3  The original shows left of here.
                    float split)
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float4 color = read_imagef(source, edge, pixel);
    int line = (int)(split * width) - 1;
    if (pixel.x > line) color += amount * (read_imagef(blurred, edge, pixel) - color);
    write_imagef(out, pixel, pixel.x == line ? (float4)(1.0f) : color);
}
