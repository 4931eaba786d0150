#!/usr/bin/env bash
# usage: mk/arm-sysroot.sh FOLDER PACKAGE...
# Unpacks the arm64 packages, and all that they need, into FOLDER. The system's own stay as they are.
set -euo pipefail
state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state"/{lists,archives}/partial "$1"
touch "$state/status"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
    -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state" -o Debug::NoLocking=1)
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends "${@:2}"
for package in "$state"/archives/*.deb; do
    dpkg-deb --extract "$package" "$1"
done
# Absolute links would lead to this machine's own libraries.
find "$1" -lname '/*' -printf '%p\t%l\n' | while IFS=$'\t' read -r link target; do
    ln -sfn "$1$target" "$link"
done
