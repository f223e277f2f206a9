// The smallest use of a vertex buffer: three work-items each move one corner of a
// triangle. The buffer keeps its contents, so the triangle shrinks frame by frame.

kernel void shrink(
    // @size 3 @fill 0 0.8 -0.8 -0.8 0.8 -0.8 @draw triangles @colors colors
    global float2 *corners,
    // @size 3 @fill 1 0.2 0.35 1 0.1 0.85 0.9 1 1 0.85 0.15 1
    global const float4 *colors,
    float factor)  // @range 0.9 1 @default 0.99  The size that is left after a frame.
{
    int i = get_global_id(0);
    float2 p = corners[i] * factor;

    // All corners are equally far above or below the centre, so all start over at once.
    if (fabs(p.y) < 0.02f) p *= 0.8f / fabs(p.y);
    corners[i] = p;
}
