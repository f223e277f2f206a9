// Five wavy stripes, from a palette of 15 floats.
kernel void stripes(
    global uint *out, // @layout bgrx
    // @size 15
    // @fill .1 .2 .4 .1 .6 .6 .9 .8 .4 1 .6 .3 .9 .3 .2
    constant float *palette,
    int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);

    float sway = 0.3f * sinpi(3.0f * x / width);
    float level = 5.0f * y / height + sway;
    int stripe = clamp((int)level, 0, 4);

    // TODO: this reads only the red of the colour.
    float3 color = (float3)(palette[3 * stripe]);

    uint3 c = convert_uint3_sat_rte(255.0f * color);
    // TODO: this packs 0x00BBGGRR.
    out[y * width + x] = (c.z << 16) | (c.y << 8) | c.x;
}
