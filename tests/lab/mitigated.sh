# shellcheck shell=sh
# kvm-amd under QEMU, with the kernel's VMSCAPE barrier on.
# shellcheck source=/dev/null
. ./steps.sh

measure mitigated --mitigation=bhb-long
count_barriers outl --mitigation=none --exit=outl --time=1
count_barriers cancelled --mitigation=none --exit=cancelled --time=1
count_barriers brief --mitigation=none --exit=cancelled
measure headline --mitigation=ibpb,bhb-long --save=/tmp/headline.json
step headline-text ./vmm report /tmp/headline.json
measure named --mitigation=bhb-long --exit=outl,cpuid
step self-test ./vmm doctor --self-test --format=json

rmmod msr
measure no-device --mitigation=ibpb --ibpb-route=msr
rmmod kvm_amd
measure no-kvm-outl --exit=outl --mitigation=bhb-long
measure no-kvm --mitigation=bhb-long,ibpb
