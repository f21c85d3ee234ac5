"""Fitting calibrated scores and thresholds on held-out scenes."""

from collections.abc import Iterator, Sequence
from typing import Any

import datasets
import numpy as np
from sklearn.linear_model import LogisticRegression

from ..data.features import read_row
from ..metrics.matching import family_windows, match_events
from ..models.mixer import MixerConfig, MixerForDialogueEvents
from ..pipelines.candidates import family_logits, find_candidates
from ..pipelines.decoding import Calibration
from ..pipelines.scoring import NEVER, Scores, score_features
from ..timeline import UNSCORED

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


def _fit_onsets(scored: Sequence[Scored], config: MixerConfig, family: str) -> list[float]:
    evidence, outcomes, margins, firsts, positives = [], [], [], [], 0
    labels = [config.labels[index] for index in config.families[family]]
    for scores, events in scored:
        found = [
            {"label": candidate.family, "start": candidate.start, "candidate": candidate}
            for candidate in find_candidates(scores, config)
        ]
        matching = match_events(found, [event for event in events if event["start"] >= 0], family)
        positives += len(matching.hits) + len(matching.misses)
        evidence += [e["candidate"].evidence for e in [*(hit for hit, _ in matching.hits), *matching.false_alarms]]
        outcomes += [True] * len(matching.hits) + [False] * len(matching.false_alarms)
        for hit, reference in matching.hits:
            if len(labels) == 2 and reference["label"] in labels:
                margins.append(hit["candidate"].logits[:1] - hit["candidate"].logits[1:])
                firsts.append(reference["label"] == labels[0])
    return _fit(np.reshape(evidence, (-1, 4)), np.array(outcomes), positives) + _fit_types(margins, firsts)


def _fit_types(margins: Sequence[np.ndarray], firsts: Sequence[bool]) -> list[float]:
    """Slope and intercept for a family of two types, which count as equally common."""
    if len(set(firsts)) < 2:
        return [Calibration.type_slope, Calibration.type_intercept]
    fit = LogisticRegression(C=100, class_weight="balanced").fit(margins, firsts)
    return [float(fit.coef_[0, 0]), float(fit.intercept_[0])]


def _fit_windows(scored: Sequence[Scored], config: MixerConfig, family: str) -> list[float]:
    logits, outcomes, positives = [], [], 0
    for scores, events in scored:
        best, ends = family_logits(scores.windows, config.families[family]).max(1), np.arange(len(scores.windows)) + 1
        positive, unscored = family_windows(events, family, ends), family_windows(events, UNSCORED, ends)
        asked = (positive | ~unscored) & (best > NEVER + 1)
        logits += list(best[asked])
        outcomes += list(positive[asked])
        positives += int(positive.sum())
    return _fit(np.array(logits)[:, None], np.array(outcomes), positives)


def _fit(evidence: np.ndarray, outcomes: np.ndarray, positives: int) -> list[float]:
    """A slope for each column of evidence, the intercept and the threshold.

    Without examples of both outcomes, the logits in the first column stay as they are.
    """
    if len(set(outcomes)) < 2:
        return [*np.eye(evidence.shape[1])[0].tolist(), Calibration.intercept, Calibration.threshold]
    fit = LogisticRegression().fit(evidence, outcomes)
    kept = fit.predict_proba(evidence)[:, 1] >= THRESHOLDS[:, None]
    f1 = 2 * (kept & outcomes).sum(1) / (kept.sum(1) + positives)
    return [*fit.coef_[0].tolist(), float(fit.intercept_[0]), float(THRESHOLDS[f1 >= NEAR_BEST * f1.max()].max())]
