name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: macos-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: macos-15
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust and what the tests run
        run: |
          rustup toolchain install 1.95 --profile minimal --component clippy
          rustup default 1.95
          brew install tmux coreutils findutils gnu-sed
      - name: Lint
        # What only Linux's tiers use is unused here.
        run: cargo clippy --workspace --all-targets --locked -- -D warnings -A unused
      - name: Try the sandbox with the system's own tools
        run: cargo test --workspace --locked --lib seatbelt
      - name: Test
        if: ${{ !cancelled() }}
        # The tests' own scripts are written for GNU's tools.
        run: |
          for tools in coreutils findutils gnu-sed; do
            PATH=$(brew --prefix "$tools")/libexec/gnubin:$PATH
          done
          cargo test --workspace --locked --no-fail-fast
