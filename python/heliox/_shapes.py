"""NumPy's conventions for indices and shapes."""

import math

from ._errors import ArgumentError


def position(index: int, length: int, what: str) -> int:
    """An index or an axis, which counts from the end if it is negative."""
    if not -length <= index < length:
        raise ArgumentError(f"the {what} is out of range: there are {length}")
    return index % length


def span(chosen: slice, length: int) -> tuple[int, int, int]:
    """The start, the count and the step."""
    try:
        entries = range(length)[chosen]
    except (TypeError, ValueError) as error:
        raise ArgumentError(str(error)) from None
    if not entries:
        raise ArgumentError(f"the slice picks none of the {length} entries")
    return entries.start, len(entries), entries.step if len(entries) > 1 else 1


def filled_in(shape: tuple[int, ...], size: int) -> tuple[int, ...]:
    """With its one -1, if it has one, replaced so that it has so many entries."""
    rest = -math.prod(shape)
    if shape.count(-1) != 1 or rest <= 0:
        return shape
    if size % rest:
        raise ArgumentError(f"{size} entries do not fill the shape {shape}")
    return tuple(size // rest if extent == -1 else extent for extent in shape)
