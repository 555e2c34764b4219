name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24]
        tier: [full]
        include:
          - { node: 24, tier: slow }
    container:
      image: node:${{ matrix.node }}-bookworm
      # The Slurm and full-disk tests make network and mount namespaces.
      options: --init --privileged
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run ${{ matrix.tier }}

  portable:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
        node: [20, 24]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: ${{ matrix.node }}
      - run: npm ci --ignore-scripts --no-audit --no-fund
      - run: npm run build
      - run: node dist/cli/main.js doctor --backend wasm
      - run: node dist/cli/main.js run examples/changing-arms.yaml --backend wasm --out results
      # A test with "on wasm" in its name needs neither a C compiler nor POSIX.
      - run: npm test -- --testNamePattern "on wasm" test/compiler test/runtime/wasm test/project/workloads
        shell: bash
