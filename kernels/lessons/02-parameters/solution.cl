// Rings that travel outwards from the centre.
kernel void ripples(
    write_only image2d_t out,
    float2 resolution,
    float time,
    float rings, // @range 1 12 @default 5
    float speed, // @range -2 2 @default 0.5
    float3 tint) // @color @default 1 0.6 0.2
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));

    // The distance from the centre, in picture heights.
    float2 p = convert_float2(pixel) - 0.5f * resolution;
    float r = length(p) / resolution.y;

    float phase = rings * r - speed * time;
    float wave = 0.5f + 0.5f * cospi(2.0f * phase);

    float3 color = tint * wave;
    write_imagef(out, pixel, (float4)(color, 1.0f));
}
