// Integer hashes and random numbers. They are exact, so every device agrees on them.
#pragma once

// Scrambles the bits of x, one to one (the PCG output permutation).
static inline uint hash(uint x) {
    x = x * 747796405u + 2891336453u;
    x = ((x >> ((x >> 28) + 4u)) ^ x) * 277803737u;
    return (x >> 22) ^ x;
}

// A hash of two integers, such as a pixel's coordinates.
static inline uint hash2(uint x, uint y) { return hash(x + hash(y)); }

// A hash of three integers, such as a pixel's coordinates and the frame.
static inline uint hash3(uint x, uint y, uint z) { return hash(x + hash2(y, z)); }

// The top 24 bits of a hash, as a float in [0, 1).
static inline float unit_float(uint bits) {
    return (float)(bits >> 8) * (1.0f / 16777216.0f);
}

// Advances the state and gives a uniform float in [0, 1). Seed it with a hash.
static inline float random_float(uint *state) {
    *state += 0x9E3779B9u;
    return unit_float(hash(*state));
}

// A uniform point in the unit square.
static inline float2 random_float2(uint *state) {
    float x = random_float(state);
    return (float2)(x, random_float(state));
}

// A uniform point in the unit cube.
static inline float3 random_float3(uint *state) {
    float2 xy = random_float2(state);
    return (float3)(xy, random_float(state));
}

// A uniform point in the disc of radius 1.
static inline float2 random_in_disc(uint *state) {
    float2 u = random_float2(state);
    float angle = 2.0f * M_PI_F * u.y;
    return sqrt(u.x) * (float2)(cos(angle), sin(angle));
}

// A uniform point on the sphere of radius 1.
static inline float3 random_direction(uint *state) {
    float2 u = random_float2(state);
    float z = 2.0f * u.x - 1.0f, angle = 2.0f * M_PI_F * u.y;
    return (float3)(sqrt(1.0f - z * z) * (float2)(cos(angle), sin(angle)), z);
}
