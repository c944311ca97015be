"""The door to heliox.onnx, which is imported only when a model is read."""

from typing import TYPE_CHECKING, Any

from ._inputs import Inputs
from ._plan import Plan

if TYPE_CHECKING:
    from .onnx._model import Source
    from .onnx._reader import Ranges, Shapes


def from_onnx(
    model: "Source",
    *,
    calibrate: Inputs = None,
    margin: float = 0.25,
    ranges: "Ranges" = None,
    shapes: "Shapes" = None,
    **options: Any,
) -> Plan:
    """Compiles a trained model: a path, its bytes, or an onnx.ModelProto. See docs/onnx.md.

    `calibrate` is typical samples, by the inputs' names if there are several. Every range is then
    what they reach, widened at each end by `margin` of its width, and is no guarantee for others.
    `ranges` states those of inputs instead, and `shapes` one sample's, where the model leaves it
    open. The other options are those of `Circuit.compile`."""
    from .onnx import read

    circuit = read(model, calibrate=calibrate, margin=margin, ranges=ranges, shapes=shapes)
    return circuit.compile(**options)
