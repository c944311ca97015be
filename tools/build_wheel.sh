#!/bin/sh
# Usage: tools/build_wheel.sh WORK OUTPUT
# Builds the wheel into OUTPUT, in place of any earlier one. auditwheel checks that it needs nothing
# but the C library, and gives it the manylinux tag of the oldest glibc that will do.
set -eu
work=$(mkdir -p "$1" && cd "$1" && pwd)

python3 -m venv "$work/venv"
PATH=$work/venv/bin:$PATH
pip install --quiet --disable-pip-version-check build auditwheel patchelf
rm -rf "$work/untagged"
python -m build --wheel --outdir "$work/untagged" -C build-dir="$work/cmake" "$(dirname "$0")/.."
rm -f "$2"/heliox-*.whl
auditwheel repair --wheel-dir "$2" "$work"/untagged/*.whl
