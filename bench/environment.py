"""The virtual environment that holds the peer libraries, outside the repository."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

REQUIREMENTS = Path(__file__).with_name("requirements.txt")
PYTHON_VERSION = "3.10"  # the only one in which the pinned OpenFHE wheel loads


def default_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "heliox-peers"


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def succeeds(*command: str | Path) -> bool:
    try:
        return subprocess.run(command, stdout=sys.stderr, check=False).returncode == 0
    except OSError as error:
        note(str(error))
        return False


def version_of(python: Path) -> str:
    """Such as "3.10"; empty for one that does not start, like an idle pyenv shim."""
    program = "import sys; print(*sys.version_info[:2], sep='.')"
    try:
        result = subprocess.run([python, "-c", program], capture_output=True, check=False)
    except OSError:
        return ""
    return result.stdout.decode().strip()


def find_python(folder: Path) -> Path:
    """Python 3.10 from the PATH, pyenv or conda-forge. Failing that this one, which suits SEAL."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    conda = folder / "conda"
    candidates = [
        Path(sys.executable),
        Path(shutil.which(f"python{PYTHON_VERSION}") or sys.executable),
        *sorted(pyenv.glob(f"versions/{PYTHON_VERSION}.*/bin/python")),
        conda / "bin/python",
    ]
    for python in candidates:
        if version_of(python) == PYTHON_VERSION:
            return python
    if shutil.which("micromamba"):
        note(f"Installing Python {PYTHON_VERSION} from conda-forge into {conda}")
        create = ("micromamba", "create", "-qy", "--override-channels", "-c", "conda-forge")
        if succeeds(*create, "-p", conda, f"python={PYTHON_VERSION}"):
            return conda / "bin/python"
    note(f"OpenFHE needs Python {PYTHON_VERSION}: name one with --python, or install micromamba")
    return Path(sys.executable)


def set_up(folder: Path, base_python: Path | None) -> Path:
    """The environment's interpreter. A package that cannot be installed spoils only its peer."""
    base_python = base_python or find_python(folder)
    version = version_of(base_python)
    if not version:
        sys.exit(f"{base_python} is not a Python that runs here")
    environment = folder / f"python{version}"
    python, installed = environment / "bin/python", environment / REQUIREMENTS.name
    pins = REQUIREMENTS.read_text()
    if installed.exists() and installed.read_text() == pins:
        return python

    note(f"Installing the peers into {environment}")
    if succeeds(base_python, "-m", "venv", environment):
        install = (python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
        packages = [line for line in pins.splitlines() if not line.startswith("#")]
        outcomes = [succeeds(*install, package) for package in packages]
        if all(outcomes):
            installed.write_text(pins)
    return python
