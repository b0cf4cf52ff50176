# Finds out early that a new package breaks the build, or one of our changes to Stan and PoCL.
name: Upstream

on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  relock:
    name: ${{ matrix.target }}, ${{ matrix.versions }} CmdStan and PoCL
    strategy:
      fail-fast: false
      matrix:
        versions: [pinned, newest]
        target: [pocl-cpu, wsl-cuda]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - if: matrix.versions == 'newest'
        run: sh .ci/unpin
      - name: Lock again
        shell: bash
        run: ./stanforge lock | tee -a "$GITHUB_STEP_SUMMARY"
      - name: Build and verify
        env:
          TARGET: ${{ matrix.target }}
          BACKEND: prefix
          DEPTH: ${{ matrix.target == 'pocl-cpu' && 'full' || 'no-gpu' }}
        run: sh .ci/verify-target
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: locks-${{ matrix.target }}-${{ matrix.versions }}
          path: |
            images/
            junit.xml
