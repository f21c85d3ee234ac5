"""Sharing the cores between pieces of work, each of which gets one thread.

The models here are too small for torch to divide an operation well: on two cores, two chunks side by side take as long
as one alone. And with one thread to each piece, no result depends on how many threads there are.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from itertools import groupby
from threading import Barrier, current_thread
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_WORKERS = 8  # one thread decodes, and it cannot feed more
CPU = torch.device("cpu")


def worker_count(device: torch.device = CPU) -> int:
    """As many as torch has threads. Work on an accelerator stays on one, since not every back end bears more."""
    alone = device.type != "cpu" or current_thread().name.startswith(__name__)
    return 1 if alone else min(torch.get_num_threads(), MOST_WORKERS)


def start(work: Callable[[Item], Result], item: Item, device: torch.device = CPU) -> Future[Result]:
    """Hand a piece of work to a worker. With one thread, as within a worker, it is done at once."""
    if worker_count(device) > 1:
        with suppress(RuntimeError):  # a pool takes no work once the main thread has ended
            return _pool(worker_count()).submit(work, item)
    done: Future[Result] = Future()
    with torch.autocast("cpu", enabled=False):  # as on a worker
        done.set_result(work(item))
    return done


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item], device: torch.device = CPU) -> Iterator[Result]:
    """Like `map`. The calling thread reads the items, and keeps no more ahead than there are workers."""
    begun: deque[Future[Result]] = deque()
    for item in items:
        begun.append(start(work, item, device))
        while begun and (begun[0].done() or len(begun) > worker_count()):
            yield begun.popleft().result()
    yield from (future.result() for future in begun)


def small_in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], is_small: Callable[[Item], bool]
) -> Iterator[Result]:
    """Like `map`. Small items get a worker each. A large one is done by the calling thread, and can use them all."""
    for small, alike in groupby(items, is_small):
        yield from (in_parallel if small else map)(work, alike)


def one_ahead(items: Iterable[Item]) -> Iterator[Item]:
    """Make each item before the last is handed on, so that work which it starts goes on meanwhile."""
    held: deque[Item] = deque()
    for item in items:
        held.append(item)
        if len(held) > 1:
            yield held.popleft()
    yield from held


@cache
def _pool(workers: int) -> ThreadPoolExecutor:
    pool, everyone, threads = ThreadPoolExecutor(workers, __name__), Barrier(workers), torch.get_num_threads()

    def keep_to_one_thread(_: int) -> None:
        torch.get_num_threads()  # a thread's first call sets its number, which would undo ours
        torch.set_num_threads(1)
        everyone.wait()

    allow_forks()
    try:
        list(pool.map(keep_to_one_thread, range(workers)))
    finally:
        everyone.abort()  # after Ctrl-C, some may be waiting
        torch.set_num_threads(threads)  # the last call is also the default for threads that start later
    return pool


@cache
def allow_forks() -> None:
    """Give forked processes, such as those of `datasets.map`, one thread each. With more, OpenMP hangs in them."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))
        os.register_at_fork(after_in_child=_pool.cache_clear)
