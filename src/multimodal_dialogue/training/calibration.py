"""Fitting calibrated scores and thresholds on held-out scenes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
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
        family: Calibration(**_fit_onsets(scored, config, family), **_fit_windows(scored, config, family))
        for family in config.spoken_families
    }


def store(config: MixerConfig, kind: str, fits: Mapping[str, Any]) -> None:
    """Keep each family's calibration, a dataclass, in the config."""
    rounded = {family: {name: round(value, 4) for name, value in asdict(fit).items()} for family, fit in fits.items()}
    config.calibration = (config.calibration or {}) | {kind: rounded}


def _fit_onsets(scored: Sequence[Scored], config: MixerConfig, family: str) -> dict[str, float]:
    evidence, outcomes, typed, positives = [], [], [], 0
    for scores, events in scored:
        found = [
            {"label": candidate.family, "start": candidate.start, "candidate": candidate}
            for candidate in find_candidates(scores, config)
        ]
        matching = match_events(found, [event for event in events if event["start"] >= 0], family)
        positives += len(matching.hits) + len(matching.misses)
        evidence += [e["candidate"].evidence for e in [*(hit for hit, _ in matching.hits), *matching.false_alarms]]
        outcomes += [True] * len(matching.hits) + [False] * len(matching.false_alarms)
        typed += [(hit["candidate"].logits, reference["label"]) for hit, reference in matching.hits]
    names = ("slope", "voice_slope", "holder_slope", "liveliness_slope", "intercept", "threshold")
    fitted = fit_chances(np.reshape(evidence, (-1, 4)), np.array(outcomes), positives)
    return dict(zip(names, fitted, strict=True)) | fit_types(typed, config, family)


def fit_types(typed: Sequence[tuple[np.ndarray, str]], config: MixerConfig, family: str) -> dict[str, float]:
    """From events' logits and true labels, the calibration of a family of two types, which count as equally common."""
    labels = [config.labels[index] for index in config.families[family]]
    known = [(logits, label) for logits, label in typed if label in labels]
    if not len(labels) == len({label for _, label in known}) == 2:
        return {}
    margins, firsts = [logits[:1] - logits[1:] for logits, _ in known], [label == labels[0] for _, label in known]
    fit = LogisticRegression(C=100, class_weight="balanced").fit(margins, firsts)
    return {"type_slope": float(fit.coef_[0, 0]), "type_intercept": float(fit.intercept_[0])}


def _fit_windows(scored: Sequence[Scored], config: MixerConfig, family: str) -> dict[str, float]:
    logits, outcomes, positives = [], [], 0
    for scores, events in scored:
        best, ends = family_logits(scores.windows, config.families[family]).max(1), np.arange(len(scores.windows)) + 1
        positive, unscored = family_windows(events, family, ends), family_windows(events, UNSCORED, ends)
        asked = (positive | ~unscored) & (best > NEVER + 1)
        logits += list(best[asked])
        outcomes += list(positive[asked])
        positives += int(positive.sum())
    fitted = fit_chances(np.array(logits)[:, None], np.array(outcomes), positives)
    return dict(zip(("window_slope", "window_intercept", "window_threshold"), fitted, strict=True))


def fit_chances(evidence: np.ndarray, outcomes: np.ndarray, positives: int) -> list[float]:
    """A slope for each column of evidence, the intercept and the threshold.

    Without examples of both outcomes, the logits in the first column stay as they are.
    """
    if len(set(outcomes)) < 2:
        return [*np.eye(evidence.shape[1])[0].tolist(), Calibration.intercept, Calibration.threshold]
    fit = LogisticRegression().fit(evidence, outcomes)
    kept = fit.predict_proba(evidence)[:, 1] >= THRESHOLDS[:, None]
    f1 = 2 * (kept & outcomes).sum(1) / (kept.sum(1) + positives)
    return [*fit.coef_[0].tolist(), float(fit.intercept_[0]), float(THRESHOLDS[f1 >= NEAR_BEST * f1.max()].max())]
