#!/bin/bash
# Boots this machine's Debian release under qemu, and has it run guest.sh from a second disk.
# The image is made once and never written to. Emulation is used even where there is KVM.
# Usage: run.sh BUILD-FOLDER DEB
set -euo pipefail
here=$(dirname "$0")
vm=$1/vm
PATH=$PATH:/usr/sbin:/sbin

make_image() {
    local suite
    suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    mmdebstrap --variant=apt --format=ext2 \
        --include=linux-image-cloud-amd64,systemd-sysv,udev,procps,libuv1-dev,libjansson4,openssl \
        --customize-hook="upload $here/guest.service /etc/systemd/system/guest.service" \
        --customize-hook="download /vmlinuz $vm/vmlinuz" \
        --customize-hook="download /initrd.img $vm/initrd.img" \
        "$suite" "$vm/new.img"
    resize2fs -f "$vm/new.img" 2G
    mv "$vm/new.img" "$vm/root.img"
}

mkdir -p "$vm"
[ "$vm/root.img" -nt "$here/guest.service" ] || make_image

rm -rf "$vm/input" "$vm/input.img"
install -D -t "$vm/input" "$here/guest.sh"
cp "$2" "$vm/input/muster.deb"
if compgen -G "$1/standin/libcuda.so*" >/dev/null; then
    cp -rL "$1/standin" "$vm/input"
fi
mke2fs -q -t ext4 -d "$vm/input" "$vm/input.img" 64M >/dev/null

timeout --foreground 900 qemu-system-x86_64 -accel tcg -cpu max -smp 2 -m 1G -nic none \
    -smbios type=1,serial=GUEST-7 \
    -display none -no-reboot -serial "file:$vm/console.log" -serial stdio -snapshot \
    -drive "file=$vm/root.img,format=raw,if=virtio" -drive "file=$vm/input.img,format=raw,if=virtio" \
    -kernel "$vm/vmlinuz" -initrd "$vm/initrd.img" \
    -append "root=/dev/vda rw console=ttyS0 panic=-1 systemd.unit=guest.service" </dev/null |
    tee "$vm/guest.log"

grep -q '^[0-9]* passed, 0 failed' "$vm/guest.log" || {
    echo "FAILED: the console's output is in $vm/console.log" >&2
    exit 1
}
