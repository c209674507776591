#!/bin/sh
# What the unit does as root for an agent that may not do it itself.
# Usage: prepare [key] [devices]

# Lets the agent's group read a key that was copied in as root. What others may do stays as it is,
# so that the agent still refuses a key that was exposed. It also reports a missing one.
share_key() {
    [ -e /etc/muster/key ] || return 0
    chgrp muster /etc/muster /etc/muster/key && chmod g+x /etc/muster && chmod g+r /etc/muster/key
}

# CUDA would run the setuid nvidia-modprobe to load modules and make device files, which the unit
# forbids. The time limit lets the agent start, and report, on a host whose driver is stuck.
make_devices() {
    command -v nvidia-modprobe >/dev/null || return 0
    timeout 20 nvidia-modprobe -c 0 || return
    timeout 20 nvidia-modprobe -u -c 0
    sed -n 's/^Device Minor:[[:space:]]*/-c /p' /proc/driver/nvidia/gpus/*/information |
        timeout 20 xargs nvidia-modprobe
}

for job; do
    case $job in
    key) share_key ;;
    devices) make_devices ;;
    esac
done
