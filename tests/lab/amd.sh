# shellcheck shell=sh
# kvm-amd under QEMU, with the kernel's VMSCAPE barrier off.
# shellcheck source=/dev/null
. ./steps.sh

measure exits --exit=all,wbinvd --mitigation=ibpb,bhb-long
measure guest --exit=all,wbinvd --site=guest --mitigation=rsb-one,ibpb
measure prctl --mitigation=ibpb --ibpb-route=prctl
measure counters --exit=outl,cpuid --mitigation=lfence --counters=kvm:kvm_userspace_exit,cycles
measure auto --mitigation=auto
./vmm wrap --mitigation=bhb-long --save=/tmp/wrap.json -- ./mini-vmm 1000 >/dev/null 2>&1
step wrap cat /tmp/wrap.json
./vmm wrap --mitigation=ibpb --save=/tmp/wrap.json -- ./mini-vmm 1000 >/dev/null 2>&1
step wrap-ibpb cat /tmp/wrap.json
step untainted cat /proc/sys/kernel/tainted
trace_ibpb msr --mitigation=ibpb --ibpb-route=msr
step isolation ./vmm isolation --format=json
step verify ./vmm verify --mitigation=bhb-long,rsb-fill,ibpb --format=json

io="io --launches=2 --time=0.5 --depth=2 --format=json"
# shellcheck disable=SC2086 # io is several words
{
    step vhost ./vmm $io --mitigation=bhb-long --workload=net-vhost --vcpus=1
    step smp ./vmm $io --mitigation=ibpb --ibpb-route=msr --workload=disk-write --vcpus=4 --ioeventfd=off
}
step interfaces ls /sys/class/net

echo off >/sys/module/msr/parameters/allow_writes
measure writes-off --mitigation=ibpb --ibpb-route=msr
echo on >/sys/module/msr/parameters/allow_writes
echo integrity >/sys/kernel/security/lockdown
measure lockdown --mitigation=ibpb --ibpb-route=msr
measure lockdown-kvm --mitigation=ibpb
