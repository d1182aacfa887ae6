# shellcheck shell=sh
# kvm-amd under QEMU with spectre_v2=off, which leaves the VMSCAPE barrier in sysfs.
# shellcheck source=/dev/null
. ./steps.sh

count_barriers outl --mitigation=none --exit=outl --time=1
