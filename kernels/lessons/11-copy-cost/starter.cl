// Paints a picture, at two bytes a pixel.
kernel void pack(global ushort *wire, int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int i = y * width + x;

    // Soft bands, with every channel between 0 and 1.
    float2 p = (float2)(x, y) / (float)height;
    float t = 2.0f * p.x + sin(4.0f * p.y + p.x);
    float3 shift = (float3)(0.0f, 0.9f, 1.9f);
    float3 color = 0.55f + 0.4f * cos(t + shift);

    uint r = (uint)round(31.0f * color.x);
    // TODO: add green and blue.
    wire[i] = r << 11;
}

// What GL does with GL_UNSIGNED_SHORT_5_6_5.
kernel void unpack(write_only image2d_t out,
                   global const ushort *wire, int width)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    uint bits = wire[y * width + x];

    float r = (bits >> 11) / 31.0f;
    float g = ((bits >> 5) & 63) / 63.0f;
    float b = (bits & 31) / 31.0f;
    write_imagef(out, (int2)(x, y), (float4)(r, g, b, 1.0f));
}
