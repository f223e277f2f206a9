// A moon with a halo, in a dark blue sky.
kernel void moon(
    write_only image2d_t out,
    float2 resolution,
    float radius) // @range 0.05 0.5 @default 0.22
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float2 p = convert_float2(pixel) - 0.5f * resolution;
    float r = length(p) / resolution.y;

    // How far this pixel lies outside the moon.
    float gap = fmax(r - radius, 0.0f);
    float disc = 1.0f - smoothstep(0.0f, 0.01f, gap);
    float halo = 0.45f * exp(-9.0f * gap);

    float3 sky = (float3)(0.05f, 0.1f, 0.3f);
    float3 light = (float3)(1.0f, 0.95f, 0.8f);
    float3 color = mix(sky, light, fmax(disc, halo));
    write_imagef(out, pixel, (float4)(color, 1.0f));
}
