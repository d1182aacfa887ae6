# shellcheck shell=sh
# kvm-amd under QEMU, with the kernel's VMSCAPE barrier on.
# shellcheck source=/dev/null
. ./steps.sh

# watch_barriers NAME FIRMWARE: watches a VM for 4 s, beside a busy process on its CPU.
watch_barriers() {
    taskset 1 sh -c 'while :; do :; done' &
    busy=$!
    taskset 1 qemu-system-x86_64 -accel kvm -nodefaults -display none -bios "$2" &
    vm=$!
    until grep -qs '^[1-9][0-9]' /sys/kernel/debug/kvm/$vm-*/exits; do sleep 1; done
    kill -STOP $vm
    ./vmm watch --time=600 --save="/tmp/$1" >/dev/null 2>&1 &
    watch=$!
    sleep 3
    ./marker
    kill -CONT $vm
    sleep 4
    kill -STOP $vm
    sleep 1
    ./marker
    kill $watch
    wait $watch
    step "$1" cat "/tmp/$1"
    kill -KILL $vm $busy
    wait
}

measure mitigated --mitigation=bhb-long
count_barriers outl --mitigation=none --exit=outl --time=1
count_barriers cancelled --mitigation=none --exit=cancelled --time=1
count_barriers brief --mitigation=none --exit=cancelled
watch_barriers halting halts.rom
watch_barriers exiting counted-exits.rom
count_barriers unrolled --mitigation=none --exit=outl-unrolled --launches=4
count_barriers brief-unrolled --mitigation=none --exit=outl-unrolled
measure headline --mitigation=ibpb,bhb-long --save=/tmp/headline.json
step headline-text ./vmm report /tmp/headline.json
measure named --mitigation=bhb-long --exit=outl,cpuid
step self-test ./vmm doctor --self-test --format=json

rmmod msr
measure no-device --mitigation=ibpb --ibpb-route=msr
rmmod kvm_amd
measure no-kvm-outl --exit=outl --mitigation=bhb-long
measure no-kvm --mitigation=bhb-long,ibpb
