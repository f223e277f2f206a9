#define GREEN 2
kernel void k(global uchar4 *out,
              int level)  // @range 0 2 @default 0
{
    out[get_global_id(0)] = (uchar4)(100 * level, GREEN, 51, 0);
}
