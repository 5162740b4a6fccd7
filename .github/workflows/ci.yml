# Runs every check, then builds the demo for the web and plays it in Chromium.
# It passes actionlint, but has not been run on GitHub.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 150
    # `.ci/run` installs Debian's packages. Ubuntu has Chromium only as a snap.
    container:
      image: rust:1.95-trixie
      options: --init --shm-size=1g
    env:
      CARGO_INCREMENTAL: 0
      # Debug info would fill the runner's disk.
      CARGO_PROFILE_DEV_DEBUG: 0
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: rustup component add clippy rustfmt
      - run: bash .ci/run
      - run: bash scripts/bundle --web target/page
      - run: node --test crates/cli/web/tests/web_demo.js
        env:
          PAGE: target/page
          LOOT: target/debug/loot
          ELITE_CAMPS: target/debug/examples/elite_camps
      - uses: actions/upload-artifact@v4
        with:
          name: web-demo
          path: target/page
