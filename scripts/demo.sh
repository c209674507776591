#!/bin/bash
# A first all-reduce on this host. `muster` refuses to measure the CPU unasked beside a GPU that it
# cannot use; a demo should run all the same, so it asks, and says why.
# Usage: demo.sh MUSTER [HAVE_NCCL]
set -euo pipefail

has_nvidia_gpu() {
    local device
    for device in /sys/bus/pci/devices/*; do
        grep -qsx 0x10de "$device/vendor" && grep -qs '^0x03' "$device/class" && return
    done
    return 1
}

command=("$1" all_reduce -b 8 -e 64M -f 2)
lacking=""
if has_nvidia_gpu; then
    if [ -z "${2:-}" ]; then
        lacking="the build found no CUDA Toolkit with NCCL's headers (set CUDA_HOME and NCCL_HOME)"
    elif [ ! -e /dev/nvidiactl ] && [ ! -e /proc/driver/nvidia/version ]; then
        lacking="its driver is not loaded"
    fi
fi
if [ -n "$lacking" ]; then
    echo "This host has an NVIDIA GPU, but $lacking."
    echo "Running on the cpu backend instead: these figures say nothing about the GPU."
    command+=(--backend cpu)
fi

echo "${command[*]}"
exec "${command[@]}"
