"""The NVRTC of heliox[cuda] is found, and compiles a kernel. The driver is the stand-in."""

from pathlib import Path

import numpy as np
from carried import assert_from_environment

import heliox as hx

engine = hx.Engine("n13-s40-d2")
x = engine.encrypt(np.array([1.0, 2.0, 3.0]), engine.secret_key())
try:
    engine.multiply(x.to("cuda"), x.to("cuda")).words()
except hx.Error as error:
    assert "not from the stand-in's NVRTC" in str(error), error
else:
    raise AssertionError("the stand-in cannot have run a real GPU's code")

assert_from_environment("libnvrtc.so")
assert_from_environment("libnvrtc-builtins.so")
images = [path.read_bytes() for path in (Path.home() / ".cache/heliox/kernels").iterdir()]
assert images and all(image.startswith(b"\x7fELF") for image in images)
print(f"pip's NVRTC compiled {len(images)} kernel(s)")
