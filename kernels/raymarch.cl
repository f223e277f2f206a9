// Ray marching. A scene is a function that gives the distance to the nearest surface,
// so a ray can always step that far. Move the mouse to walk around.
#include <kernelpad/color.h>
#include <kernelpad/sdf.h>

// Three balls that melt into an upright ring. Try other shapes from sdf.h.
static inline float scene(float3 p, const float3 *balls, float melt) {
    float d = sdf_torus(p.xzy, 0.72f, 0.14f);
    for (int i = 0; i < 3; i++)
        d = smooth_min(d, sdf_sphere(p - balls[i], 0.3f - 0.04f * i), melt);
    return d;
}
#define SCENE(p) scene(p, balls, melt)

static float3 sky(float3 ray, float3 sun) {
    float up = fmax(ray.y, 0.0f), glare = fmax(dot(ray, sun) - 0.9f, 0.0f);
    float3 haze = (float3)(1.1f, 0.45f, 0.2f), blue = (float3)(0.02f, 0.07f, 0.25f);
    return blue + (haze - blue) / (1.0f + 150.0f * up * up) + 900.0f * glare * glare;
}

kernel void raymarch(write_only image2d_t out,  // @linear
                     float2 resolution, float time, float2 mouse,
                     float melt,      // @range 0 1 @default 0.35
                     float softness,  // @range 0.01 0.3 @default 0.12  Of shadows.
                     float gloss,     // @range 0 1 @default 0.1
                     float3 paint)    // @color @default 0.01 0.22 0.35
{
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    float2 uv = (convert_float2(pixel) - 0.5f * resolution) / resolution.y;
    float3 eye = (float3)(0.0f, 0.6f, 3.6f), sun = (float3)(-0.6f, 0.64f, 0.48f);
    float3 ray = normalize((float3)(uv.x, -uv.y - 0.25f, -1.25f));
    float turn = 0.5f * native_cos(0.3f * time) - 6.0f * mouse.x / resolution.x;
    eye.xz = rotate2(eye.xz, turn);
    ray.xz = rotate2(ray.xz, turn);
    float3 balls[3];
    for (int i = 0; i < 3; i++) {
        float3 phase = (0.5f + 0.2f * i) * time + 2.1f * i + (float3)(1.2f, 0, 2.4f);
        balls[i] = (float3)(1.25f, 0.6f, 0.5f) * native_sin(phase);
    }

    // The floor is the plane y = -1, which needs no marching.
    float to_floor = ray.y < -0.001f ? (-1.0f - eye.y) / ray.y : 2000.0f;
    float t = 1.8f, d = 1.0f, far = fmin(to_floor, 5.5f);
    for (int i = 0; i < 64 && d > 0.002f && t < far; i++) t += d = SCENE(eye + t * ray);
    bool hit = t < far;
    if (!hit) t = to_floor;

    float3 p = eye + t * ray, normal = (float3)(0.0f, 1.0f, 0.0f), base = paint;
    if (hit) {  // The normal is the direction in which the distance grows fastest.
        float2 e = (float2)(0.002f, 0.0f);
        float3 near = (float3)(SCENE(p + e.xyy), SCENE(p + e.yxy), SCENE(p + e.yyx));
        normal = normalize(near - SCENE(p));
    } else {
        float2 tile = native_sin(3.0f * p.xz);
        base = 0.13f + 0.09f * clamp(tile.x * tile.y * 400.0f / (t * t), -1.0f, 1.0f);
    }

    // March towards the sun too. A near miss makes a soft shadow.
    float lit = 1.0f;
    for (float s = 0.05f; s < 4.0f && t < 9.0f && lit > 0.0f; s += fmax(d, 0.05f)) {
        d = SCENE(p + 0.02f * normal + s * sun);
        lit = clamp(d / (softness * s), 0.0f, lit);
    }
    float3 color = base * ((float3)(0.1f, 0.16f, 0.28f) * (1.2f + 0.6f * normal.y)
                   + (float3)(1.2f, 1.0f, 0.75f) * lit * fmax(dot(normal, sun), 0.0f));
    float rim = 1.0f + dot(ray, normal), fog = t * t / (t * t + 900.0f);
    float3 mirrored = sky(ray - 2.0f * dot(ray, normal) * normal, sun * lit);
    color += hit ? (gloss + 0.6f * rim * rim * rim) * mirrored
                 : (sky(ray, sun) - color) * fog;
    write_imagef(out, pixel, (float4)(tonemap_aces(0.8f * color), 1.0f));
}
