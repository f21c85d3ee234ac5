"""The measures of the TNvE paper: six for classification, and two distances between sets of features."""

from collections.abc import Sequence
from typing import Any

import datasets
import evaluate
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from ..errors import InputError
from .recordings import with_intervals

MOST_POINTS = 2000  # matching takes cubic time


class StyleMetric(evaluate.Metric):
    """Scores labels, given as names or as ids.

    `compute(predictions=..., references=...)` gives `accuracy`; macro `f1`, `precision` and `recall`; `weighted_f1` and
    `weighted_precision`; a 95% bootstrap interval over clips as `<name>_interval` for each; and `confusion`, with a row
    for each true label and a column for each predicted one, in the order of `labels`.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"keep_in_memory": True, **kwargs})

    def _info(self) -> evaluate.MetricInfo:
        kinds = [dict.fromkeys(("predictions", "references"), datasets.Value(kind)) for kind in ("string", "int64")]
        return evaluate.MetricInfo(description=self.__doc__, citation="", features=list(map(datasets.Features, kinds)))

    def _compute(self, predictions: Sequence, references: Sequence, labels: Sequence | None = None) -> dict[str, Any]:
        found = {*predictions, *references}
        labels = sorted(found) if labels is None else list(labels)
        if unknown := found - set(labels):
            raise InputError(f"The label {min(unknown)!r} is not among {labels}.")
        size = len(labels)
        cells = [
            labels.index(true) * size + labels.index(said) for said, true in zip(predictions, references, strict=True)
        ]
        counts = (np.array(cells)[:, None] == np.arange(size * size)).astype(np.int8)
        scores = with_intervals(
            counts, lambda *totals: figures(np.stack(totals, -1).reshape(*totals[0].shape, size, size))
        )
        return scores | {"labels": labels, "confusion": counts.sum(0).reshape(size, size).tolist()}


def figures(confusion: np.ndarray) -> dict[str, Any]:
    """The six figures of confusion matrices `(..., true, predicted)`. Macro means skip labels that never occur."""
    hits, true, said = confusion.diagonal(0, -2, -1), confusion.sum(-1), confusion.sum(-2)
    precision, recall, f1 = hits / said.clip(1), hits / true.clip(1), 2 * hits / (true + said).clip(1)
    occurring, total = (true + said > 0).sum(-1), true.sum(-1)
    return {
        "accuracy": hits.sum(-1) / total,
        "f1": f1.sum(-1) / occurring,
        "precision": precision.sum(-1) / occurring,
        "recall": recall.sum(-1) / occurring,
        "weighted_f1": (f1 * true).sum(-1) / total,
        "weighted_precision": (precision * true).sum(-1) / total,
    }


def _unit_pairs(first: Any, second: Any) -> tuple[np.ndarray, np.ndarray]:
    first, second = np.asarray(first, float), np.asarray(second, float)
    if first.shape != second.shape or first.ndim != 2 or len(first) < 2:
        raise InputError(
            f"A distance takes two arrays of one shape (2 or more clips, size), not {first.shape} and {second.shape}."
        )
    step = -(-len(first) // MOST_POINTS)
    return normalize(first[::step]), normalize(second[::step])


def earth_movers_distance(first: Any, second: Any) -> float:
    """The mean distance under the best matching of two sets of vectors, scaled to unit length: from 0 to 2."""
    distances = cdist(*_unit_pairs(first, second))
    return float(distances[linear_sum_assignment(distances)].mean())


def proxy_a_distance(first: Any, second: Any) -> float:
    """`2 (1 - 2 e)`, where `e` is the held-out error of a linear SVM that tells the two sets apart: from 0 to 2."""
    first, second = _unit_pairs(first, second)
    sides, clips = np.repeat([0, 1], len(first)), np.tile(np.arange(len(first)), 2)
    right = cross_val_score(LinearSVC(random_state=0), np.r_[first, second], sides, groups=clips, cv=GroupKFold(2))
    return float(max(2 * (2 * right.mean() - 1), 0))
