# shellcheck shell=sh
# kvm-amd under QEMU, with a libvirt daemon: two VMs at once, and a watch by each source.
# shellcheck source=/dev/null
. ./steps.sh

mkdir -p /etc/libvirt /run /var/log/libvirt /dev/pts
ln -s /run /var/run
mount -t devpts devpts /dev/pts
printf '%s\n' root:x:0:0::/:/bin/sh libvirt-qemu:x:1:1::/:/bin/sh nobody:x:65534:65534::/:/bin/sh >/etc/passwd
printf '%s\n' root:x:0: libvirt-qemu:x:1: >/etc/group
printf '%s\n' 'user = "root"' 'group = "root"' 'stdio_handler = "file"' 'security_driver = "none"' \
    'namespaces = []' 'cgroup_controllers = []' 'remember_owner = 0' 'seccomp_sandbox = 0' >/etc/libvirt/qemu.conf
printf '%s\n' 'auth_unix_ro = "none"' 'auth_unix_rw = "none"' >/etc/libvirt/libvirtd.conf
libvirtd --daemon
step create virsh create --paused domain.xml
virsh domid counted >/dev/null || { cat /var/log/libvirt/*.log; exit 1; }

./vmm watch --time=600 --save=/tmp/debugfs >/dev/null 2>&1 &
watches=$!
./vmm watch --time=600 --source=tracepoint --save=/tmp/tracepoint >/dev/null 2>&1 &
watches="$watches $!"
./vmm watch --time=600 --domain=counted --save=/tmp/libvirt >/dev/null 2>&1 &
watches="$watches $!"
# The first call of virsh takes many seconds when the emulator shares its CPU.
sleep 20

virsh resume counted >/dev/null
step own ./vmm --launches=2 --time=20 --mitigation=none --exit=outl,cpuid --format=json
while virsh qemu-monitor-command --hmp counted 'xp /1xh 0x1004' | grep -q 0x0000; do
    sleep 2
done
sleep 3
# shellcheck disable=SC2086 # one word for each
kill $watches
wait
for source in debugfs tracepoint libvirt; do
    step $source cat /tmp/$source
done
step unknown-domain ./vmm watch --time=1 --domain=absent
chmod 755 / /work
step unprivileged start-stop-daemon -S -c nobody -x ./vmm -- watch
