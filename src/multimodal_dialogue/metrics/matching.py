"""Pairing found events with reference events by their onsets, and placing them in windows."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..timeline import UNSCORED, Span, family_of
from ..windows import label_windows

TOLERANCE = 0.5
ROUNDING = 1e-9  # so that 1.1 and 0.6 count as 0.5 apart

EventRecord = Mapping[str, Any]


@dataclass(frozen=True)
class Matching:
    """One recording's outcome for one family. Found events that met an `unscored` span appear nowhere."""

    hits: list[tuple[EventRecord, EventRecord]]  # (found, reference)
    false_alarms: list[EventRecord]
    misses: list[EventRecord]


def families_in(recordings: Iterable[Iterable[Sequence[EventRecord]]]) -> list[str]:
    """The families of all found and reference events."""
    return sorted({family_of(event["label"]) for sides in recordings for side in sides for event in side} - {UNSCORED})


def family_windows(events: Iterable[EventRecord], family: str, ends: np.ndarray) -> np.ndarray:
    """Whether each window holds an event of the family. An event with no end is an instant."""
    own = (event for event in events if family_of(event["label"]) == family)
    return label_windows((Span(event["start"], event["end"] or event["start"]) for event in own), ends)


def pair_onsets(found: Sequence[float], reference: Sequence[float], tolerance: float = TOLERANCE) -> dict[int, int]:
    """Pair times one to one, nearest first. Returns the reference index of each found index that has one."""
    order = sorted(range(len(reference)), key=reference.__getitem__)
    times, reach = [reference[index] for index in order], tolerance + ROUNDING
    candidates = sorted(
        (abs(time - reference[other]), index, other)
        for index, time in enumerate(found)
        for other in order[bisect_left(times, time - reach) : bisect_right(times, time + reach)]
    )
    pairs: dict[int, int] = {}
    taken = set()
    for _, index, other in candidates:
        if index not in pairs and other not in taken:
            pairs[index] = other
            taken.add(other)
    return pairs


def match_events(
    found: Sequence[EventRecord], reference: Sequence[EventRecord], family: str, tolerance: float = TOLERANCE
) -> Matching:
    """Match the events of one family. An `unscored` span excuses one found event that is otherwise unmatched."""

    def pair(ours: Sequence[EventRecord], theirs: Sequence[EventRecord]) -> dict[int, int]:
        return pair_onsets([event["start"] for event in ours], [event["start"] for event in theirs], tolerance)

    unscored = [event for event in reference if event["label"] == UNSCORED]
    found, reference = ([event for event in side if family_of(event["label"]) == family] for side in (found, reference))
    pairs = pair(found, reference)
    left, met = [event for index, event in enumerate(found) if index not in pairs], set(pairs.values())
    excused = pair(left, unscored)
    return Matching(
        hits=[(found[index], reference[other]) for index, other in pairs.items()],
        false_alarms=[event for index, event in enumerate(left) if index not in excused],
        misses=[event for index, event in enumerate(reference) if index not in met],
    )
