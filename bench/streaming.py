"""Times `heliox encrypt`, `run` and `decrypt` on some rows, and on ten times as many.

Usage: python3 bench/streaming.py [HELIOX [ROWS]]
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

FORMULA = "y = a*b + sigmoid(c)"
RANGES = {"a": (-1, 1), "b": (0, 9), "c": (-8, 8)}
STEPS = {
    "encrypt": "encrypt f.client --secret me.key data.csv -o in.hx",
    "run": "run f.plan --keys server.keys in.hx -o out.hx",
    "decrypt": "decrypt f.client --secret me.key out.hx --ids data.csv:id -o result.csv",
}
ROUNDS = 3


def write_rows(path: Path, rows: int) -> None:
    generator = random.Random(1)
    with path.open("w") as file:
        file.write(",".join(["id", *RANGES]) + "\n")
        for row in range(rows):
            cells = (f"{generator.uniform(*bounds):.6f}" for bounds in RANGES.values())
            file.write(",".join([f"row-{row}", *cells]) + "\n")


def measure(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds and peak resident MiB. GNU time is the parent, since a child of Python would start
    from Python's own peak."""
    timed = ["/usr/bin/time", "--format=%e %M", *command]
    report = subprocess.run(timed, cwd=folder, check=True, capture_output=True, text=True)
    seconds, kibibytes = report.stderr.split()
    return float(seconds), float(kibibytes) / 1024


def measure_steps(heliox: str, folder: Path, rows: int) -> dict[str, tuple[float, float]]:
    write_rows(folder / "data.csv", rows)
    return {
        name: min(measure([heliox, *line.split()], folder) for _ in range(ROUNDS))
        for name, line in STEPS.items()
    }


def main(arguments: list[str]) -> None:
    heliox = str(Path(arguments[0] if arguments else "build/heliox").resolve())
    rows = int(arguments[1]) if len(arguments) > 1 else 200_000
    ranges = [f"--range={name}={low}:{high}" for name, (low, high) in RANGES.items()]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for line in (
            ["compile", "--formula", FORMULA, *ranges, "-o", "f.plan"],
            ["keygen", "f.client", "--secret", "me.key", "--keys", "server.keys"],
        ):
            subprocess.run([heliox, *line], cwd=folder, check=True)
        few, many = (measure_steps(heliox, folder, count) for count in (rows, 10 * rows))
    print(f"{rows} and {10 * rows} rows; the fastest of {ROUNDS} runs")
    for step in STEPS:
        (short, small), (long, large) = few[step], many[step]
        print(
            f"{step:8} {short:6.2f} s {long:6.2f} s {long / short:5.1f}x"
            f"   {small:6.1f} MiB {large:6.1f} MiB {large / small:5.2f}x"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
