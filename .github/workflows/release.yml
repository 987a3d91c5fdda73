name: Release

on:
  push:
    tags: ["v*"]

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, platform: linux-x86_64, binary: crowfoot }
          - { runner: macos-14, platform: macos-arm64, binary: crowfoot }
          - { runner: windows-2022, platform: windows-x86_64, binary: crowfoot.exe }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo +1.95 build --release --locked
      - name: Store and draw the sample
        run: |
          target/release/${{ matrix.binary }} import shell/sample/shop.sql
          target/release/${{ matrix.binary }} export shop --to png -o shop.png
      - name: Pack
        run: |
          mkdir crowfoot packages
          cp -r target/release/${{ matrix.binary }} README.md LICENSE-* render/fonts/*.txt docs crowfoot
          tar czf "packages/crowfoot-$GITHUB_REF_NAME-${{ matrix.platform }}.tar.gz" crowfoot
      - if: runner.os == 'Linux'
        run: shell/package/deb target/release/crowfoot packages
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: packages

  publish:
    needs: build
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: packages
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" packages/* --draft --generate-notes --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
