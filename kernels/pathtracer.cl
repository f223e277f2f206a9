// A path tracer. Each frame follows one more random ray of light for each pixel, and
// the average slowly clears. Any change of code or parameter starts it afresh.
// @restart @canvas 640 360
#include <kernelpad/color.h>
#include <kernelpad/hash.h>

enum { MATTE, METAL, GLASS, LAMP };
// No float3 in here: NVIDIA's compiler misplaces it in a constant struct's initialiser.
typedef struct {
    float4 shape;  // The centre, and the radius.
    float4 color;  // Its w is the kind.
} Ball;

#define BALLS 9
constant Ball scene[BALLS] = {
    {(float4)(0.0f, -100.0f, 0.0f, 100.0f), (float4)(0.4f, 0.4f, 0.42f, MATTE)},
    {(float4)(0.0f, 0.7f, 0.0f, 0.7f), (float4)(0.95f, 1.0f, 1.0f, GLASS)},
    {(float4)(1.65f, 0.78f, -0.8f, 0.8f), (float4)(1.0f, 0.72f, 0.3f, METAL)},
    {(float4)(-1.55f, 0.63f, -0.6f, 0.65f), (float4)(0.8f, 0.06f, 0.08f, MATTE)},
    {(float4)(-0.95f, 0.27f, 1.0f, 0.28f), (float4)(0.9f, 0.9f, 0.95f, METAL)},
    {(float4)(0.95f, 0.24f, 1.1f, 0.25f), (float4)(0.03f, 0.45f, 0.6f, MATTE)},
    {(float4)(-2.1f, 0.19f, 0.7f, 0.22f), (float4)(7.0f, 3.0f, 0.8f, LAMP)},
    {(float4)(2.0f, 0.2f, 0.6f, 0.22f), (float4)(0.8f, 3.5f, 6.0f, LAMP)},
    {(float4)(-5.0f, 8.0f, 3.0f, 4.5f), (float4)(2.8f, 2.5f, 2.1f, LAMP)},
};

// The first ball on a ray, or -1. Sets t to its distance.
static int first_hit(float3 from, float3 ray, float *t) {
    int hit = -1;
    *t = INFINITY;
    for (int i = 0; i < BALLS; i++) {
        float3 to = scene[i].shape.xyz - from;
        float b = dot(to, ray);
        float square = b * b - dot(to, to) + scene[i].shape.w * scene[i].shape.w;
        if (square < 0.0f) continue;
        float root = sqrt(square), d = b - root > 0.002f ? b - root : b + root;
        if (d > 0.002f && d < *t) { *t = d; hit = i; }
    }
    return hit;
}

kernel void trace(global float4 *sum,        // The light so far; w counts the rays.
                  write_only image2d_t out,  // @show @linear
                  float2 resolution, uint frame,
                  int bounces,      // @range 1 16 @default 7
                  float aperture,   // @range 0 0.3 @default 0.06  The lens's radius.
                  float focus,      // @range 2 9 @default 4.8  The sharp distance.
                  float roughness,  // @range 0 1 @default 0.08  Of the metal.
                  float ior,        // @range 1 2.5 @default 1.5  Of the glass.
                  float3 sky)       // @color @default 0.05 0.08 0.18
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    uint seed = hash3(pixel.x, pixel.y, frame);
    float2 uv = convert_float2(pixel) + random_float2(&seed) - 0.5f * resolution;
    uv /= resolution.y;
    float3 lens = (float3)(aperture * random_in_disc(&seed), 0.0f);
    float3 from = (float3)(0.1f, 1.4f, 5.2f) + lens;
    float3 ray = normalize((float3)(uv.x, -uv.y - 0.27f, -1.6f) * focus / 1.6f - lens);

    float3 light = 0.0f, filter = 1.0f;  // filter: what the bounces so far let through.
    for (int bounce = 0; bounce < bounces; bounce++) {
        float t;
        int hit = first_hit(from, ray, &t);
        if (hit < 0) {  // The sky, with a sunset along the horizon.
            float low = 1.0f / (1.0f + 150.0f * (ray.y + 0.15f) * (ray.y + 0.15f));
            light = filter * (sky + low * (float3)(1.6f, 0.5f, 0.15f));
            break;
        }
        Ball ball = scene[hit];
        filter *= ball.color.xyz;
        int kind = (int)ball.color.w;
        if (kind == LAMP) { light = filter; break; }

        from += t * ray;
        float3 normal = normalize(from - ball.shape.xyz);
        bool inside = dot(ray, normal) > 0.0f;
        if (inside) normal = -normal;
        float c = -dot(ray, normal);
        float3 mirrored = ray + 2.0f * c * normal;
        if (kind == GLASS) {  // Snell's law bends, and Schlick's rule reflects.
            float eta = inside ? ior : 1.0f / ior, k = 1.0f - eta * eta * (1 - c * c);
            float r = (ior - 1.0f) / (ior + 1.0f), m = 1.0f - c;
            float chance = r * r + (1.0f - r * r) * m * m * m * m * m;
            bool reflects = k < 0.0f || random_float(&seed) < chance;
            ray = reflects ? mirrored : eta * ray + (eta * c - sqrt(k)) * normal;
        } else {
            float3 any = random_direction(&seed);
            ray = kind == METAL ? mirrored + roughness * any : normal + any;
        }
        ray = normalize(ray);
        if (hit == 0 && ((int)floor(from.x) + (int)floor(from.z)) & 1) filter *= 0.45f;
    }

    int i = pixel.y * get_global_size(0) + pixel.x;
    sum[i] += (float4)(light, 1.0f);
    write_imagef(out, pixel, (float4)(tonemap_aces(sum[i].xyz / sum[i].w), 1.0f));
}
