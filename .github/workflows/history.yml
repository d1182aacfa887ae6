# A sample of a nightly gate that keeps its history. To use it, add a schedule to the triggers.
name: history

on:
  workflow_dispatch:
    inputs:
      accept:
        description: Make this run the level to judge by
        type: boolean

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - name: Build
        run: scripts/packages install build && make -j"$(nproc)"
      - name: Name this runner's CPU, since each model has its own level
        run: echo "CPU=$(grep -m1 'model name' /proc/cpuinfo | sha256sum | cut -c1-12)" >>"$GITHUB_ENV"
      - uses: actions/cache/restore@v5
        with:
          path: history
          key: history-${{ env.CPU }}-${{ github.run_id }}
          restore-keys: history-${{ env.CPU }}-
      - name: Check
        run: >-
          ./vmm check history --exit=syscall --mitigation=bhb-long --label="$GITHUB_SHA"
          ${{ inputs.accept && '--accept' || '' }} --format=markdown >>"$GITHUB_STEP_SUMMARY"
      # Also after a rise, so that the history has the red nights too.
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() }}
        with:
          path: history
          key: history-${{ env.CPU }}-${{ github.run_id }}
