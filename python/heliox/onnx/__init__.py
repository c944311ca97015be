"""Trained models, from ONNX files; docs/onnx.md is the guide. It needs the extra `heliox[onnx]`.

Each node is spelled as operations of the `semantic` dialect. All the rest is the compiler's."""

try:
    import onnx as _onnx  # noqa: F401
except ImportError as error:
    raise ImportError("reading ONNX models needs `pip install onnx`") from error

from ._reader import read

__all__ = ["read"]
