# Tests Stan models through OpenCL, on a runner with no GPU. A model fails if it does not compile,
# if its data does not fit, or if its gradient on the device differs from the CPU's.
name: Stan models

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  models:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Install stanforge
        env:
          # Set this repository variable to what pip should install: a git address or a wheel.
          STANFORGE_SOURCE: ${{ vars.STANFORGE_SOURCE }}
        run: pipx install "${STANFORGE_SOURCE:?Set the repository variable STANFORGE_SOURCE}"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/stanforge/packages
          key: stanforge-toolchain-67035e884346
      - name: Build
        run: stanforge build --target pocl-cpu --backend prefix
      - name: Test the models
        env:
          # With no MODEL, each NAME.stan is tested that has NAME.json or NAME.data.json beside it.
          MODEL: ""
          DATA: ""
        shell: bash
        run: |
          tested=0 status=0
          test_model() {
            tested=$((tested + 1))
            stanforge bench --target pocl-cpu --budget 60 --model "$1" ${2:+--data "$2"} </dev/null || status=1
          }
          if [ -n "$MODEL" ]; then
            test_model "$MODEL" "$DATA"
          else
            while IFS= read -r -d '' model; do
              for data in "${model%.stan}.json" "${model%.stan}.data.json"; do
                if [ -f "$data" ]; then test_model "$model" "$data"; fi
              done
            done < <(find . -name '*.stan' -print0)
          fi
          if [ "$tested" = 0 ]; then
            echo "No NAME.stan has NAME.json or NAME.data.json beside it." >&2
            exit 1
          fi
          exit "$status"
