#!/bin/sh
# Installs the missing packages of some lists of packages.txt. Without apt it only names them.
# Usage: install_packages.sh LIST...
set -eu

wanted=
for list in "$@"; do
  wanted="$wanted $(sed -n "s/^$list //p" "$(dirname "$0")/packages.txt" | tr '\n' ' ')"
done

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
  echo "This system has no apt. If the next step fails, install its equivalents of:$wanted" >&2
  exit 0
fi

missing=
for package in $wanted; do
  if ! dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed; then
    missing="$missing $package"
  fi
done
[ -n "$missing" ] || exit 0

as_root=
if [ "$(id -u)" -ne 0 ]; then
  if ! command -v sudo >/dev/null; then
    echo "Packages are missing, and there is no sudo. As root, run: apt-get install$missing" >&2
    exit 1
  fi
  as_root=sudo
fi

echo "Installing:$missing"
# One unreachable source fails the update, though the others may have all that is needed.
$as_root apt-get update --quiet || true
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive \
  apt-get install --yes --quiet --no-install-recommends -o DPkg::Lock::Timeout=300 $missing
