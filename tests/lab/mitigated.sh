# shellcheck shell=sh
# kvm-amd under QEMU, with the kernel's VMSCAPE barrier on.
# shellcheck source=/dev/null
. ./steps.sh

measure mitigated --mitigation=bhb-long
rmmod msr
measure no-device --mitigation=ibpb --ibpb-route=msr
rmmod kvm_amd
measure no-kvm --mitigation=bhb-long
