# shellcheck shell=sh
# kvm-intel under Bochs, where SPEC_CTRL keeps its value and the TSC counts instructions.
# There is one CPU, because Bochs 3.0 adds the idle time of a second one to that count.
# shellcheck source=/dev/null
. ./steps.sh

measure exits --exit=all,wbinvd --mitigation=bhb-long
measure kvm --mitigation=ibpb,bhb-short,delay:18 --ibpb-route=kvm
trace_ibpb msr --mitigation=ibpb --ibpb-route=msr
measure pbrsb --exit=outl-to-kernel,outl --site=guest --guest-spec-ctrl=host \
    --mitigation=rsb-one,wrmsr-spec-ctrl,rsb-fill,ibpb
measure switch --exit=cpuid --mitigation=spec-ctrl-switch,fb-clear-dis --unverified
measure linux --mitigation=linux
measure bad-value --exit=cpuid --mitigation=none --guest-spec-ctrl=0x80000000
step isolation ./vmm isolation --format=json
rmmod msr
step inferred ./vmm doctor --format=json
