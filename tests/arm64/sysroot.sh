#!/bin/bash
# Unpacks Debian's arm64 builds of the libraries, and all that they depend on, into a folder. apt
# keeps lists of its own, so this needs no root and the machine's dpkg never hears of arm64.
# Usage: sysroot.sh FOLDER
set -euo pipefail
sysroot=$1
packages=(libc6-dev libuv1-dev libjansson-dev libssl-dev libcmocka-dev zlib1g-dev libzstd-dev)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists,archives}/partial
touch "$work/status"
cat >"$work/apt.conf" <<END
#clear APT::Architectures;
#clear APT::Update;
APT::Architecture "arm64";
APT::Architectures { "arm64"; };
APT::Sandbox::User "$(id -un)";
Dir::State "$work";
Dir::State::status "$work/status";
Dir::Cache "$work";
END

echo "Unpacking arm64 packages into $sysroot: ${packages[*]}"
# A third-party source that has no arm64 fails the update, and need not stop the download.
apt=(apt-get -c "$work/apt.conf" -qq)
"${apt[@]}" update || true
"${apt[@]}" install --download-only --no-install-recommends "${packages[@]}" || {
    echo "Could not download them. This needs apt sources that carry arm64, as Debian's do." >&2
    exit 1
}

# The loader and the libraries are under /lib in some releases and /usr/lib in others.
root=$work/root
mkdir -p "$root/usr/lib"
for package in "$work"/archives/*.deb; do
    dpkg -x "$package" "$root"
done
if [ -d "$root/lib" ]; then
    cp -a "$root/lib/." "$root/usr/lib"
    rm -r "${root:?}/lib"
fi
ln -s usr/lib "$root/lib"

# An absolute link would lead out of the folder, to this machine's own files.
find "$root" -type l -lname '/*' | while read -r link; do
    ln -sfnr "$root$(readlink "$link")" "$link"
done

rm -rf "$sysroot"
mkdir -p "$(dirname "$sysroot")"
mv "$root" "$sysroot"
