// Complex numbers as float2: x is real and y imaginary. Add and subtract them as usual.
#pragma once

// The product a b.
static inline float2 c_mul(float2 a, float2 b) {
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// The square of z.
static inline float2 c_sqr(float2 z) { return c_mul(z, z); }

// The conjugate: z mirrored in the real axis.
static inline float2 c_conj(float2 z) { return (float2)(z.x, -z.y); }

// The square of the magnitude, which needs no root.
static inline float c_norm(float2 z) { return z.x * z.x + z.y * z.y; }

// The angle from the real axis, in -pi..pi.
static inline float c_arg(float2 z) { return atan2(z.y, z.x); }

// The quotient a / b.
static inline float2 c_div(float2 a, float2 b) {
    return c_mul(a, c_conj(b)) / c_norm(b);
}

// The number with this magnitude and angle.
static inline float2 c_polar(float magnitude, float angle) {
    return magnitude * (float2)(cos(angle), sin(angle));
}

// e to the power z.
static inline float2 c_exp(float2 z) { return c_polar(exp(z.x), z.y); }

// The principal logarithm.
static inline float2 c_log(float2 z) { return (float2)(log(length(z)), c_arg(z)); }

// The principal value of z to a real power.
static inline float2 c_pow(float2 z, float power) {
    return c_polar(pow(length(z), power), power * c_arg(z));
}

// The sine of z.
static inline float2 c_sin(float2 z) {
    return (float2)(sin(z.x) * cosh(z.y), cos(z.x) * sinh(z.y));
}
