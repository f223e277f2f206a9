name: build

on: [push, pull_request]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile default && rustup default stable
      # The tests mount a small disk in a user namespace.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run

  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The older image, so that the binary runs with an older glibc.
          - { os: ubuntu-22.04, name: linux-x86_64, file: kernelpad }
          - { os: windows-latest, name: windows-x86_64, file: kernelpad.exe }
          - { os: macos-latest, name: macos-arm64, file: kernelpad }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      # Kernels and templates are embedded byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: cargo test --lib --locked
      - run: cargo build --release --locked
      # An artifact would lose the binary's executable bit, and an archive keeps it.
      - run: tar -czf kernelpad-${{ matrix.name }}.tar.gz LICENSE -C target/release ${{ matrix.file }}
      - uses: actions/upload-artifact@v4
        with:
          name: kernelpad-${{ matrix.name }}
          path: kernelpad-${{ matrix.name }}.tar.gz
          if-no-files-found: error

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [test, binary]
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
          gh release upload "$GITHUB_REF_NAME" kernelpad-*.tar.gz --clobber
