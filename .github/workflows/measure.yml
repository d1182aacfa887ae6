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
      - uses: actions/checkout@v5
      - name: Build
        run: scripts/packages install build && make -j"$(nproc)"
      - name: Let this user open /dev/kvm
        # udev would undo a single chown when the first VM starts.
        run: |
          echo 'KERNEL=="kvm", MODE="0666"' | sudo tee /etc/udev/rules.d/99-kvm.rules
          sudo udevadm control --reload-rules
          sudo udevadm trigger --settle --sysname-match=kvm
      - name: Run the self-test
        # Status 77 means that this runner has no KVM, and the costs are those on a system call.
        run: |
          mkdir records
          ./vmm doctor --self-test --save=records/doctor.json || [ $? -eq 77 ]
      - name: Measure
        if: ${{ !cancelled() }}
        run: |
          ./vmm --label="$GITHUB_SHA" --save=records/measure.json || [ $? -eq 77 ]
          ./vmm verify --save=records/verify.json
          ./vmm report records/measure.json --format=markdown >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: records-${{ matrix.draw }}
          path: records
