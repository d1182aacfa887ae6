# shellcheck shell=sh
# kvm-intel under Bochs without eIBRS, where a task can have STIBP and SSBD turned on.
# shellcheck source=/dev/null
. ./steps.sh

step restricted ./restricted ./vmm isolation --cpu=1 --format=json
rmmod msr
step inferred ./restricted ./vmm doctor --format=json
