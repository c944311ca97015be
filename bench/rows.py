"""Sends a CSV file through encrypt, run and decrypt, and then one with ten times the rows."""

import argparse
import math
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from compare import HERE, positive

GROWTH = 10
MAX_ERROR = 1e-3
FORMULA = "y = a*b + sigmoid(c)"
RANGES = {"a": (-1, 1), "b": (0, 9), "c": (-8, 8)}
STEPS = {
    "encrypt": "f.client --secret me.key {rows}.csv -o in.hx",
    "run": "f.plan --keys server.keys in.hx -o out.hx",
    "decrypt": "f.client --secret me.key out.hx -o result.csv",
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float


def table(rows: int) -> Iterator[list[float]]:
    generator = random.Random(1)
    for _ in range(rows):
        yield [round(generator.uniform(*limits), 4) for limits in RANGES.values()]


def write_table(path: Path, rows: int) -> None:
    with path.open("w") as file:
        print(*RANGES, sep=",", file=file)
        file.writelines(f"{a},{b},{c}\n" for a, b, c in table(rows))


def check_results(path: Path, rows: int) -> None:
    with path.open() as file:
        next(file)
        for (a, b, c), line in zip(table(rows), file, strict=True):
            if not abs(float(line) - a * b - 1 / (1 + math.exp(-c))) <= MAX_ERROR:
                sys.exit(f"{line.strip()} is the wrong result for {a}, {b}, {c}")


def measure(folder: Path, heliox: Path, *arguments: str) -> Cost:
    """Through GNU time, since a child of Python would report at least Python's own peak."""
    command = ["time", "--format=%M", "--output=peak", str(heliox), *arguments]
    start = time.perf_counter()
    if subprocess.run(command, cwd=folder, check=False).returncode != 0:
        sys.exit(f"heliox {arguments[0]} failed")
    return Cost(time.perf_counter() - start, int((folder / "peak").read_text()) / 1024)


def measure_steps(folder: Path, heliox: Path, rows: int) -> dict[str, Cost]:
    for old in ("in.hx", "out.hx", "result.csv"):
        (folder / old).unlink(missing_ok=True)
    costs = {
        step: measure(folder, heliox, step, *line.format(rows=rows).split())
        for step, line in STEPS.items()
    }
    check_results(folder / "result.csv", rows)
    return costs


def prepare(folder: Path, heliox: Path, sizes: list[int]) -> None:
    options = ["--formula", FORMULA, "--max-error", str(MAX_ERROR), "--batch", str(sizes[0])]
    for name, (low, high) in RANGES.items():
        options += ["--range", f"{name}={low}:{high}"]
    measure(folder, heliox, "compile", *options, "-o", "f.plan")
    measure(folder, heliox, "keygen", "f.client", "--secret", "me.key", "--keys", "server.keys")
    for rows in sizes:
        write_table(folder / f"{rows}.csv", rows)


def typical(rounds: list[dict[str, Cost]], step: str) -> Cost:
    """The median time, since the best would favour the shorter run; and the highest peak."""
    costs = [each[step] for each in rounds]
    return Cost(statistics.median(c.seconds for c in costs), max(c.mebibytes for c in costs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--rows", type=positive, default=100_000, help="of the smaller file (%(default)s)")
    add("--rounds", type=positive, default=3, help="turns of each size (%(default)s)")
    add("--heliox", type=Path, default=HERE.parent / "build/heliox", help="the command to time")
    arguments = parser.parse_args()
    if not shutil.which("time"):
        parser.error("GNU time is missing; on Debian, install the package `time`")
    heliox, sizes = arguments.heliox.resolve(), [arguments.rows, GROWTH * arguments.rows]

    rounds: dict[int, list[dict[str, Cost]]] = {rows: [] for rows in sizes}
    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder), heliox, sizes)
        for rows in sizes * arguments.rounds:
            rounds[rows].append(measure_steps(Path(folder), heliox, rows))

    print(f"{'':8}" + "".join(f"{f'{rows:,} rows':>21}" for rows in sizes) + "     Time  Memory")
    for step in STEPS:
        few, many = (typical(rounds[rows], step) for rows in sizes)
        cells = "".join(f"{c.seconds:8.2f} s{c.mebibytes:7.1f} MiB" for c in (few, many))
        ratios = f"{many.seconds / few.seconds:8.1f}x{many.mebibytes / few.mebibytes:7.2f}x"
        print(f"{step:8}{cells}{ratios}")


if __name__ == "__main__":
    main()
