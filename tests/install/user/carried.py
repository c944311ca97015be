"""The installed package loads no library but its own and the C library's."""

import subprocess
import sys
from pathlib import Path

import heliox as hx


def mapped(name: str) -> set[Path]:
    """The files of this process whose names start so."""
    lines = Path("/proc/self/maps").read_text().splitlines()
    paths = {Path(line[line.index("/") :]) for line in lines if "/" in line}
    return {path for path in paths if path.name.startswith(name)}


def assert_from_environment(name: str) -> None:
    paths = mapped(name)
    assert paths and all(path.is_relative_to(sys.prefix) for path in paths), (name, paths)


if __name__ == "__main__":
    hx.Engine("n13-s40-d2")
    for library in ("libheliox", "libsodium", "libjansson"):
        assert_from_environment(library)

    package = Path(hx.__file__).parent
    assert (package / "py.typed").exists()
    loads = subprocess.check_output(
        [package / "bin/heliox"], env={"LD_TRACE_LOADED_OBJECTS": "1"}, text=True
    )
    for library in ("libsodium", "libjansson"):
        assert any(library in line and str(package) in line for line in loads.splitlines()), loads
