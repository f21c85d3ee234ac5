"""The paper's windows, their labels and their decoding (section 3.1).

Window `k`, for `k` = 1, 2, ..., is `[k - 5, k)`. In arrays it has index `k - 1`.
"""

import math
from collections.abc import Iterable

import numpy as np

from .timeline import Span

WINDOW_SECONDS = 5


def window_ends(duration: float) -> np.ndarray:
    """One window for each second, or part of one."""
    return np.arange(1, math.ceil(duration) + 1)


def label_windows(spans: Iterable[Span], ends: np.ndarray) -> np.ndarray:
    """Whether each window overlaps any of the spans. `ends` are the windows' ends, in any order."""
    bounds = np.array([(span.start, span.end) for span in spans]).reshape(-1, 2)
    starts, stops = np.sort(bounds, axis=0).T
    stops = np.maximum(stops, np.nextafter(starts, np.inf))  # an instant belongs to the window that holds it
    return np.searchsorted(starts, ends) > np.searchsorted(stops, ends - WINDOW_SECONDS, side="right")


def positive_runs(positive: np.ndarray) -> list[tuple[int, int]]:
    """The first index and one past the last of each run of true values."""
    return [(int(a), int(b)) for a, b in np.flatnonzero(np.diff(np.r_[False, positive, False])).reshape(-1, 2)]


def joined_runs(positive: np.ndarray, gap: float, least: float) -> list[tuple[int, int]]:
    """The same, with runs less than `gap` apart joined, and without those then shorter than `least`."""
    spans = Span.union((Span(*run) for run in positive_runs(positive)), gap)
    return [(int(span.start), int(span.end)) for span in spans if span.duration >= least]


def decode_windows(positive: np.ndarray, duration: float) -> list[Span]:
    """Join consecutive positive windows into spans.

    An event starts with the last second of its first positive window, and ends where the first negative window
    starts. A run too short for that lasts one second, and one that never turns negative lasts to the end.
    """
    return [
        Span(
            float(first),
            min(duration if stop == len(positive) else max(stop + 1.0 - WINDOW_SECONDS, first + 1.0), duration),
        )
        for first, stop in positive_runs(positive)
        if first < duration
    ]
