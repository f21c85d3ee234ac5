"""What a pipeline needs of its process: memory that stays flat, and forked workers that run."""

import ctypes
import os
import sys
from functools import cache

import torch

_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_memory() -> None:
    """Hand freed memory back to the system. glibc keeps the gaps between tensors, and they add up over hours."""
    if _TRIM:
        _TRIM(0)


@cache
def allow_forks() -> None:
    """Give forked workers, such as those of `datasets.map`, one thread each. With more, OpenMP hangs in them."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
