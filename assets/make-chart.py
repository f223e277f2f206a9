#!/usr/bin/env python3
"""Writes kernels/data/chart.raw: a test chart as a 12-bit RGGB sensor would see it.

The file holds 480x270 little-endian 16-bit values. Black is 256 and white 4095,
and gains of 2 for red and 1.6 for blue balance it. Needs NumPy.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT, SAMPLES = 480, 270, 4


def hue(turns: NDArray[np.floating]) -> NDArray[np.floating]:
    """Pure colours, with red at 0."""
    ramps: NDArray[np.floating] = abs((turns[..., None] + [0, 2 / 3, 1 / 3]) % 1 * 6 - 3) - 1
    return ramps.clip(0, 1)


y, x = (np.mgrid[: HEIGHT * SAMPLES, : WIDTH * SAMPLES] + 0.5) / SAMPLES
scene = np.zeros((*x.shape, 3)) + [0.09, 0.1, 0.14]

# A colour wheel around a star, whose spokes grow too fine for the sensor.
radius, angle = np.hypot(x - 138, y - 135), np.arctan2(y - 135, x - 138)
wheel = 0.12 + 0.83 * hue(np.floor(angle / np.pi * 12) / 24)
star = np.where(np.sin(36 * angle) > 0, 0.92, 0.08)[..., None]
scene = np.where(((radius > 88) & (radius < 120))[..., None], wheel, scene)
scene = np.where((radius < 83)[..., None], star, scene)

# Three rows of colours and one of greys.
column, row = (x - 280) // 31, (y - 15) // 31
tints = [0.1 + 0.45 * hue(column / 6), 0.1 + 0.85 * hue(column / 6 + 1 / 12)]
tints += [0.6 + 0.35 * hue(column / 6), (0.2 + 0.15 * column)[..., None]]
patch = (column >= 0) & (column < 6) & ((x - 280) % 31 < 27) & ((y - 15) % 31 < 27)
for index, tint in enumerate(tints):
    scene = np.where((patch & (row == index))[..., None], tint, scene)

# Rings that grow ever closer.
rings = 0.5 + 0.42 * np.cos(((x - 371) ** 2 + (y - 199) ** 2) / 95)
panel = (abs(x - 371) < 91) & (abs(y - 199) < 56)
scene = np.where(panel[..., None], rings[..., None], scene)

light = (scene**2.2).reshape(HEIGHT, SAMPLES, WIDTH, SAMPLES, 3).mean((1, 3))
rows, columns = np.mgrid[:HEIGHT, :WIDTH]
mosaic = (light / [2, 1, 1.6])[rows, columns, rows % 2 + columns % 2]
raw = np.round(256 + mosaic * (4095 - 256)).astype("<u2")
raw.tofile(Path(__file__).parent.parent / "kernels/data/chart.raw")
