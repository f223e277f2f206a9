// A camera's sensor sees one colour at each pixel, in the Bayer pattern  R G
// and the other two must be guessed from the neighbours.                 G B
// Drag to move, and scroll to zoom in on the false colours at sharp edges.
// @canvas 960 540

#define BLACK 256.0f   // What the sensor reads in the dark...
#define WHITE 4095.0f  // ...and at most, with its 12 bits.

// The light at a pixel, white-balanced. Mirroring at the borders keeps the pattern.
static float light(global const ushort *raw, int2 size, float2 balance, int x, int y) {
    x = clamp(x < size.x ? (int)abs(x) : 2 * size.x - 2 - x, 0, size.x - 1);
    y = clamp(y < size.y ? (int)abs(y) : 2 * size.y - 2 - y, 0, size.y - 1);
    float gain = x % 2 != y % 2 ? 1.0f : y % 2 ? balance.y : balance.x;
    return gain * (raw[y * size.x + x] - BLACK) / (WHITE - BLACK);
}
#define AT(dx, dy) light(raw, size, balance, x + (dx), y + (dy))

// @once
kernel void debayer(
    global const ushort *raw,  // @load data/chart.raw raw u16 480 270
    global float4 *rgb,        // @size raw.width raw.height
    int2 size,                 // @is raw.width raw.height
    int method,                // @choice mosaic bilinear malvar @default 2
    float2 balance)            // @range 0.5 3 @default 2 1.6  Gains of red and blue.
{
    int x = get_global_id(0), y = get_global_id(1);
    float own = AT(0, 0);

    // Bilinear guesses: the means of the neighbours that saw each colour.
    float across = 0.5f * (AT(-1, 0) + AT(1, 0)), down = 0.5f * (AT(0, -1) + AT(0, 1));
    float sides = 0.5f * (across + down);
    float corners = 0.25f * (AT(-1, -1) + AT(1, -1) + AT(-1, 1) + AT(1, 1));

    if (method == 0) across = down = sides = corners = 0.0f;
    if (method == 2) {  // Malvar, He and Cutler add the detail of the known colour.
        float dx = 2.0f * own - AT(-2, 0) - AT(2, 0);
        float dy = 2.0f * own - AT(0, -2) - AT(0, 2);
        across += (4.0f * (own - corners) + dx - 0.5f * dy) / 8.0f;
        down += (4.0f * (own - corners) + dy - 0.5f * dx) / 8.0f;
        sides += (dx + dy) / 8.0f;
        corners += 1.5f * (dx + dy) / 8.0f;
    }

    // The rows with blue are like those with red, with the two colours swapped.
    float3 c = x % 2 == y % 2 ? (float3)(own, sides, corners)
                              : (float3)(across, own, down);
    rgb[y * size.x + x] = (float4)(y % 2 ? c.zyx : c, 1.0f);
}

kernel void view(write_only image2d_t out,  // @linear
                 global const float4 *rgb, int2 size, float2 resolution,
                 float exposure,  // @range 0.25 4 @log @default 1
                 float2 pan,      // @pan @default 240 135
                 float zoom)      // @zoom @default 270
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float2 p = convert_float2(pixel) + 0.5f - 0.5f * resolution;
    p = pan + p * zoom / resolution.y;
    bool inside = p.x >= 0.0f && p.y >= 0.0f && p.x < size.x && p.y < size.y;
    float3 color = inside ? rgb[(int)p.y * size.x + (int)p.x].xyz : (float3)(0.0f);
    write_imagef(out, pixel, (float4)(exposure * color, 1.0f));
}
