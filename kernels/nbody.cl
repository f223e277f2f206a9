// Galaxies collide. Every body pulls on every other, so each work-group copies a tile
// of bodies into fast local memory and shares it. Drag to orbit and scroll to zoom.
#include <kernelpad/color.h>
#include <kernelpad/hash.h>
#include <kernelpad/sdf.h>

// The first bodies are the galaxies' heavy cores, and the others circle them.
// @once
kernel void scatter(
    // @size bodies @draw points @colors colors @point_size 2  w is the mass.
    global float4 *position,
    global float4 *velocity,  // @size bodies
    int bodies,               // @range 64 32768 @log @default 3072
    int galaxies)             // @range 1 4 @default 2
{
    int i = get_global_id(0), galaxy = i % max(galaxies, 1);
    uint seed = hash(i);
    float3 u = random_float3(&seed), p = 0.0f, v = 0.0f;
    float core = 0.85f / galaxies, mass = core;
    if (i >= galaxies) {
        float radius = 0.08f + 0.72f * u.x;
        float angle = M_PI_F * (i / max(galaxies, 1) % 2 + 0.6f * u.y) - 5.0f * radius;
        float speed = radius * sqrt(core / pow(radius * radius + 0.0064f, 1.5f));
        p.xz = rotate2((float2)(radius, 0.0f), angle);
        v.xz = rotate2((float2)(0.0f, speed), angle);
        p.y = 0.03f * (u.z - 0.5f);
        p.yz = rotate2(p.yz, 0.5f * galaxy);  // Each disc has its own tilt.
        v.yz = rotate2(v.yz, 0.5f * galaxy);
        mass = 0.05f / bodies;
    }
    if (galaxies > 1) {
        float place = 2.0f * M_PI_F * galaxy / galaxies - 0.5f;
        p.xz += rotate2((float2)(1.05f, 0.0f), place);
        v.xz += rotate2((float2)(0.0f, 0.25f), place);
    }
    position[i] = (float4)(p, mass);
    velocity[i] = (float4)(v, 0.0f);
}

// @global bodies @local 32 @pad
kernel void pull(global float4 *velocity, global const float4 *position,
                 local float4 *tile, int bodies,
                 // @range 0.01 0.3 @default 0.08  Tames the pull at short range.
                 float softening,
                 float tick)  // @range 0 0.02 @default 0.01  Time for each frame.
{
    int i = get_global_id(0), lane = get_local_id(0), lanes = get_local_size(0);
    float3 p = position[min(i, bodies - 1)].xyz, acceleration = 0.0f;
    for (int first = 0; first < bodies; first += lanes) {
        tile[lane] = first + lane < bodies ? position[first + lane] : (float4)(0.0f);
        barrier(CLK_LOCAL_MEM_FENCE);  // Wait until the tile is full.
        for (int j = 0; j < lanes; j++) {
            float3 d = tile[j].xyz - p;
            float square = d.x * d.x + d.y * d.y + d.z * d.z + softening * softening;
            acceleration += d * (tile[j].w / (square * sqrt(square)));
        }
        barrier(CLK_LOCAL_MEM_FENCE);  // Wait until all have read it.
    }
    if (i < bodies) velocity[i] += (float4)(tick * acceleration, 0.0f);
}

// Bodies move in a kernel of their own, so that none moves while others read it.
kernel void drift(global float4 *position, global const float4 *velocity,
                  global float4 *colors,  // @size bodies
                  int galaxies, float tick)
{
    int i = get_global_id(0);
    position[i] += tick * velocity[i];
    float heat = 0.2f + 0.48f * length(velocity[i]);
    bool warm = i % max(galaxies, 1) % 2;
    colors[i] = (float4)(warm ? colormap_fire(heat) : colormap_ice(heat), 1.0f);
}
