#!/usr/bin/env bash
# Renders assets/thumbnails/NAME.jpg for the named presets, or for all of them.
# Needs ImageMagick. KERNELPAD names the program to run.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
kernelpad=${KERNELPAD:-kernelpad}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The moment to show. A preset that is not listed shows its first frame at 640x360.
#   name      frames  time  size
moments='
    fluid        520     0  480x270
    gray-scott   110     0  320x180
    life         150     0  160x90
    mitosis      220     0  320x180
    nbody        340     0  640x360
    pathtracer   150     0  480x270
    physarum     300     0  480x270
    reduction      1     1  640x360
    rocket       330     0  480x270
    triangle      10     0  640x360
'

names=("$@")
if ((${#names[@]} == 0)); then
    for preset in "$root"/presets/*.toml; do
        names+=("$(basename "$preset" .toml)")
    done
fi

mkdir -p "$root/assets/thumbnails"
for name in "${names[@]}"; do
    row=$(awk -v name="$name" '$1 == name { print $2, $3, $4 }' <<<"$moments")
    read -r frames time size <<<"${row:-1 0 640x360}"
    echo "$name"
    "$kernelpad" render "$root/presets/$name.toml" -I "$root/kernels/include" \
        --frames "$frames" --time "$time" --size "$size" -o "$scratch/frame.png"
    convert "$scratch/frame.png" -scale '320x180!' -strip -sampling-factor 4:4:4 \
        -quality 85 "$root/assets/thumbnails/$name.jpg"
done
