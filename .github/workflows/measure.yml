# Builds exitbench on hosted runners, which have VMX or SVM, and keeps what it measures there.
name: measure

on:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  measure:
    strategy:
      fail-fast: false
      matrix:
        # A runner's CPU cannot be chosen, so several are drawn.
        draw: [1, 2, 3, 4]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - name: Build
        run: scripts/packages install build && make -j"$(nproc)"
      - name: Let this user open /dev/kvm
        run: if [ -e /dev/kvm ]; then sudo chown "$USER" /dev/kvm; fi
      - name: Run the self-test
        run: mkdir records && ./vmm doctor --self-test --save=records/doctor.json
      - name: Measure
        if: ${{ !cancelled() }}
        # Status 77 means that this runner has no KVM, and the costs are those on a system call.
        run: |
          ./vmm --label="$GITHUB_SHA" --save=records/measure.json || [ $? -eq 77 ]
          ./vmm verify --save=records/verify.json
          ./vmm report records/measure.json --format=markdown >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: records-${{ matrix.draw }}
          path: records
