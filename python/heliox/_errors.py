"""The exceptions: one for each status of the library."""


class Error(Exception):
    """The base of every failure in Heliox."""

    __module__ = "heliox"


class ArgumentError(Error, TypeError, ValueError):
    """An argument of the wrong type or shape, or a number out of range."""

    __module__ = "heliox"


class StateError(Error):
    """Operands that do not fit the operation or each other, or a function that cannot compile."""

    __module__ = "heliox"


class MissingKeyError(Error):
    """An evaluation key is absent, or too short for the depth."""

    __module__ = "heliox"


class SecurityError(Error):
    """Parameters over the security budget, or a secret put at risk."""

    __module__ = "heliox"


class DeviceError(Error):
    """There is no such device, or it failed."""

    __module__ = "heliox"


class OutOfMemoryError(Error, MemoryError):
    """The host or a GPU has no room. Releasing values and trying again is safe."""

    __module__ = "heliox"


class FileError(Error, OSError):
    """The operating system refused a file, a thread or randomness."""

    __module__ = "heliox"


class FormatError(Error):
    """A file or a text that is damaged, of another kind, or of a newer version."""

    __module__ = "heliox"


BY_STATUS: dict[int, type[Error]] = {
    1: ArgumentError,
    2: StateError,
    3: MissingKeyError,
    4: SecurityError,
    5: DeviceError,
    6: OutOfMemoryError,
    7: FileError,
    8: FormatError,
}


def wrong_type(what: str, expected: str, given: object) -> ArgumentError:
    return ArgumentError(f"{what} must be {expected}, not {type(given).__name__}")
