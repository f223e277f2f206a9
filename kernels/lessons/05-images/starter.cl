// TODO: make it normalised, repeating and linear.
constant sampler_t lookup = CLK_NORMALIZED_COORDS_FALSE
                          | CLK_ADDRESS_CLAMP_TO_EDGE
                          | CLK_FILTER_NEAREST;

// Sixteen coloured pixels.
// @once
kernel void paint(
    write_only image2d_t tile) // @size 4 4 @format rgba8
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    float4 color = (float4)(x / 3.0f, y / 4.0f, 0.7f, 1.0f);
    if ((x + y) % 2 == 1)
        color.xyz *= 0.35f;
    write_imagef(tile, (int2)(x, y), color);
}

// Covers the canvas with copies of the tile.
kernel void wallpaper(
    write_only image2d_t out,
    read_only image2d_t tile,
    float2 resolution,
    float2 tiles) // @range 1 8 @default 3 2
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));

    // TODO: go from 0 to tiles across the canvas.
    float2 at = convert_float2(pixel) / 32.0f;

    write_imagef(out, pixel, read_imagef(tile, lookup, at));
}
