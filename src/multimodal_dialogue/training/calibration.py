"""Fitting calibrated scores and thresholds on held-out scenes."""

from collections.abc import Iterator, Sequence
from typing import Any

import datasets
import numpy as np
from scipy import special
from sklearn.linear_model import LogisticRegression

from ..data.features import read_row
from ..metrics.matching import match_events
from ..models.mixer import MixerConfig, MixerForDialogueEvents
from ..pipelines.decoding import Calibration, family_logits, find_candidates
from ..pipelines.scoring import NEVER, Scores, score_features
from ..timeline import UNSCORED, Span, family_of
from ..windows import label_windows

THRESHOLDS = np.linspace(0.05, 0.95, 37)
# F1 is flat around its peak. The top of that plateau gives up little of it, and has far fewer false alarms.
NEAR_BEST = 0.97

Scored = tuple[Scores, list[dict[str, Any]]]


def score_rows(model: MixerForDialogueEvents, features: datasets.Dataset, streams: Sequence[str]) -> Iterator[Scored]:
    """The scores and reference events of each scene that has these streams."""
    for index in range(len(features)):
        stored, events = read_row(features, index)
        if set(streams) <= set(stored):
            yield score_features(model, [{name: stored[name] for name in streams}]), events


def fit_calibrations(
    model: MixerForDialogueEvents, features: datasets.Dataset, streams: Sequence[str]
) -> dict[str, Calibration]:
    """For each family: logistic calibration, and the highest threshold whose F1 is near the best."""
    scored, config = list(score_rows(model, features, streams)), model.config
    return {
        family: Calibration(*_fit_onsets(scored, config, family), *_fit_windows(scored, config, family))
        for family in config.families
    }


def _fit_onsets(scored: Sequence[Scored], config: MixerConfig, family: str) -> tuple[float, float, float, float]:
    logits, outcomes, margins, positives = [], [], [], 0
    labels = [config.labels[index] for index in config.families[family]]
    for scores, events in scored:
        found = [
            {"label": labels[0], "start": candidate.start, "candidate": candidate}
            for candidate in find_candidates(scores, config)
            if candidate.family == family
        ]
        matching = match_events(found, [event for event in events if event["start"] >= 0], family)
        positives += len(matching.hits) + len(matching.misses)
        logits += [event["candidate"].logit for event in [*(hit for hit, _ in matching.hits), *matching.false_alarms]]
        outcomes += [True] * len(matching.hits) + [False] * len(matching.false_alarms)
        for hit, reference in matching.hits:
            if reference["label"] in labels:
                types, right = hit["candidate"].logits, labels.index(reference["label"])
                margins += list(types[right] - np.delete(types, right))
    type_slope = 1.0
    if margins:  # each margin counts for the right type, and its negation against
        both = np.r_[margins, np.negative(margins)][:, None]
        fit = LogisticRegression(fit_intercept=False).fit(both, np.arange(len(both)) < len(margins))
        type_slope = max(float(fit.coef_[0, 0]), 1e-3)
    return *_fit(np.array(logits), np.array(outcomes), positives), type_slope


def _fit_windows(scored: Sequence[Scored], config: MixerConfig, family: str) -> tuple[float, float, float]:
    logits, outcomes, positives = [], [], 0
    for scores, events in scored:
        best, ends = family_logits(scores.windows, config.families[family]).max(1), np.arange(len(scores.windows)) + 1
        positive, unscored = (
            label_windows((Span(e["start"], e["end"]) for e in events if family_of(e["label"]) == wanted), ends)
            for wanted in (family, UNSCORED)
        )
        asked = (positive | ~unscored) & (best > NEVER + 1)
        logits += list(best[asked])
        outcomes += list(positive[asked])
        positives += int(positive.sum())
    return _fit(np.array(logits), np.array(outcomes), positives)


def _fit(logits: np.ndarray, outcomes: np.ndarray, positives: int) -> tuple[float, float, float]:
    """Slope, intercept and threshold. Without examples of both outcomes, the logits stay as they are."""
    if len(set(outcomes)) < 2:
        return Calibration.slope, Calibration.intercept, Calibration.threshold
    fit = LogisticRegression().fit(logits[:, None], outcomes)
    slope, intercept = float(fit.coef_[0, 0]), float(fit.intercept_[0])
    kept = special.expit(slope * logits + intercept) >= THRESHOLDS[:, None]
    f1 = 2 * (kept & outcomes).sum(1) / (kept.sum(1) + positives)
    return slope, intercept, float(THRESHOLDS[f1 >= NEAR_BEST * f1.max()].max())
