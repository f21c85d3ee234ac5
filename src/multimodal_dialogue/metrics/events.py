"""Precision, recall and F1 of events, and the accuracy of their type and speaker."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..timeline import COMPETITIVE, COOPERATIVE, INTERRUPTION
from .matching import TOLERANCE, EventRecord, families_in, match_events
from .recordings import RecordingMetric, balanced_accuracy, ratio, with_intervals

Pairs = Sequence[tuple[EventRecord, EventRecord]]


class DialogueEventMetric(RecordingMetric):
    """Scores events by their onsets.

    `compute(predictions=..., references=...)` gives a dict with an entry for each family of events, and `type` and
    `speaker`. Pass `families=` to score only some, and `tolerance=` for another distance between onsets.
    """

    def _compute(
        self,
        predictions: Sequence[Sequence[EventRecord]],
        references: Sequence[Sequence[EventRecord]],
        durations: Sequence[float | None],
        families: Sequence[str] | None = None,
        tolerance: float = TOLERANCE,
    ) -> dict[str, Any]:
        recordings = list(zip(predictions, references, strict=True))
        families = families_in(recordings) if families is None else families
        hours = np.array(list(durations), float) / 3600
        result, hits = {}, [list[tuple[EventRecord, EventRecord]]() for _ in recordings]
        for family in families:
            matchings = [match_events(found, reference, family, tolerance) for found, reference in recordings]
            counts = np.array([(len(m.hits), len(m.false_alarms), len(m.misses)) for m in matchings])
            result[family] = with_intervals(np.c_[counts, hours], _detection)
            result[family] |= dict(zip(("hits", "false_alarms", "misses"), counts.sum(0).tolist(), strict=True))
            for pairs, matching in zip(hits, matchings, strict=True):
                pairs += matching.hits
        types, speakers = (np.array([count(pairs) for pairs in hits]) for count in (_type_counts, _speaker_counts))
        result["type"] = with_intervals(types, lambda *totals: {"balanced_accuracy": balanced_accuracy(*totals)})
        result["type"]["events"] = int(types[:, 1::2].sum())
        result["speaker"] = with_intervals(speakers, lambda right, named: {"accuracy": ratio(right, named)})
        result["speaker"]["events"] = int(speakers[:, 1].sum())
        return result


def _detection(hits: Any, false_alarms: Any, misses: Any, hours: Any) -> dict[str, Any]:
    return {
        "precision": ratio(hits, hits + false_alarms),
        "recall": ratio(hits, hits + misses),
        "f1": ratio(2 * hits, 2 * hits + false_alarms + misses),
        "false_alarms_per_hour": ratio(false_alarms, hours),
    }


def _type_counts(pairs: Pairs) -> list[int]:
    """How many were right, and how many there were, of each type."""
    counts = []
    for label in (COMPETITIVE, COOPERATIVE):
        found = [ours["label"] for ours, theirs in pairs if theirs["label"] == label and ours["label"] != INTERRUPTION]
        counts += [found.count(label), len(found)]
    return counts


def _speaker_counts(pairs: Pairs) -> list[int]:
    """How many speakers were right, and how many the reference names.

    A name that the reference uses must be equal. Other names, such as `SPEAKER_1`, stand for whichever of the remaining
    people they fit best, one to one. An unknown speaker is wrong.
    """
    named = [(ours["speaker"], theirs["speaker"]) for ours, theirs in pairs if theirs["speaker"] is not None]
    found, people = {ours for ours, _ in named if ours is not None}, {theirs for _, theirs in named}
    rows, columns = sorted(found - people), sorted(people - found)
    table = np.array([[named.count((row, column)) for column in columns] for row in rows]).reshape(
        len(rows), len(columns)
    )
    fitted = table[linear_sum_assignment(table, maximize=True)].sum()
    return [int(fitted) + sum(ours == theirs for ours, theirs in named), len(named)]
