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
      - uses: actions/cache/restore@v5
        with:
          path: history
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: history-
      # A cache can expire. Commit the files history/accepted* to levels/, and none is lost.
      - name: Restore the levels
        run: mkdir -p history && if [ -d levels ]; then cp --update=none levels/accepted* history; fi
      - name: Check
        run: >-
          ./vmm check history --exit=syscall --mitigation=bhb-long --fail-above=10% --label="$GITHUB_SHA"
          ${{ inputs.accept && '--accept' || '' }} --format=markdown >>"$GITHUB_STEP_SUMMARY"
      # Also after a rise, so that the history has the red nights too.
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() }}
        with:
          path: history
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
