// Smooth noise with features about one unit wide. The digit counts the dimensions.
#pragma once

#include <kernelpad/hash.h>

// Eases 0..1 with zero first and second derivatives at both ends.
static inline float noise_fade(float t) {
    return t * t * t * (t * (t * 6.0f - 15.0f) + 10.0f);
}

// The lattice cell that holds x. This is floor(x), but faster on CPU drivers.
static inline int noise_cell(float x) { return (int)x - (x < (float)(int)x); }

// Blends a from t = 0 into b at t = 1. This is mix, but faster on CPU drivers.
static inline float noise_mix(float a, float b, float t) { return a + (b - a) * t; }

// Blends the random heights at the lattice points i and i + 1 of one row.
static inline float noise_row(uint i, uint row, float t) {
    return noise_mix(unit_float(hash(row + i)), unit_float(hash(row + i + 1u)), t);
}

// The height at offset (x, y) of a plane with a random slope.
static inline float noise_slope(uint bits, float x, float y) {
    return (unit_float(bits) * 2.0f - 1.0f) * x
         + (unit_float(bits << 16) * 2.0f - 1.0f) * y;
}

// Value noise along a line, in 0..1.
static inline float value_noise1(float x) {
    int i = noise_cell(x);
    return noise_row(i, 0u, noise_fade(x - i));
}

// Value noise in the plane, in 0..1.
static inline float value_noise2(float2 p) {
    int i = noise_cell(p.x), j = noise_cell(p.y);
    float u = noise_fade(p.x - i), v = noise_fade(p.y - j);
    return noise_mix(noise_row(i, hash(j), u), noise_row(i, hash(j + 1u), u), v);
}

// Value noise in space, in 0..1.
static inline float value_noise3(float3 p) {
    int i = noise_cell(p.x), j = noise_cell(p.y), k = noise_cell(p.z);
    float u = noise_fade(p.x - i), v = noise_fade(p.y - j), w = noise_fade(p.z - k);
    uint a = hash(k) + j, b = hash(k + 1u) + j;
    return noise_mix(
        noise_mix(noise_row(i, hash(a), u), noise_row(i, hash(a + 1u), u), v),
        noise_mix(noise_row(i, hash(b), u), noise_row(i, hash(b + 1u), u), v), w);
}

// Gradient noise in the plane, in -1..1. It is less blocky than value noise.
static inline float gradient_noise2(float2 p) {
    int i = noise_cell(p.x), j = noise_cell(p.y);
    float x = p.x - i, y = p.y - j, u = noise_fade(x);
    uint a = hash(j) + i, b = hash(j + 1u) + i;
    float top = noise_mix(noise_slope(hash(a), x, y),
                          noise_slope(hash(a + 1u), x - 1.0f, y), u);
    float bottom = noise_mix(noise_slope(hash(b), x, y - 1.0f),
                             noise_slope(hash(b + 1u), x - 1.0f, y - 1.0f), u);
    return noise_mix(top, bottom, noise_fade(y));
}

// Layers of value noise along a line, each twice as fine and half as strong, in 0..1.
static inline float fbm1(float x, int octaves) {
    float sum = 0.0f, total = 0.0f, weight = 1.0f;
    for (int i = 0; i < octaves; i++, weight *= 0.5f) {
        sum += weight * value_noise1(x);
        total += weight;
        x = 2.0f * x + 17.3f;
    }
    return octaves > 0 ? sum / total : 0.5f;
}

// The same in the plane. Each layer is turned, to hide the lattice.
static inline float fbm2(float2 p, int octaves) {
    float sum = 0.0f, total = 0.0f, weight = 1.0f;
    for (int i = 0; i < octaves; i++, weight *= 0.5f) {
        sum += weight * value_noise2(p);
        total += weight;
        p = (float2)(1.6f * p.x - 1.2f * p.y, 1.2f * p.x + 1.6f * p.y) + 17.3f;
    }
    return octaves > 0 ? sum / total : 0.5f;
}

// The same in space.
static inline float fbm3(float3 p, int octaves) {
    float sum = 0.0f, total = 0.0f, weight = 1.0f;
    for (int i = 0; i < octaves; i++, weight *= 0.5f) {
        sum += weight * value_noise3(p);
        total += weight;
        p = (float3)(1.6f * p.y - 1.2f * p.z, 1.2f * p.y + 1.6f * p.z, 2.0f * p.x);
        p += 17.3f;
    }
    return octaves > 0 ? sum / total : 0.5f;
}
