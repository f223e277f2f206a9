// A turning flower. The range is rounded up to whole groups.
// @local 8 4 @pad
kernel void flower(
    global uchar4 *out,
    int width, int height,
    float time,
    int petals) // @range 3 16 @default 7
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    float2 size = (float2)(width, height);
    float2 p = ((float2)(x, y) + 0.5f - 0.5f * size) / size.y;

    float r = length(p);
    float angle = atan2(p.y, p.x) + 0.3f * time;
    float edge = 0.33f + 0.11f * cos(petals * angle);
    float inside = 1.0f - smoothstep(-0.01f, 0.01f, r - edge);

    float4 night = (float4)(0.05f, 0.12f, 0.2f, 1.0f);
    float4 petal = mix((float4)(1.0f, 0.9f, 0.3f, 1.0f),
                       (float4)(0.9f, 0.2f, 0.5f, 1.0f),
                       fmin(r / edge, 1.0f));
    float4 color = 255.0f * mix(night, petal, inside);
    out[y * width + x] = convert_uchar4_sat_rte(color);
}
