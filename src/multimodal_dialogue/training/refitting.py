"""Fitting scores and thresholds again on a user's validation recordings, which may hold few events."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, special

from ..data.own_labels import Row, within
from ..metrics.matching import match_events
from ..models.mixer import MixerConfig
from ..pipelines.candidates import Candidate
from ..pipelines.decoding import Calibration
from .calibration import NEAR_BEST, THRESHOLDS, fit_types

PRIOR = 2.0  # the cost of moving the slope or the intercept by one
PRIOR_EVENTS = 10  # the former threshold counts as much as this many events
LEAST_TYPED = 10


@dataclass
class Outcomes:
    """One family's candidates over some recordings: those that met an event, with its label, and those that did not."""

    hits: list[tuple[Candidate, str]]
    false_alarms: list[Candidate]
    events: int

    @classmethod
    def of(cls, found: Iterable[tuple[Row, Sequence[Candidate]]], family: str) -> "Outcomes":
        outcomes = cls([], [], 0)
        for row, candidates in found:
            if family in row["coded"]:
                records = ({"label": one.family, "start": one.start, "candidate": one} for one in candidates)
                matching = match_events(within(records, row), row["events"], family)
                outcomes.hits += [(hit["candidate"], event["label"]) for hit, event in matching.hits]
                outcomes.false_alarms += [record["candidate"] for record in matching.false_alarms]
                outcomes.events += len(matching.hits) + len(matching.misses)
        return outcomes

    def _chances(self, fit: Calibration) -> tuple[np.ndarray, np.ndarray]:
        candidates = [*(hit for hit, _ in self.hits), *self.false_alarms]
        return np.array([fit.chance(one) for one in candidates]), np.arange(len(candidates)) < len(self.hits)

    def f1(self, fit: Calibration, thresholds: np.ndarray) -> np.ndarray:
        chances, right = self._chances(fit)
        kept = chances >= thresholds[:, None]
        return 2 * (kept & right).sum(1) / np.maximum(kept.sum(1) + self.events, 1)

    def refitted(self, former: Calibration, config: MixerConfig, family: str) -> Calibration:
        """The former calibration, moved as far as these outcomes bear out."""
        if not self.hits:
            return former
        chances, right = self._chances(former)
        logits = special.logit(chances.clip(1e-9, 1 - 1e-9))
        own = np.array([one.evidence[0] for one in [*(hit for hit, _ in self.hits), *self.false_alarms]])

        def cost(moves: np.ndarray) -> float:
            moved = logits + moves[0] * own + moves[1]
            return np.logaddexp(0, np.where(right, -moved, moved)).sum() + PRIOR * moves @ moves

        slope, shift = optimize.minimize(cost, np.zeros(2), bounds=[(-former.slope / 2, None), (None, None)]).x
        fit = replace(former, slope=former.slope + float(slope), intercept=former.intercept + float(shift))
        f1 = self.f1(fit, THRESHOLDS)
        good = THRESHOLDS[f1 >= NEAR_BEST * f1.max()]
        move = (good[np.abs(good - former.threshold).argmin()] - former.threshold) * self.events
        fit = replace(fit, threshold=former.threshold + float(move) / (self.events + PRIOR_EVENTS))
        labels = [label for _, label in self.hits]
        if min(labels.count(config.labels[index]) for index in config.families[family]) < LEAST_TYPED:
            return fit
        return replace(fit, **fit_types([(hit.logits, label) for hit, label in self.hits], config, family))
