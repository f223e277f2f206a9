// One generation. The edges wrap round.
// TODO: make before hold what cells held a frame ago.
kernel void life(
    global uchar *cells,
    // @fill random 0 1
    global const uchar *before,
    int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int i = y * width + x;
    int alive = before[i];

    // Count the 3 by 3 block, less the cell itself.
    int n = -alive;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            int column = (x + dx + width) % width;
            int row = (y + dy + height) % height;
            n += before[row * width + column];
        }

    cells[i] = alive; // TODO: the rule.
}

// Live cells shine, and dead ones fade through blue.
kernel void draw(
    write_only image2d_t out, // @show
    global const uchar *cells,
    global float *glow,
    int width)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int i = y * width + x;

    float g = cells[i] ? 1.0f : 0.8f * glow[i];
    glow[i] = g;
    float3 color = (float3)(g * g * g, g * g, 0.1f + 0.7f * g);
    write_imagef(out, (int2)(x, y), (float4)(color, 1.0f));
}
