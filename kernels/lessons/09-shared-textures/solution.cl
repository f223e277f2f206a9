// From a GL shader: uv.y is 0 at the bottom and 1 at the top.
float3 sunset(float2 uv, float aspect)
{
    float2 p = (float2)((uv.x - 0.5f) * aspect, uv.y - 0.45f);
    float sun = 1.0f - smoothstep(0.19f, 0.2f, length(p));
    float3 sky = mix((float3)(1.0f, 0.5f, 0.2f),
                     (float3)(0.2f, 0.1f, 0.45f), uv.y);
    sky = mix(sky, (float3)(1.0f, 0.9f, 0.55f), sun);

    float ridge = 0.3f + 0.05f * sin(5.0f * p.x + 1.0f);
    float above = smoothstep(0.0f, 0.01f, uv.y - ridge);
    return mix((float3)(0.12f, 0.05f, 0.2f), sky, above);
}

// out has the format of a GL_RGBA8 texture.
kernel void evening(
    write_only image2d_t out, // @format rgba8
    float2 resolution)
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float2 uv = (convert_float2(pixel) + 0.5f) / resolution;
    uv.y = 1.0f - uv.y; // Row 0 is the top.

    float aspect = resolution.x / resolution.y;
    float4 color = (float4)(sunset(uv, aspect), 1.0f);

    write_imagef(out, pixel, color);
}
