"""The command's importer, which cli/importer.c runs. The command calibrates the Program itself."""

import sys

from .._errors import ArgumentError, Error
from .._files import dumps
from ._graph import record
from ._model import Model
from ._signature import Signature


def _settings_of(kind: str, lines: str) -> dict[str, str]:
    """Each line is KIND, a tab, and INPUT=VALUE."""
    found: dict[str, str] = {}
    for line in lines.split("\n"):
        if line.startswith(f"{kind}\t"):
            name, _, value = line.removeprefix(f"{kind}\t").rpartition("=")
            if name in found:
                raise ArgumentError(f"--{kind} is given twice for {name!r}")
            found[name] = value
    return found


def _range_of(text: str) -> tuple[float, float]:
    low, high = text.split(",")
    return float.fromhex(low), float.fromhex(high)


def _shape_of(name: str, text: str) -> list[int]:
    extents = text.split(",")
    if not name or not all(extent.isdecimal() for extent in extents):
        raise ArgumentError("--shape takes an input's name and its extents, as in x=1,28,28")
    return [int(extent) for extent in extents]


def main(path: str, settings: str) -> bool:
    """Writes the Program's file to the standard output, or else says why not."""
    try:
        ranges = {name: _range_of(text) for name, text in _settings_of("range", settings).items()}
        shapes = {
            name: _shape_of(name, text) for name, text in _settings_of("shape", settings).items()
        }
        model = Model(path)
        sys.stdout.buffer.write(dumps(record(model, Signature(model, ranges, shapes), {})))
    except Error as error:
        print(f"heliox: {path}: {error}", file=sys.stderr)
        return False
    return True
