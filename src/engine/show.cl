// Turns any memory into RGBA bytes. `kind` counts as plan::number::Scalar does.

static float load(global const uchar *data, int kind, ulong i)
{
    switch (kind) {
    case 0: return ((global const char *)data)[i];
    case 1: return data[i];
    case 2: return ((global const short *)data)[i];
    case 3: return ((global const ushort *)data)[i];
    case 4: return ((global const int *)data)[i];
    case 5: return ((global const uint *)data)[i];
    case 6: return ((global const long *)data)[i];
    case 7: return ((global const ulong *)data)[i];
    case 8: return vload_half(i, (global const half *)data);
    case 9: return ((global const float *)data)[i];
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
    case 10: return (float)((global const double *)data)[i];
#endif
    }
    return 0.0f;
}

// `how` is the kind, the channels from one pixel to the next, the number of pixels, and the flags.
// `channels` holds the position of each output channel in a pixel, or -1.
kernel void paint(global const uchar *data, global uchar4 *out, int4 how, int4 channels, float2 levels)
{
    int i = get_global_id(0);
    if (i >= how.z) {
        out[i] = (uchar4)(0, 0, 0, 255);
        return;
    }
    ulong at = (ulong)i * how.y;
    float r = channels.x < 0 ? levels.x : load(data, how.x, at + channels.x);
    float g = channels.y == channels.x ? r : channels.y < 0 ? levels.x : load(data, how.x, at + channels.y);
    float b = channels.z == channels.x ? r : channels.z < 0 ? levels.x : load(data, how.x, at + channels.z);
    float a = channels.w < 0 ? levels.y : load(data, how.x, at + channels.w);
    float4 v = (float4)(r, g, b, a);
    float4 c = fmin(fmax((v - levels.x) / (levels.y - levels.x), 0.0f), 1.0f);
    if (how.w & 1)
        c.xyz = select(1.055f * powr(c.xyz, 1.0f / 2.4f) - 0.055f, 12.92f * c.xyz, c.xyz <= 0.0031308f);
    if (how.w & 2)
        c = any(isnan(v)) ? (float4)(1, 0, 1, 1) : any(isinf(v)) ? (float4)(0, 1, 1, 1) : c;
    out[i] = convert_uchar4((how.w & 4 ? c.zyxw : c) * 255.0f + 0.5f);
}

// Each work-item finds the least and the greatest finite value in its share of the pixels.
kernel void extremes(global const uchar *data, global float2 *out, int4 how, int4 channels)
{
    int share = how.z / get_global_size(0) + 1, first = get_global_id(0) * share;
    float2 found = (float2)(INFINITY, -INFINITY);
    for (int i = first; i < min(first + share, how.z); i++)
        for (int c = 0; c < (channels.x == channels.y ? 1 : 3); c++) {
            int channel = c == 0 ? channels.x : c == 1 ? channels.y : channels.z;
            float v = channel < 0 ? NAN : load(data, how.x, (ulong)i * how.y + channel);
            if (isfinite(v))
                found = (float2)(fmin(found.x, v), fmax(found.y, v));
        }
    out[get_global_id(0)] = found;
}

// GL draws in the window's process, so it must never see an index beyond the vertices.
kernel void bound(global const uint *indices, global uint *out, uint vertices)
{
    out[get_global_id(0)] = min(indices[get_global_id(0)], vertices - 1);
}
