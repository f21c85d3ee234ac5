"""The paper's measure: accuracy on 5 s windows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..timeline import UNSCORED
from ..windows import window_ends
from .matching import EventRecord, families_in, family_windows
from .recordings import RecordingMetric, balanced_accuracy, with_intervals


class WindowAccuracy(RecordingMetric):
    """Accuracy per family on balanced windows: the mean of that on windows with an event and on windows without.

    Events are rare, so a high figure can hide mostly false alarms. Read it beside [`DialogueEventMetric`].
    Where a recording's reference lacks ends, onsets alone are compared.
    """

    def _compute(
        self,
        predictions: Sequence[Sequence[EventRecord]],
        references: Sequence[Sequence[EventRecord]],
        durations: Sequence[float | None],
        families: Sequence[str] | None = None,
    ) -> dict[str, Any]:
        recordings = list(zip(predictions, references, strict=True))
        result = {}
        for family in families_in(recordings) if families is None else families:
            counts = [_counts(*pair, duration, family) for pair, duration in zip(recordings, durations, strict=True)]
            result[family] = with_intervals(
                np.array(counts), lambda *totals: {"window_accuracy": balanced_accuracy(*totals)}
            )
        return result


def _counts(
    found: Sequence[EventRecord], reference: Sequence[EventRecord], duration: float | None, family: str
) -> list[int]:
    if any(event["end"] in (None, event["start"]) for event in reference):  # only onsets were marked
        found, reference = ([{**event, "end": None} for event in side] for side in (found, reference))
    last = max((event["end"] or event["start"] for event in [*found, *reference]), default=0)
    ends = window_ends(duration or last // 1 + 1)
    said, positive = family_windows(found, family, ends), family_windows(reference, family, ends)
    negative = ~positive & ~family_windows(reference, UNSCORED, ends)
    return [(said & positive).sum(), positive.sum(), (~said & negative).sum(), negative.sum()]
