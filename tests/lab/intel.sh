# shellcheck shell=sh
# kvm-intel under Bochs, where SPEC_CTRL keeps its value and the TSC counts instructions.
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
step guest-leak env FAULT=guest-loses-stibp ./vmm-faulty isolation --cpu=1 --format=json
step host-leak env FAULT=host-keeps-ssbd ./vmm-faulty isolation --cpu=0
rmmod msr
step half ./vmm isolation --cpu=1 --format=json
step inferred ./vmm doctor --format=json
