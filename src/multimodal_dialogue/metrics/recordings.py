"""What the metrics share: their input, a list of events per recording, and intervals over recordings."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import datasets
import evaluate
import numpy as np
import pandas

from ..errors import InputError
from .matching import EventRecord

FIELDS = {"label": "string", "start": "float64", "end": "float64", "speaker": "string"}
RESAMPLES = 2000


class RecordingMetric(evaluate.Metric):
    """A metric whose `predictions` and `references` hold a list of event dicts for each recording.

    An event needs `label` and `start`; `end` and `speaker` are read where present. `durations` are in seconds, and
    default to the `duration` of the pipeline's results.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"keep_in_memory": True, **kwargs})

    def _info(self) -> evaluate.MetricInfo:
        events = datasets.List({name: datasets.Value(kind) for name, kind in FIELDS.items()})
        features = {"predictions": events, "references": events, "durations": datasets.Value("float64")}
        return evaluate.MetricInfo(description=self.__doc__, citation="", features=datasets.Features(features))

    def add_batch(self, *, predictions: Any = None, references: Any = None, durations: Any = None) -> None:
        """Add several recordings."""
        if durations is None:
            durations = [getattr(events, "duration", None) for events in predictions]
        found, reference = ([_trimmed(events) for events in side] for side in (predictions, references))
        super().add_batch(predictions=found, references=reference, durations=durations)

    def add(self, *, prediction: Any = None, reference: Any = None, duration: float | None = None) -> None:
        """Add one recording."""
        self.add_batch(predictions=[prediction], references=[reference], durations=duration and [duration])

    def compute(self, *, predictions: Any = None, references: Any = None, durations: Any = None, **kwargs: Any) -> Any:
        """Score the recordings added so far, and any given here."""
        if predictions is not None:
            self.add_batch(predictions=predictions, references=references, durations=durations)
        return super().compute(**kwargs)


def _trimmed(events: Sequence[EventRecord]) -> list[dict[str, Any]]:
    if isinstance(events, Mapping):
        raise InputError("A metric takes a list of events for each recording; put a single recording's in a list.")
    given = ({name: event[name] for name in FIELDS if not pandas.isna(event.get(name))} for event in events)
    return [dict.fromkeys(FIELDS) | event for event in given]


def ratio(part: Any, whole: Any) -> Any:
    """Element-wise division that gives NaN for nothing out of nothing."""
    return part / np.where(whole > 0, whole, np.nan)


def balanced_accuracy(first_right: Any, first: Any, second_right: Any, second: Any) -> Any:
    return (ratio(first_right, first) + ratio(second_right, second)) / 2


def with_intervals(counts: np.ndarray, figures: Callable[..., dict[str, Any]]) -> dict[str, Any]:
    """Figures of the summed counts, each with a 95% bootstrap interval over recordings as `<name>_interval`.

    Args:
        counts: Shape `(recordings, kinds of count)`.
        figures: Takes one total, or array of totals, for each kind.

    Returns:
        `None` for a figure that the counts do not define, and for the interval of a single recording.
    """
    rng, size = np.random.default_rng(0), len(counts)
    if not size:
        raise InputError("There are no recordings to score.")
    totals = np.array([counts[rng.integers(size, size=size)].sum(0) for _ in range(RESAMPLES)])
    resampled, result = figures(*totals.T), dict[str, Any]()
    for name, value in figures(*counts.sum(0)).items():
        defined = not np.isnan(value)
        result[name] = float(value) if defined else None
        result[f"{name}_interval"] = (
            np.nanpercentile(resampled[name], [2.5, 97.5]).tolist() if defined and size > 1 else None
        )
    return result
