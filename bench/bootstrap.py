"""Times a bootstrap at N = 2^16 in Heliox and then in OpenFHE, on equally many threads."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

import environment
from compare import HERE, KEEP_HEAP, positive


def milliseconds(label: str, *command: object) -> float:
    """Prints the command's report, and gives the time on its line of that label."""
    words = ["env", *map(str, command)]
    report = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=False)
    print(report.stdout, flush=True)
    found = re.search(rf"^  {label} +([0-9.]+) ms", report.stdout, re.MULTILINE)
    if report.returncode != 0 or not found:
        sys.exit("No ratio, since a library did not run")
    return float(found[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)))
    add("--runs", type=positive, default=2)
    add("--scale-bits", type=positive, default=55, help="OpenFHE's (%(default)s)")
    add("--program", type=Path, default=HERE.parent / "build/bench/bench_bootstrap")
    add("--python", type=Path, help="the interpreter for the peers; by default one is found")
    add("--folder", type=Path, default=environment.default_folder(),
        help="where the peers are installed (%(default)s)")  # fmt: skip
    asked = parser.parse_args()
    python = environment.set_up(asked.folder, asked.python)
    heliox = (asked.program, "n16-boot", "cpu", "--well-spread", "--eager", "--runs", asked.runs)
    peer = (python, HERE / "openfhe_bootstrap.py", asked.scale_bits, asked.runs)
    ours = milliseconds("Eager", f"HELIOX_THREADS={asked.threads}", *heliox)
    theirs = milliseconds("best", f"OMP_NUM_THREADS={asked.threads}", *KEEP_HEAP, *peer)
    print(f"Heliox's speed over OpenFHE's, on {asked.threads} threads: {theirs / ours:.1f}x")


if __name__ == "__main__":
    main()
