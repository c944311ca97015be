"""Memory budgets."""

import dataclasses

from . import _c
from ._arguments import integer, positive


@dataclasses.dataclass(frozen=True, kw_only=True)
class MemoryUse:
    """Bytes of the device, for runs like the latest. docs/memory.md has the fields."""

    budget: int
    smallest: int
    peak: int
    tables: int
    work: int
    results: int
    residents: int
    window: int
    moved: int
    moved_pinned: int


def budget_of(memory: int | None) -> int:
    """As the library takes it."""
    return 0 if memory is None else positive(integer(memory, "memory"), "memory") or 0


def memory_use_of(use: _c.hx_memory_use) -> MemoryUse | None:
    names = [field.name for field in dataclasses.fields(MemoryUse)]
    found = MemoryUse(**{name: getattr(use, name) for name in names})
    return found if found.budget else None
