# shellcheck shell=sh
# A Linux guest under QEMU, on kvm-amd.
# shellcheck source=/dev/null
. ./steps.sh

# io NAME OPTION...
io() {
    name=$1
    shift
    step "$name" sh -c 'echo $$ >/tmp/vmm.pid; exec "$@"' sh ./vmm io --guest=linux --kernel=vmlinuz --format=json "$@"
}

# A QEMU that interrupts the run as its guest number $LAST is about to start.
cat >/tmp/qemu <<'SCRIPT'
#!/bin/sh
case "$*" in *-kernel*) echo >>/tmp/starts ;; *) exec qemu-system-x86_64 "$@" ;; esac
[ "$(wc -l </tmp/starts)" -lt "$LAST" ] || kill "$(cat /tmp/vmm.pid)"
exec qemu-system-x86_64 "$@"
SCRIPT
chmod +x /tmp/qemu

# Distributions compress their modules.
cp -r /modules /tmp/modules
gzip /tmp/modules/virtio_net.ko
short="--modules=/tmp/modules --launches=2 --vcpus=1 --mitigation=null"

# shellcheck disable=SC2086 # short is several words
{
    io rows $short --workload=tcp-user,tcp-bridge,tcp-vhost,fio-randread
    export LAST=3
    io interrupted $short --workload=udp-bridge,udp-user --qemu=/tmp/qemu
    export LAST=1
    io whole --modules=/modules --qemu=/tmp/qemu
    io no-drivers --workload=tcp-user --vcpus=1
    rmmod bridge
    io no-bridge $short
    insmod /modules/bridge.ko
    rm /dev/vhost-net
    io no-vhost $short
}
step left sh -c 'ls /sys/class/net; pidof qemu-system-x86_64 iperf3'
