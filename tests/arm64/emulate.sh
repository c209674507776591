#!/bin/sh
# Runs an arm64 program under qemu-user. It lies in BUILD/emulated, beside a copy of the loader.
# Usage: emulate PROGRAM ARGUMENT...   or through a link that has the name of one in BUILD/bin
#
# Muster's programs start each other from the folder of /proc/self/exe. That is the loader's, so they
# find the links, which the kernel can execute without binfmt_misc. `qemu -L` would do without the
# loader, but would show the sysroot in place of / to every open().
here=${0%/*} name=${0##*/}
[ "$name" = emulate ] || set -- "$here/../bin/$name" "$@"
libraries=$here/../sysroot/usr/lib/aarch64-linux-gnu
exec qemu-aarch64 "$here/loader" --library-path "${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$libraries" "$@"
