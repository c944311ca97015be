#!/bin/sh
# Usage: tools/fetch_arm64.sh FOLDER
# Unpacks Debian's arm64 builds of the libraries into the folder. It has package lists of its own,
# so the system gains no architecture and none of its packages changes.
set -eu

mkdir -p "$1"
cd "$1"
[ ! -d usr ] || exit 0

arm64_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State="$PWD/apt" \
        -o Dir::State::Status=/dev/null -o Dir::Cache="$PWD/apt" "$@"
}

mkdir -p apt/lists/partial
arm64_apt update
arm64_apt download libsodium-dev libsodium23 libjansson-dev libjansson4 libcmocka-dev libcmocka0 \
    libgmp-dev libgmp10
for package in ./*.deb; do
    dpkg-deb --extract "$package" unpacked
done

# The cross compiler's C library lacks iconv's tables, which reading a CSV file may take.
arm64_apt download libc6
dpkg-deb --extract libc6_*.deb libc
mv libc/usr/lib/aarch64-linux-gnu/gconv unpacked/usr/lib/aarch64-linux-gnu

mv unpacked/usr usr
rm -rf apt libc unpacked ./*.deb
