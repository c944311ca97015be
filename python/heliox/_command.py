"""The `heliox` command, which is the native one."""

import os
import signal
import sys

from ._errors import Error
from ._locations import command_path


def main() -> int:
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.environ.setdefault("HELIOX_PYTHON", sys.executable)  # which reads ONNX models for it
    try:
        os.execv(command_path(), ["heliox", *sys.argv[1:]])
    except (Error, OSError) as error:
        print(f"heliox: cannot start the command: {error}", file=sys.stderr)
        return 1
