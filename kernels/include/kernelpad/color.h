// Colour maps, conversions and tone mapping. Colours are red, green and blue in 0..1.
#pragma once

// A ramp through five evenly spaced colours, for t in 0..1 (clamped).
static inline float3 ramp(float t, float3 a, float3 b, float3 c, float3 d, float3 e) {
    t = 4.0f * clamp(t, 0.0f, 1.0f);
    if (t < 1.0f) return a + (b - a) * t;
    if (t < 2.0f) return b + (c - b) * (t - 1.0f);
    if (t < 3.0f) return c + (d - c) * (t - 2.0f);
    return d + (e - d) * (t - 3.0f);
}

// Black, purple, red, orange, pale yellow.
static inline float3 colormap_fire(float t) {
    return ramp(t, (float3)(0.01f, 0.01f, 0.04f), (float3)(0.30f, 0.06f, 0.42f),
                (float3)(0.78f, 0.19f, 0.34f), (float3)(0.99f, 0.58f, 0.13f),
                (float3)(1.00f, 0.98f, 0.78f));
}

// Black, navy, blue, cyan, white.
static inline float3 colormap_ice(float t) {
    return ramp(t, (float3)(0.01f, 0.01f, 0.04f), (float3)(0.07f, 0.14f, 0.40f),
                (float3)(0.08f, 0.45f, 0.72f), (float3)(0.35f, 0.82f, 0.88f),
                (float3)(0.95f, 1.00f, 1.00f));
}

// Indigo, blue, teal, green, yellow.
static inline float3 colormap_forest(float t) {
    return ramp(t, (float3)(0.14f, 0.04f, 0.28f), (float3)(0.16f, 0.30f, 0.52f),
                (float3)(0.08f, 0.57f, 0.56f), (float3)(0.42f, 0.80f, 0.38f),
                (float3)(0.99f, 0.93f, 0.30f));
}

// Blue at -1, white at 0 and red at 1, for signed data.
static inline float3 colormap_diverging(float t) {
    return ramp(0.5f + 0.5f * t, (float3)(0.08f, 0.20f, 0.55f),
                (float3)(0.40f, 0.65f, 0.88f), (float3)(0.97f, 0.97f, 0.97f),
                (float3)(0.95f, 0.55f, 0.38f), (float3)(0.62f, 0.06f, 0.14f));
}

// Three cosine waves of period 1 in t, each shifted by its phase.
static inline float3 palette(float t, float3 phase) {
    return 0.5f + 0.5f * native_cos(2.0f * M_PI_F * (t - floor(t) + phase));
}

// A colour from hue (in turns, red at 0), saturation and value.
static inline float3 hsv(float hue, float saturation, float value) {
    float3 h = hue + (float3)(0.0f, 2.0f, 1.0f) / 3.0f;
    float3 pure = clamp(fabs(6.0f * (h - floor(h)) - 3.0f) - 1.0f, 0.0f, 1.0f);
    return value * (1.0f + saturation * (pure - 1.0f));
}

// How bright a colour looks, with the Rec. 709 weights.
static inline float luminance(float3 c) {
    return 0.2126f * c.x + 0.7152f * c.y + 0.0722f * c.z;
}

// Encodes linear light as sRGB, as the annotation "linear" does for the display.
static inline float3 linear_to_srgb(float3 c) {
    float3 curve = 1.055f * pow(fmax(c, 0.0f), (float3)(1.0f / 2.4f)) - 0.055f;
    return select(curve, 12.92f * c, c <= 0.0031308f);
}

// Decodes sRGB to linear light.
static inline float3 srgb_to_linear(float3 c) {
    float3 curve = pow((fmax(c, 0.0f) + 0.055f) / 1.055f, (float3)(2.4f));
    return select(curve, c / 12.92f, c <= 0.04045f);
}

// Squeezes light of any strength into 0..1, gently (Reinhard).
static inline float3 tonemap_reinhard(float3 c) { return c / (1.0f + c); }

// The same with the contrast of film (Narkowicz's fit of the ACES curve).
static inline float3 tonemap_aces(float3 c) {
    return clamp(c * (2.51f * c + 0.03f) / (c * (2.43f * c + 0.59f) + 0.14f),
                 0.0f, 1.0f);
}
