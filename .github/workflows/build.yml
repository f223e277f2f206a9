name: build

on: [push, pull_request]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.100.1

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # The tests name Debian 12's drivers. They mount a small disk in a user namespace, which Docker's defaults forbid.
    container:
      image: rust:1.100.1-bookworm
      options: --init --privileged
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: rustup component add clippy rustfmt
      - run: bash .ci/run

  # The runners have no GPU, so conda-forge's CPU drivers serve.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: windows-latest, driver: intel-opencl-rt khronos-opencl-icd-loader }
          - { os: macos-latest, driver: pocl-cpu khronos-opencl-icd-loader }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      # Kernels and templates are embedded byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: opencl
          create-args: ${{ matrix.driver }}
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      # A login shell has the driver's environment.
      - shell: bash -el {0}
        run: |
          if [[ $RUNNER_OS == macOS ]]; then
            export OPENCL_DYLIB_PATH=$CONDA_PREFIX/lib/libOpenCL.dylib
          fi
          cargo test --locked --no-fail-fast --lib --test it

  archive:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The older image, so that the binary runs with an older glibc.
          - { os: ubuntu-22.04, name: linux-x86_64, targets: x86_64-unknown-linux-gnu }
          # With the C runtime linked in, it needs no Visual C++ redistributable.
          - { os: windows-latest, name: windows-x86_64, targets: x86_64-pc-windows-msvc, flags: -C target-feature=+crt-static }
          - { os: macos-latest, name: macos, targets: aarch64-apple-darwin x86_64-apple-darwin }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      NAME: kernelpad-${{ matrix.name }}
      TARGETS: ${{ matrix.targets }}
      RUSTFLAGS: ${{ matrix.flags }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: |
          for target in $TARGETS; do
            rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$target"
            cargo build --release --locked --target "$target"
          done
      # An artifact would lose the binary's executable bit, and an archive keeps it.
      - run: |
          mkdir "$NAME" archives
          cp -R LICENSE README.md CHANGELOG.md docs "$NAME"
          case $RUNNER_OS in
            macOS) lipo -create target/*-apple-darwin/release/kernelpad -output "$NAME/kernelpad" ;;
            Windows) cp "target/$TARGETS/release/kernelpad.exe" "$NAME" ;;
            *) cp "target/$TARGETS/release/kernelpad" "$NAME" ;;
          esac
          "$NAME/kernelpad" presets
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "archives/$NAME.zip" "$NAME"
          else
            tar -czf "archives/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.NAME }}
          path: archives/*
          if-no-files-found: error

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [linux, other-systems, archive]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes
          gh release upload "$GITHUB_REF_NAME" kernelpad-* --clobber
