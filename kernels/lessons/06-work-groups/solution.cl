#define ACROSS 8
#define DOWN 4
#define COUNT (ACROSS * DOWN)

// No kernel writes photo, so it holds a sample picture.
__attribute__((reqd_work_group_size(ACROSS, DOWN, 1)))
kernel void mosaic(write_only image2d_t out,
                   read_only image2d_t photo)
{
    // One array for each group, one slot for each work-item.
    local float4 tile[COUNT];
    int slot = get_local_id(1) * ACROSS + get_local_id(0);

    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float4 color = read_imagef(photo, pixel);

    tile[slot] = color;
    barrier(CLK_LOCAL_MEM_FENCE);

    float4 sum = (float4)(0.0f);
    for (int i = 0; i < COUNT; i++)
        sum += tile[i];
    write_imagef(out, pixel, sum / (float)COUNT);
}
