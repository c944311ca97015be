"""The values of a graph. ONNX speaks of a whole batch, and a circuit of one sample."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _c
from .._arguments import Choices
from .._arrangements import reshape
from .._array import Array, as_array
from .._errors import StateError
from .._mathematics import applied
from .._shapes import position

_FINISHES = Choices("hx_finish", "FINISH_")

# Shapes are computed for two sizes of an open batch, which shows what depends on it.
SMALL_BATCH, OPEN_BATCH = 2, 1009

Constant: TypeAlias = NDArray[Any]
Labels: TypeAlias = tuple[int, ...] | tuple[str, ...]


class AcrossSamplesError(StateError):
    def __init__(self) -> None:
        super().__init__(
            "it works along the batch axis or moves it, and samples never meet under encryption; "
            "if axis 0 of an input is no batch, give its whole shape with --shape or `shapes`"
        )


class BatchDependent(NamedTuple):
    """A constant that comes from the size of an open batch."""

    small: Constant
    large: Constant


@dataclasses.dataclass(frozen=True, eq=False)
class Tensor:
    """What depends on the inputs. A step such as a softmax is put off, since the client can take
    it if only an output needs it. A reshape is put off too, and so can follow such a step."""

    before: Array  # one sample before both; the step goes along its last axis
    sample_shape: tuple[int, ...]
    batch: int | None  # the extent of axis 0, if that is the batch
    step: str | None = None  # one of _FINISHES
    labels: Labels | None = None  # of the last axis of `before`
    sum_of: "Tensor | None" = None  # along its last axis, which this keeps

    @staticmethod
    def of(array: object, batch: int | None, step: str | None = None) -> "Tensor":
        sample = as_array(array)
        return Tensor(sample, sample.shape[:-1] if step == "argmax" else sample.shape, batch, step)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.sample_shape if self.batch is None else (self.batch, *self.sample_shape)

    @property
    def array(self) -> Array:
        """One sample, computed on the server."""
        if self.step in ("argmax", "log_softmax"):
            raise StateError(
                f"its operand is a result of {self.step}, which only the client can compute, "
                "after decryption; end the model there"
            )
        x = self.before
        if self.step is not None:
            x = applied("exp" if self.step == "softmax" else "sigmoid", x)
        if self.step in ("softmax", "sigmoid_shares"):
            x = x / x.sum(-1, keepdims=True)
        return reshape(x, self.sample_shape)

    def finished(self) -> Array:
        """As an output, with its step left to the client."""
        scores, labels = self.before, self.labels or ()
        if self.step == "argmax":
            scores = reshape(scores, (*self.sample_shape, -1))
        elif self.sample_shape[-1:] == scores.shape[-1:]:
            scores = reshape(scores, self.sample_shape)
        elif self.step in (None, "sigmoid"):  # the others keep the axis that they need
            scores, labels = reshape(scores, self.sample_shape), ()
        if scores.ndim == 0 or not (self.step or labels):
            return self.array
        kind = "texts" if any(isinstance(label, str) for label in labels) else "numbers"
        listed: dict[str, Any] = {kind: labels or None}
        options = _c.hx_label_options(**listed, count=len(labels))
        step = _FINISHES.numbers[self.step or "none"]
        return Array._wrap(_c.hx_semantic_finish(scores, step, options))

    def axis(self, axis: int) -> int:
        """One of ONNX's axes, as one of a sample."""
        place = position(axis, len(self.shape), "axis") - (self.batch is not None)
        if place < 0:
            raise AcrossSamplesError
        return place

    def is_line(self, axis: int) -> bool:
        """Whether this axis of a sample is the last of `before`."""
        width = self.sample_shape[axis]
        return width == math.prod(self.sample_shape[axis:]) and self.before.shape[-1:] == (width,)

    def as_shares(self) -> "Tensor | None":
        """Each entry over the sum of its line, if the client can do that."""
        if self.step not in ("sigmoid", "softmax") or not self.is_line(-1):
            return None
        return dataclasses.replace(self, step=self.step.replace("sigmoid", "sigmoid_shares"))

    def like(self, array: object, step: str | None = None) -> "Tensor":
        return Tensor.of(array, self.batch, step)

    def reshaped(self, shape: Sequence[int]) -> "Tensor":
        """To one of ONNX's shapes."""
        if self.batch is not None and list(shape[:1]) != [self.batch]:
            raise AcrossSamplesError
        sample_shape = tuple(shape[self.batch is not None :])
        if min(shape, default=1) < 1 or math.prod(sample_shape) != math.prod(self.sample_shape):
            raise StateError(
                f"{list(self.sample_shape)} cannot be reshaped to {list(sample_shape)}"
            )
        return dataclasses.replace(self, sample_shape=sample_shape, sum_of=None)

    def rearranged(self, move: Callable[[Array], object]) -> "Tensor":
        """A sigmoid goes entry by entry, so it can still wait."""
        if self.step == "sigmoid":
            return self.like(move(reshape(self.before, self.sample_shape)), self.step)
        return self.like(move(self.array))

    def without_batch(self) -> "Tensor":
        """In a batch of one, axis 0 can be an axis like any other."""
        return dataclasses.replace(self, sample_shape=self.shape, batch=None)

    def with_batch_of_one(self) -> "Tensor":
        if self.batch is not None or self.sample_shape[:1] != (1,):
            return self
        return dataclasses.replace(self, sample_shape=self.sample_shape[1:], batch=1)


Value: TypeAlias = Tensor | Constant | BatchDependent


def one_row(constant: Constant | BatchDependent, batch: int) -> Constant:
    """Of a constant that has the same row for each sample, or one for all."""
    versions = constant if isinstance(constant, BatchDependent) else (constant,)
    row: Constant = versions[-1][0]
    if len(versions[-1]) not in (1, batch):
        raise AcrossSamplesError
    if any(rows.shape[1:] != row.shape or (rows != row).any() for rows in versions):
        raise AcrossSamplesError
    return np.asarray(row)


def shape_of(value: Value) -> tuple[int, ...]:
    return (value.large if isinstance(value, BatchDependent) else value).shape


def batch_of(values: Sequence[Value]) -> int | None:
    return next((v.batch for v in values if isinstance(v, Tensor) and v.batch is not None), None)


def samples_of(values: Sequence[Value]) -> list[Array]:
    """Operands that broadcast together, each as one sample meets it."""
    batch, rank = batch_of(values), max(len(shape_of(value)) for value in values)

    def sample_of(value: Value) -> Array:
        meets_batch = batch is not None and len(shape_of(value)) == rank
        if not isinstance(value, Tensor):
            if batch is not None and meets_batch:
                return as_array(one_row(value, batch))
            if isinstance(value, BatchDependent):
                raise AcrossSamplesError
            return as_array(value)
        if meets_batch and value.batch is None:
            value = value.with_batch_of_one()
        if meets_batch != (value.batch is not None):
            raise AcrossSamplesError
        return value.array

    return [sample_of(value) for value in values]
