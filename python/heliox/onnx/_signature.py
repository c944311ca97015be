"""A model's inputs: which have a batch axis, and the shape and range of one sample."""

import math
from collections.abc import Mapping
from typing import Any

import onnx

from .._arguments import extents
from .._errors import ArgumentError, StateError, wrong_type
from .._inputs import Input, secret
from ._model import Model, is_real, type_name
from ._tensor import OPEN_BATCH

_OPEN_RANGE = (-1e300, 1e300)  # HX_OPEN_RANGE: calibration is to find it

Declared = tuple[int | None, ...]  # None for an extent that the model leaves open


def _declared_shape(given: onnx.ValueInfoProto) -> Declared | None:
    tensor = given.type.tensor_type
    if not is_real(tensor.elem_type) and "INT" not in type_name(tensor.elem_type):
        kind = type_name(tensor.elem_type) if tensor.elem_type else "no tensor"
        raise StateError(f"the input {given.name!r} is {kind}; only numbers can be encrypted")
    if not tensor.HasField("shape"):
        return None
    return tuple(dim.dim_value if dim.dim_value > 0 else None for dim in tensor.shape.dim)


def _text_of(shape: Declared) -> str:
    return f"[{', '.join('?' if extent is None else str(extent) for extent in shape)}]"


def _filled_in(name: str, declared: Declared | None, sample: tuple[int, ...]) -> Declared:
    if declared is None:
        return (None, *sample)
    lead = len(declared) - len(sample)
    pairs = zip(declared[lead:], sample, strict=False)
    if lead not in (0, 1) or any(extent not in (None, given) for extent, given in pairs):
        raise ArgumentError(
            f"the input {name!r} is {_text_of(declared)}, "
            f"so one sample cannot be {_text_of(sample)}"
        )
    return declared[:lead] + sample


def _by_input(given: Mapping[str, Any] | None, what: str, names: list[str]) -> Mapping[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise wrong_type(f"the {what}s", "a dict by the inputs' names", given)
    for name in given or {}:
        if name not in names:
            raise ArgumentError(
                f"there is a {what} for {name!r}, and the inputs are {', '.join(map(repr, names))}"
            )
    return given or {}


class Signature:
    """Axis 0 of an input is the batch if it is open, or if the model was exported for a fixed one.
    Beside a batch of several, an input that lacks the axis is shared."""

    def __init__(
        self, model: Model, ranges: Mapping[str, Any] | None, shapes: Mapping[str, Any] | None
    ) -> None:
        names = [one.name for one in model.inputs]
        self._ranges = _by_input(ranges, "range", names)
        given = _by_input(shapes, "shape", names)
        self.shapes: dict[str, tuple[int, ...]] = {}
        wholes: dict[str, Declared] = {}
        leads: dict[str, int] = {}
        for one in model.inputs:
            whole = _declared_shape(one)
            sample = extents(given[one.name], "a shape") if one.name in given else None
            whole = whole if sample is None else _filled_in(one.name, whole, sample)
            if whole is None or None in whole[1:]:
                raise ArgumentError(
                    f"the model leaves the shape of {one.name!r} open; give that of one sample, "
                    "with --shape or `shapes`"
                )
            wholes[one.name] = whole
            if whole != sample and (len(whole) > 1 or whole == (None,)):
                leads[one.name] = whole[0] or OPEN_BATCH
        self.batch = OPEN_BATCH if OPEN_BATCH in leads.values() else next(iter(leads.values()), 1)
        self.batched = {name for name, lead in leads.items() if lead == self.batch}
        for name, whole in wholes.items():
            self.shapes[name] = extents(whole[name in self.batched :], "a shape")

    def require_ranges(self) -> None:
        for name in self.shapes:
            if name not in self._ranges:
                raise ArgumentError(
                    f"an ONNX model states no range for {name!r}; "
                    "give samples as `calibrate`, or each input's in `ranges`"
                )

    def declare(self, name: str, columns: tuple[str, ...] | None) -> Input:
        """Several inputs of one number each are the columns of one table."""
        if columns is None and len(self.shapes) > 1 and math.prod(self.shapes[name]) == 1:
            columns = (name,)
        return secret(
            self.shapes[name],
            range=self._ranges.get(name, _OPEN_RANGE),
            shared=self.batch != 1 and name not in self.batched,
            columns=columns,
        )
