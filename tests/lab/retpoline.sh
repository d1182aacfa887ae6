# shellcheck shell=sh
# kvm-intel under Bochs with two CPUs and without eIBRS, where a task can have STIBP and SSBD turned on.
# shellcheck source=/dev/null
. ./steps.sh

measure peers --exit=ipi,ipi-halt,ple-round-robin --mitigation=none
step restricted ./restricted ./vmm isolation --cpu=1 --format=json
step isolation ./vmm isolation --format=json
step guest-leak env FAULT=guest-loses-stibp ./vmm-faulty isolation --cpu=1 --format=json
step host-leak env FAULT=host-keeps-ssbd ./vmm-faulty isolation --cpu=0
rmmod msr
step half ./vmm isolation --cpu=1 --format=json
step inferred ./restricted ./vmm doctor --format=json
