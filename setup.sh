#!/usr/bin/env bash
# Installs what kernelpad lacks on Debian or Ubuntu, and opens it. Arguments go to kernelpad.
# With --test, installs what the tests need too, and runs them.
set -euo pipefail
cd "$(dirname "$0")"

packages=(build-essential ocl-icd-libopencl1 libgl1 libegl1 libgl1-mesa-dri libxkbcommon-x11-0 libxcursor1 libxi6 libxrandr2)
compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null || packages+=(pocl-opencl-icd)
if [[ ${1:-} == --test ]]; then
  packages+=(pocl-opencl-icd mesa-opencl-icd oclgrind xvfb xdotool xclip weston wl-clipboard ffmpeg procps pkg-config
    libglfw3-dev ocl-icd-opencl-dev libegl-dev python3-pyopencl python3-numpy python3-opengl python3-pyglfw)
fi

missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
done
if ((${#missing[@]})); then
  echo "Installing ${missing[*]}"
  as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}"
fi

if [[ ${1:-} == --test ]]; then
  exec cargo test --locked --no-fail-fast "${@:2}"
fi
exec cargo run --release --locked -- "$@"
