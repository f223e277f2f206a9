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

    // TODO: store color in this work-item's slot.
    // TODO: wait for the rest of the group.
    // TODO: write the mean of tile, in place of color.
    write_imagef(out, pixel, color);
}
