"""The package on `cuda`, with the CPU as the oracle. It needs only NumPy, since a machine with a
GPU may have no pytest."""

import ctypes
import os
import pickle
import sys
import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

import heliox as hx
from heliox import _dlpack

A, B = np.array([1.0, -2.0, 0.5]), np.array([0.25, 3.0, -1.5])
CUDA = 2

engine = hx.Engine(hx.Config(log_n=10, depth=3, insecure=True))
secret = engine.secret_key()
keys = engine.evaluation_keys(secret, [1])
x = engine.encrypt(A, secret)


def circuit(x: hx.Value) -> hx.Value:
    return engine.multiply_relinearize_rescale(x, x + B, keys).rotate(1, keys)


def assert_same(on_gpu: hx.Value, on_cpu: hx.Value) -> None:
    assert (on_gpu.device, on_cpu.device) == ("cuda:0", "cpu")
    np.testing.assert_array_equal(on_gpu.words(), on_cpu.words())


def refuses(kind: type[Exception], function: Any, *args: object, **kwargs: object) -> bool:
    try:
        function(*args, **kwargs)
    except kind:
        return True
    return False


# ---- Another library on the GPU, which has only the driver ----

driver = ctypes.CDLL(os.environ.get("HELIOX_CUDA_DRIVER", "libcuda.so.1"))


def cuda(name: str, *arguments: Any) -> None:
    given = [ctypes.c_size_t(one) if isinstance(one, int) else one for one in arguments]
    assert getattr(driver, name)(*given) == 0, name


def made_by(name: str, *arguments: int) -> int:
    result = ctypes.c_size_t()
    cuda(name, ctypes.byref(result), *arguments)
    return result.value


class Foreign:
    """Reads and writes an array on the GPU, on a stream of its own."""

    def __init__(self, address: int, like: NDArray[Any]) -> None:
        cuda("cuCtxPushCurrent_v2", made_by("cuDevicePrimaryCtxRetain", 0))
        self.address, self.like = address, np.empty(like.shape, like.dtype)
        self.stream = made_by("cuStreamCreate", 1)

    @staticmethod
    def holding(array: NDArray[Any]) -> "Foreign":
        made = Foreign(0, array)
        made.address = made_by("cuMemAlloc_v2", array.nbytes)
        made.write(array)
        return made

    def read(self) -> NDArray[Any]:
        out = np.empty_like(self.like)
        cuda("cuMemcpyDtoHAsync_v2", out.ctypes.data, self.address, out.nbytes, self.stream)
        cuda("cuStreamSynchronize", self.stream)
        return out

    def write(self, array: NDArray[Any]) -> None:
        cuda("cuMemcpyHtoDAsync_v2", self.address, array.ctypes.data, array.nbytes, self.stream)
        cuda("cuStreamSynchronize", self.stream)

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, 0

    def __dlpack__(self, *, stream: int | None = None) -> object:
        """The capsule keeps `like` alive, until its deleter is called."""
        capsule = self.like.__dlpack__()
        described = _dlpack._open(capsule)[0].tensor
        described.data, described.device_type = self.address, CUDA
        return capsule


# ---- The checks ----


def eager_gives_the_cpus_words() -> None:
    """This is the process's first work on the GPU."""
    y = circuit(x.to("cuda"))
    assert_same(y, circuit(x))
    assert_same(engine.encode(A, device="cuda"), engine.encode(A))
    np.testing.assert_allclose(engine.decrypt(y, secret)[:2], (A * (A + B))[1:], atol=1e-6)
    assert_same(y, pickle.loads(pickle.dumps(y)))
    assert "cuda:0" in hx.devices() and repr(y).endswith("on cuda:0>")
    assert refuses(hx.SecurityError, secret.to, "cuda")
    assert refuses(hx.Error, engine.add, x, x.to("cuda"))


def compiled_gives_the_cpus_words() -> None:
    compiled = hx.compile(circuit)
    inputs = [engine.encrypt(A * i, secret) for i in range(4)]
    outputs = [compiled(one.to("cuda")) for one in inputs]
    for given, found in zip(inputs, outputs, strict=True):
        assert_same(found, circuit(given))
    assert_same(outputs[0], compiled(inputs[0]))
    assert compiled.captures == 2


