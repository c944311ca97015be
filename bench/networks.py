"""Times a network and a matrix product on one sample, in Heliox and TenSEAL, on one thread each."""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import environment
from compare import HERE, KEEP_HEAP, LibraryError, positive, run

WORKLOADS = {"network": (784, 128, 10), "product": (256, 256)}
MAX_ERROR = 1e-3
SAMPLES = 16  # for Heliox; TenSEAL is given the first few

Report = dict[str, Any]


def match_error(heliox: Callable[[float], Report], error: float) -> dict[float, Report]:
    """Reports by max_error, which falls by tens until the measured error is within `error`."""
    max_error = MAX_ERROR
    reports = {max_error: heliox(max_error)}
    while reports[max_error]["error"] > error:
        max_error /= 10
        reports[max_error] = heliox(max_error)
    return reports


def print_row(label: str, report: Report, rest: str = "") -> None:
    best, median = 1e3 * min(report["seconds"]), 1e3 * statistics.median(report["seconds"])
    print(
        f"  {label:26}{best:10.1f}{median:13.1f}{report['error']:10.1e}  {report['settings']}{rest}"
    )


def print_table(title: str, theirs: Report, ours: dict[float, Report]) -> None:
    print(title)
    print(f"  {'':26}{'Best (ms)':>10}{'Median (ms)':>13}{'Error':>10}")
    print_row(f"TenSEAL {theirs['version']}", theirs)
    for max_error, report in ours.items():
        costs = f"; compiled in {report['compile_seconds']:.2f} s"
        costs += f", key file {report['key_bytes'] / 1e6:.1f} MB"
        print_row(f"Heliox, max_error {max_error:.0e}", report, costs)
    ratio = min(theirs["seconds"]) / min(ours[min(ours)]["seconds"])
    print(f"  Heliox's speed over TenSEAL's, at no more error: {ratio:.0f}x\n", flush=True)


def compare(name: str, program: Path, python: Path, calls: int) -> None:
    with tempfile.TemporaryDirectory() as folder:

        def peer(action: str, *options: object) -> Any:
            words = ("env", *KEEP_HEAP, python, HERE / "tenseal_network.py", action, folder)
            return run([str(word) for word in (*words, *options)])

        files = peer("make", "--samples", max(SAMPLES, calls), "--widths", *WORKLOADS[name])
        theirs = peer("time", "--samples", calls, "--max-error", MAX_ERROR)
        ours = match_error(lambda error: run([str(program), str(error), *files]), theirs["error"])
    print_table(f"{name}, {'-'.join(map(str, WORKLOADS[name]))}", theirs, ours)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    add("--calls", type=positive, default=2, help="samples that TenSEAL runs (%(default)s)")
    add("--program", type=Path, default=HERE.parent / "build/bench/bench_network")
    add("--python", type=Path, help="the interpreter for the peers; by default one is found")
    add("--folder", type=Path, default=environment.default_folder(),
        help="where the peers are installed (%(default)s)")  # fmt: skip
    arguments = parser.parse_args()
    if not arguments.program.is_file():
        parser.error(f"{arguments.program} is missing; build Heliox, or name it with --program")
    python = environment.set_up(arguments.folder, arguments.python)
    try:
        for name in arguments.workloads:
            compare(name, arguments.program.resolve(), python, arguments.calls)
    except LibraryError as error:
        print(f"No ratio, since a library did not run: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
