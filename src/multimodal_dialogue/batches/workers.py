"""Splitting a batch over the processes that `accelerate launch` starts."""

import heapq
import os
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

import torch.distributed

from ..errors import InputError
from ..media.container import open_media, seconds_of
from .jobs import Job

BYTES_PER_SECOND = 16_000  # for a file that states no length; a transcript then counts for as little as it costs
OVERHEAD = 5.0  # what any recording costs, in seconds of media
LONGEST_WAIT = timedelta(days=30)  # for the slowest process


class Workers:
    """This process among those of its run, which may be alone."""

    def __init__(self) -> None:
        self.rank, self.count = 0, 1
        if any(int(os.environ.get(name, 1)) > 1 for name in ("WORLD_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE")):
            from accelerate import PartialState

            state = PartialState(cpu=True, timeout=LONGEST_WAIT)  # only short lists travel, so no GPU is needed
            self.rank, self.count = state.process_index, state.num_processes

    def gather(self, own: list[Any]) -> list[Any]:
        """Wait for all, and join their lists."""
        if self.count == 1:
            return own
        lists: list[Any] = [None] * self.count
        try:
            torch.distributed.all_gather_object(lists, own)
        except RuntimeError as error:
            raise InputError("Another process of this batch has stopped; run it again to do the rest.") from error
        return [entry for entries in lists for entry in entries]


def length(job: Job) -> float:
    """About how many seconds of media the job holds."""
    seconds = OVERHEAD
    for file in job.files():
        try:
            with open_media(file) as media:
                seconds += seconds_of(media) or (media.size or 0) / BYTES_PER_SECOND
        except InputError:
            continue
    return seconds


def balanced_shares(lengths: Iterable[tuple[float, int]], count: int) -> list[list[int]]:
    """Deal `(length, number)` pairs, the longest first, each to the share that has the least so far."""
    shares: list[list[int]] = [[] for _ in range(count)]
    loads = [(0.0, index) for index in range(count)]
    for seconds, number in sorted(lengths, reverse=True):
        load, index = loads[0]
        heapq.heapreplace(loads, (load + seconds, index))
        shares[index].append(number)
    return shares
