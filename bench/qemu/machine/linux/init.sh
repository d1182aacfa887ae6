#!/bin/busybox sh
# shellcheck shell=sh
# The Linux guest's first process. It runs each line that the host sends, and answers with the
# output. The virtio port that carries both makes no exit to userspace, as a serial port would.
/bin/busybox --install -s /bin
export PATH=/bin
mount -t devtmpfs devtmpfs /dev
mount -t proc proc /proc
mount -t sysfs sysfs /sys

# Each pass loads those whose dependencies the one before has loaded.
for _ in 1 2 3 4; do
    for module in /modules/*; do
        insmod "$module" 2>/dev/null && rm "$module"
    done
done
# Enterprise Linux turns off what fio uses.
sysctl -qw kernel.io_uring_disabled=0 2>/dev/null

has_devices() {
    [ -e "$(echo /dev/vport*p1)" ] && { [ -e /dev/vda ] || [ -e /sys/class/net/eth0 ]; }
}
for _ in $(seq 300); do
    has_devices && break
    usleep 10000
done
if ! has_devices; then
    echo "exitbench: no virtio driver"
    reboot -f
fi

exec 3<>"$(echo /dev/vport*p1)"
echo @@end >&3
while read -r command <&3; do
    eval "$command" >&3
    echo @@end >&3
done
