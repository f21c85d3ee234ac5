"""Keeping the memory of a long recording flat, in spite of the C allocator."""

import ctypes
import sys

import numpy as np
from numpy.typing import DTypeLike

_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


class Rows:
    """An array that grows at its end. It is one allocation, where many small ones would split up the free heap."""

    def __init__(self, kind: DTypeLike, *shape: int) -> None:
        self._bytes, self._kind, self._shape, self._count = bytearray(), kind, shape, 0

    def add(self, rows: np.ndarray) -> None:
        self._bytes += rows.astype(self._kind, copy=False).tobytes()
        self._count += len(rows)

    def array(self) -> np.ndarray:
        return np.frombuffer(self._bytes, self._kind).reshape(self._count, *self._shape)


def release_memory() -> None:
    """Hand freed memory back to the system. glibc keeps what each thread has freed for that thread alone."""
    if _TRIM:
        _TRIM(0)
