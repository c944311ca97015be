"""Devices, by name, and the threads of the CPU."""

from . import _c
from ._arguments import instance, positive
from ._errors import DeviceError
from ._handle import Pointer


def device_of(name: str) -> Pointer:
    return _c.hx_device_get(instance(name, str, "device"))


def device_name(device: Pointer) -> str:
    """The host with its best instruction set is plain "cpu"."""
    return "cpu" if device.value == device_of("cpu").value else _c.hx_device_name(device)


def devices() -> list[str]:
    """The devices that this machine has: "cpu", and then any of "cuda:0", "cuda:1" and so on."""
    try:
        gpus = _c.hx_gpu_count()
    except DeviceError:
        gpus = 0
    return ["cpu", *(f"cuda:{index}" for index in range(gpus))]


def synchronize(device: str) -> None:
    """Waits for a GPU's queued work, and raises its faults."""
    _c.hx_synchronize(device_of(device))


def memory_held(device: str = "cpu") -> int:
    """The bytes that Heliox holds on a device, in use or pooled for reuse."""
    return _c.hx_device_bytes(device_of(device))


def trim_memory(device: str = "cpu") -> None:
    """Returns the pooled bytes to the system."""
    _c.hx_device_trim(device_of(device))


def threads() -> int:
    """How many threads one operation on the CPU may use."""
    return _c.hx_threads()


def set_threads(count: int | None) -> None:
    """Sets that number; None restores the default."""
    _c.hx_set_threads(positive(count, "count") or 0)
