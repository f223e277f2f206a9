// Edit anything here, and the picture follows.
// The kernel runs once for each pixel, every frame.

// Each argument after `out` is filled in by its name,
// or else gets a widget, shaped by its @annotations.
kernel void paint(
    write_only image2d_t out,
    float2 resolution,  // The canvas, in pixels.
    float time,         // Seconds since the start.
    float rings,        // @range 1 40 @default 12
    float3 tint)        // @color @default 0.2 0.7 1
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));

    // From the middle; the canvas is 1 high.
    float2 p = convert_float2(pixel) - 0.5f * resolution;
    float radius = length(p) / resolution.y;

    // Hold Alt and drag a number to change it.
    float wave = 0.5f + 0.5f * sin(3.0f * rings * radius - 2.0f * time);
    float3 color = tint * wave * (1.1f - radius);

    write_imagef(out, pixel, (float4)(color, 1.0f));
}
