constant sampler_t lookup = CLK_NORMALIZED_COORDS_TRUE
                          | CLK_ADDRESS_REPEAT
                          | CLK_FILTER_LINEAR;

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

    // From 0 to tiles across the canvas.
    float2 centre = convert_float2(pixel) + 0.5f;
    float2 at = tiles * centre / resolution;

    write_imagef(out, pixel, read_imagef(tile, lookup, at));
}
