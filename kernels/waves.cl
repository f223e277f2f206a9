// A patch of sea as a mesh of triangles. One kernel joins the vertices, and another
// moves and lights them. Drag to orbit and scroll to zoom.
#include <kernelpad/color.h>
#include <kernelpad/sdf.h>

// Two triangles for each square of the grid.
// @once @global side-1 side-1
kernel void join(global uint *indices,  // @size 6*(side-1)*(side-1)
                 int side)              // @range 2 512 @log @default 192  In vertices.
{
    int x = get_global_id(0), y = get_global_id(1), corner = y * side + x;
    int square = y * (side - 1) + x;
    vstore3((uint3)(corner, corner + side, corner + 1), 2 * square, indices);
    vstore3((uint3)(corner + 1, corner + side, corner + side + 1), 2 * square + 1,
            indices);
}

// @global side side
kernel void swell(
    // @size side*side @draw triangles @indices indices @colors colors
    global float4 *vertices,
    global float4 *colors,  // @size side*side
    int side, float time,
    int waves,              // @range 1 16 @default 10
    float wavelength,       // @range 0.3 3 @default 1.5  Of the longest wave.
    float steepness,        // @range 0 0.3 @default 0.17
    float3 water)           // @color @default 0.02 0.5 0.62
{
    int x = get_global_id(0), y = get_global_id(1);
    float2 rest = 3.0f * ((float2)(x, y) / (side - 1.0f) - 0.5f), slope = 0.0f;
    float3 p = (float3)(rest.x, 0.0f, rest.y);

    // Gerstner waves: each bit of water goes round in circles, which sharpens crests.
    float k = 2.0f * M_PI_F / wavelength, steep = steepness;
    for (int i = 0; i < waves; i++, k *= 1.32f, steep *= 0.93f) {
        float2 heading = rotate2((float2)(0.6f, 0.8f), 1.2f * native_sin(2.4f * i));
        float phase = k * dot(heading, rest) - 0.8f * sqrt(k) * time + i * i;
        float c = native_cos(phase), s = native_sin(phase);
        p += steep / k * (float3)(heading.x * c, 1.5f * s, heading.y * c);
        slope += 1.5f * steep * c * heading;
    }

    float3 normal = normalize((float3)(-slope.x, 1.0f, -slope.y));
    float sun = fmax(dot(normal, (float3)(-0.6f, 0.64f, -0.48f)), 0.0f);
    float glint = pown(fmax(dot(normal, (float3)(0.1f, 0.93f, 0.35f)), 0.0f), 90);
    float3 color = ramp(0.42f + 2.8f * p.y, (float3)(0.0f, 0.06f, 0.2f), 0.55f * water,
                        water, 0.25f + water, 1.0f);
    color = color * (0.55f + 1.0f * sun) + glint * (float3)(0.4f, 0.35f, 0.25f);
    vertices[y * side + x] = (float4)(p.x, p.y + 0.35f, p.z, 1.0f);
    colors[y * side + x] = (float4)(color, 1.0f);
}