def words_go_out_without_a_copy() -> None:
    y, expected = circuit(x.to("cuda")), circuit(x)
    capsule = y.__dlpack__(stream=1)
    described = _dlpack._open(capsule)[0].tensor
    assert y.__dlpack_device__() == (described.device_type, described.device_id) == (CUDA, 0)
    assert tuple(described.shape[: described.rank]) == expected.words().shape
    view = Foreign(described.data + described.byte_offset, expected.words())
    np.testing.assert_array_equal(view.read(), expected.words())
    copied = y.__dlpack__(copy=True)
    view.write((-expected).words())
    assert_same(y, -expected)
    apart = Foreign(_dlpack._open(copied)[0].tensor.data, expected.words())
    np.testing.assert_array_equal(apart.read(), expected.words())
    del y
    circuit(x.to("cuda")).words()  # which would take the same buffer from the pool
    np.testing.assert_array_equal(view.read(), (-expected).words())
    assert refuses(Exception, np.from_dlpack, x.to("cuda"))


def streams_and_devices_are_as_the_standard_has_them() -> None:
    y = x.to("cuda")
    for stream in (None, -1, 1, 2, 0x1000):
        capsule = y.__dlpack__(stream=stream)
        assert _dlpack._open(capsule)[0].tensor.device_type == CUDA
    for wrong in (0, -2, 1.0, True):
        assert refuses(hx.ArgumentError, lambda given: y.__dlpack__(stream=given), wrong)
    assert refuses(BufferError, lambda: y.__dlpack__(dl_device=(1, 0), copy=False))
    capsule = y.__dlpack__(dl_device=(1, 0))
    described = _dlpack._open(capsule)[0].tensor
    assert described.device_type == 1
    assert ctypes.string_at(described.data, x.words().nbytes) == x.words().tobytes()


def words_come_in_without_a_copy() -> None:
    theirs, other = Foreign.holding(x.words()), engine.encrypt(B, secret)
    shared = engine.from_words(theirs, key_set=x.key_set)
    assert_same(circuit(shared), circuit(x))
    theirs.write(other.words())
    assert_same(circuit(shared), circuit(other))
    assert_same(engine.from_words(shared, key_set=x.key_set), other)
    owner = weakref.ref(theirs.like)
    del theirs
    assert owner() is not None
    del shared
    assert owner() is None
    assert_same(engine.encode(Foreign.holding(A)), engine.encode(A))
    assert_same(engine.encode(Foreign.holding(np.array(1.5))), engine.encode(1.5))


def a_plan_runs_there() -> None:
    plan = hx.circuit(x=hx.secret(3, range=(-2, 2)))(lambda x: x * B).compile(insecure_log_n=10)
    own_secret, own_keys = plan.keygen()
    inputs = plan.encrypt(own_secret, A)
    on_gpu, on_cpu = (
        plan.decrypt(plan.run(inputs, own_keys, device=device), own_secret)
        for device in ("cuda", "cpu")
    )
    np.testing.assert_array_equal(on_gpu, on_cpu)
    np.testing.assert_allclose(on_gpu, A * B, atol=1e-3)
    roomy = hx.Server(plan, own_keys, device="cuda", memory=1 << 30).memory
    assert roomy is not None
    server = hx.Server(plan, own_keys, device="cuda", memory=roomy.smallest)
    np.testing.assert_array_equal(plan.decrypt(server.run(inputs), own_secret), on_cpu)
    assert server.memory is not None and server.memory.moved > 0


def memory_goes_with_the_last_reference() -> None:
    def bytes_in_use() -> int:
        hx.trim_memory("cuda")
        return hx.memory_held("cuda")

    before = bytes_in_use()
    batch = engine.stack([x] * 64).to("cuda")
    assert bytes_in_use() >= before + 64 * x.words().nbytes
    del batch
    assert bytes_in_use() == before


def a_forked_child_is_refused_the_gpu_and_keeps_the_cpu() -> None:
    on_gpu, theirs = x.to("cuda"), Foreign.holding(x.words())
    shared, compiled = engine.from_words(theirs, key_set=x.key_set), hx.compile(circuit)
    compiled(on_gpu)
    if (child := os.fork()) == 0:
        status = 1
        try:
            uses = [(x.to, "cuda"), (circuit, on_gpu), (compiled, on_gpu), (shared.words,)]
            assert all(refuses(hx.DeviceError, *use) for use in uses)
            del uses, on_gpu, shared, compiled
            status = int(abs(engine.decrypt(x + x, secret)[0] - 2) > 1e-6)
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
    assert_same(compiled(on_gpu), circuit(x))


def main() -> int:
    for check in (
        eager_gives_the_cpus_words,
        compiled_gives_the_cpus_words,
        words_go_out_without_a_copy,
        streams_and_devices_are_as_the_standard_has_them,
        words_come_in_without_a_copy,
        a_plan_runs_there,
        memory_goes_with_the_last_reference,
        a_forked_child_is_refused_the_gpu_and_keeps_the_cpu,
    ):
        print(check.__name__.replace("_", " "), flush=True)
        check()
    return 0


if __name__ == "__main__":
    sys.exit(main())
