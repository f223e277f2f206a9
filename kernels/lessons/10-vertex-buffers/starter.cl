#define SIDE 64

// One work-item for each point of a square grid.
kernel void pond(
    // @size SIDE SIDE
    // @draw points @colors colors @point_size 2
    global float4 *points,
    global float4 *colors, // @size SIDE SIDE
    float time,
    float amplitude) // @range 0 0.4 @default 0.12
{
    int column = get_global_id(0);
    int row = get_global_id(1);

    float x = 2.0f * column / (SIDE - 1) - 1.0f;
    float z = 0.0f; // TODO: from -1 to 1 over the rows.
    float y = 0.0f; // TODO: the wave.

    int i = row * SIDE + column;
    points[i] = (float4)(x, y, z, 1.0f);

    // Troughs are blue, and crests almost white.
    float crest = smoothstep(-0.15f, 0.15f, y);
    colors[i] = mix((float4)(0.1f, 0.25f, 0.9f, 1.0f),
                    (float4)(0.7f, 1.0f, 1.0f, 1.0f), crest);
}
