// Runs once for each pixel.
kernel void gradient(write_only image2d_t out,
                     int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);

    // 0 at the left or top edge, almost 1 at the other.
    float u = (float)x / width;
    float v = (float)y / height;

    float4 color = (float4)(u, v, 1.0f - u, 1.0f);
    write_imagef(out, (int2)(x, y), color);
}
