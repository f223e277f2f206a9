// Signed distances to shapes centred on the origin: negative inside, positive outside.
#pragma once

// A circle.
static inline float sdf_circle(float2 p, float radius) { return length(p) - radius; }

// A rectangle that reaches half_size from its centre.
static inline float sdf_rectangle(float2 p, float2 half_size) {
    float2 q = fabs(p) - half_size;
    return length(fmax(q, 0.0f)) + fmin(fmax(q.x, q.y), 0.0f);
}

// The line from a to b. Subtract a radius to give it a width.
static inline float sdf_segment(float2 p, float2 a, float2 b) {
    float t = dot(p - a, b - a) / fmax(dot(b - a, b - a), FLT_MIN);
    return length(p - a - (b - a) * clamp(t, 0.0f, 1.0f));
}

// A sphere.
static inline float sdf_sphere(float3 p, float radius) { return length(p) - radius; }

// A box that reaches half_size from its centre. Subtract a radius to round it.
static inline float sdf_box(float3 p, float3 half_size) {
    float3 q = fabs(p) - half_size;
    return length(fmax(q, 0.0f)) + fmin(fmax(q.x, fmax(q.y, q.z)), 0.0f);
}

// A ring around the y axis, made of a tube with the radius `tube`.
static inline float sdf_torus(float3 p, float radius, float tube) {
    return length((float2)(length(p.xz) - radius, p.y)) - tube;
}

// A rod with round ends, from a to b.
static inline float sdf_capsule(float3 p, float3 a, float3 b, float radius) {
    float t = dot(p - a, b - a) / fmax(dot(b - a, b - a), FLT_MIN);
    return length(p - a - (b - a) * clamp(t, 0.0f, 1.0f)) - radius;
}

// The union of two shapes, melted together where their distances differ by under k.
static inline float smooth_min(float a, float b, float k) {
    float overlap = fmax(k - fabs(a - b), 0.0f);
    return fmin(a, b) - 0.25f * overlap * overlap / fmax(k, FLT_MIN);
}

// The intersection of two shapes, with a rounded edge. Negate b to carve it out of a.
static inline float smooth_max(float a, float b, float k) {
    return -smooth_min(-a, -b, k);
}

// Turns p about the origin, from the x axis towards the y axis, by radians.
static inline float2 rotate2(float2 p, float angle) {
    float c = native_cos(angle), s = native_sin(angle);
    return (float2)(c * p.x - s * p.y, s * p.x + c * p.y);
}
