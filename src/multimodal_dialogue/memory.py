"""Working with the C allocator, so that memory stays flat over a long recording and is reused in training."""

import ctypes
import mmap
import sys

import numpy as np
from numpy.typing import DTypeLike

LONG = 600  # seconds; a shorter recording would only have to fault its memory in again
_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


class Rows:
    """An array that grows at its end. It has pages of its own, where many small arrays would split up the heap."""

    def __init__(self, kind: DTypeLike, *shape: int) -> None:
        self._pages, self._kind, self._shape, self._count = _pages(2**16), kind, shape, 0

    def __len__(self) -> int:
        return self._count

    def add(self, rows: np.ndarray) -> None:
        added, used = rows.astype(self._kind, copy=False).tobytes(), self._pages.tell()
        if used + len(added) > len(self._pages):
            full, self._pages = self._pages, _pages(2 * (used + len(added)))
            self._pages.write(memoryview(full)[:used])
        self._pages.write(added)
        self._count += len(rows)

    def array(self) -> np.ndarray:
        held = memoryview(self._pages)[: self._pages.tell()]
        return np.frombuffer(held, self._kind).reshape(self._count, *self._shape)


def _pages(size: int) -> mmap.mmap:
    """They take memory only once they are written."""
    return mmap.mmap(-1, size, access=mmap.ACCESS_COPY)


def release_memory(duration: float) -> None:
    """Between the stages of a long recording. glibc keeps what each thread has freed for that thread alone."""
    if _TRIM and duration > LONG:
        _TRIM(0)


def keep_freed_memory() -> None:
    """Stop glibc from handing a step's tensors back to the system, only to fault them in again at the next.

    It keeps up to twice the largest block that has been freed, counting blocks of up to 32 MiB (see `man mallopt`).
    """
    np.empty(31 << 20, np.uint8)
