#!/bin/sh
# Usage: tests/dist/gpus.sh RANKS_PROGRAM
# The collectives on GPUs, by NCCL and through the hosts.
set -eu
launch="sh $(dirname "$0")/launch.sh"

if [ "${HELIOX_TEST_GPU:-}" = 1 ]; then
    gpus=$(nvidia-smi --list-gpus | wc -l)
    for ranks in 1 2 3; do
        $launch $ranks "$1" cuda "$([ $ranks -le "$gpus" ] && echo nccl || echo host)"
    done
    NCCL_COMM_BLOCKING=0 $launch 1 "$1" cuda nccl
    exit
fi

# Each process has a stand-in card of its own, unless they are given one UUID.
$launch 3 "$1" cuda nccl
$launch 2 "$1" lost
NCCL_COMM_BLOCKING=0 $launch 2 "$1" lost
HELIOX_STANDIN_UUID=1 $launch 2 "$1" cuda host
HELIOX_STANDIN_NCCL_DECLINES=1 $launch 2 "$1" cuda host
HELIOX_NCCL=/nonexistent $launch 1 "$1" cuda host
