// The height at (x, y), or at the nearest pixel that exists.
float height_at(global const float *heights, int x, int y,
                int width, int height)
{
    // TODO: two mistakes hide here.
    return heights[y * height + x];
}

// Rolling hills, from 0 to 1 high.
kernel void hills(global float *heights, int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    float2 p = (float2)(x, y) * 9.0f / (float)height;
    float h = sin(p.x + sin(p.y)) * cos(p.y - 0.4f * p.x);
    heights[y * width + x] = 0.5f + 0.5f * h;
}

// Lights the slopes that face the top left.
kernel void shade(write_only image2d_t out,
                  global const float *heights,
                  int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    float here = height_at(heights, x, y, width, height);
    float a = height_at(heights, x - 1, y - 1, width, height);
    float b = height_at(heights, x + 1, y + 1, width, height);

    float light = 0.8f + 0.025f * height * (b - a);
    float3 valley = (float3)(0.1f, 0.45f, 0.4f);
    float3 peak = (float3)(1.0f, 0.85f, 0.55f);
    float3 color = light * mix(valley, peak, here);
    write_imagef(out, (int2)(x, y), (float4)(color, 1.0f));
}
