# Builds the demo and `loot` for people without Rust. Only the script's Linux build has been run.
name: Bundle

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95.0
      - run: bash scripts/bundle bevy_loot
      - run: bevy_loot/loot check bevy_loot/assets
      - run: bevy_loot/elite_camps --headless --kills 100
      # An artifact alone would lose the permission to run the programs.
      - run: tar -czf "bevy_loot-$RUNNER_OS.tar.gz" bevy_loot
      - uses: actions/upload-artifact@v4
        with:
          name: bevy_loot-${{ runner.os }}
          path: bevy_loot-${{ runner.os }}.tar.gz
