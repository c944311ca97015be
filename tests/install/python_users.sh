#!/bin/sh
# Usage: tests/install/python_users.sh WHEEL STANDIN_DRIVER
# Installs the wheel, and then the checkout's last commit through git, each into a new virtual
# environment outside the tree, and uses only that copy. PYTHON names the interpreter.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
wheel=$(realpath "$1")
driver=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cd "$work"
cp "$root"/tests/install/user/*.py "$root/examples/python/digits.py" .
cp -R "$root/examples/digits/data" digits

# install_into ENVIRONMENT ARGUMENT...
install_into() {
    [ -d "$1" ] || "${PYTHON:-python3}" -m venv "$1"
    pip=$1/bin/pip
    shift
    "$pip" install --quiet --disable-pip-version-check "$@"
}

# inside ENVIRONMENT COMMAND...: with no variables, and no programs but its own, so no compiler.
inside() {
    folder=$work/$1
    shift
    env -i HOME="$work" PATH="$folder/bin" "$@"
}

use() {
    inside "$1" python carried.py
    inside "$1" python tour.py
    inside "$1" python digits.py digits
    printf 'a,b\n0.5,4\n-1,2.5\n' >table.csv
    inside "$1" heliox compile --formula 'y = a*b' --range a=-1:1 --range b=0:9 -o f.plan
    inside "$1" heliox eval f.plan table.csv --significant-digits 2 >result.csv
    printf 'y\n2\n-2.5\n' | diff - result.csv
}

echo "== The wheel"
install_into from_wheel --only-binary :all: "$wheel"
use from_wheel

echo "== The wheel, with the extra cuda"
install_into from_wheel --only-binary :all: "${wheel}[cuda]"
# A driver of CUDA 12 passes over an NVRTC 13 that this machine may have.
inside from_wheel HELIOX_CUDA_DRIVER="$driver" HELIOX_STANDIN_VERSION=12080 python nvrtc.py

echo "== pip install git+file://"
install_into from_git "git+file://$root"
use from_git
echo "== Passed"
