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

    // Three floats, with no gap before the next three.
    float3 color = vload3(stripe, palette);

    uint3 c = convert_uint3_sat_rte(255.0f * color);
    out[y * width + x] = (c.x << 16) | (c.y << 8) | c.z;
}
