#!/bin/bash
# Puts Debian's promtool, with which the tests check metrics and alert rules, in a folder. Up to
# Debian 12 it comes with the server, which installing would start; so it is only unpacked.
# Usage: promtool.sh FOLDER
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
package=$(apt-cache search --names-only '^promtool$' | cut -d' ' -f1)
(cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "${package:-prometheus}")
dpkg -x "$work"/*.deb "$work"
install -D -t "$1" "$work/usr/bin/promtool"
