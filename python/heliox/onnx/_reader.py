"""From a model and its samples to a Circuit."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from .._circuit import Circuit
from .._errors import ArgumentError
from .._inputs import Inputs, by_name
from .._port import is_frame
from ._graph import record
from ._model import Model, Source
from ._signature import Signature

Ranges: TypeAlias = Mapping[str, tuple[Any, Any]] | None
Shapes: TypeAlias = Mapping[str, int | Sequence[int]] | None


def _split_frame(frame: Any, names: list[str]) -> dict[str, Any]:
    """Among several inputs, each takes the column of its name."""
    return {name: frame[[name]] for name in names if name in frame.columns}


def _column_names(samples: dict[str, Any]) -> dict[str, tuple[str, ...]]:
    frames = {name: tuple(given.columns) for name, given in samples.items() if is_frame(given)}
    return {name: header for name, header in frames.items() if set(map(type, header)) == {str}}


def read(
    model: Source,
    *,
    calibrate: Inputs = None,
    margin: float = 0.25,
    ranges: Ranges = None,
    shapes: Shapes = None,
) -> Circuit:
    """The model as a Circuit, to call in the clear, dry-run or compile. The arguments are those of
    `heliox.from_onnx`."""
    loaded = Model(model)
    signature = Signature(loaded, ranges, shapes)
    if calibrate is None:
        signature.require_ranges()
        return record(loaded, signature, {})
    names = list(signature.shapes)
    if isinstance(calibrate, str):
        raise ArgumentError("`calibrate` takes the samples' numbers, not the name of their file")
    if is_frame(calibrate) and len(names) > 1:
        calibrate = _split_frame(calibrate, names)
    samples = by_name(names, calibrate, {})
    return record(loaded, signature, _column_names(samples)).calibrate(samples, margin=margin)
