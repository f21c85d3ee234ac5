"""From scores to events. The `speaker` of each is its slot, until people are named."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from ..encoders.segmentation import FRAME_RATE
from ..models.mixer import MixerConfig
from ..models.mixer.listener_windows import AUDIBLE
from ..timeline import SPURT_GAP, Span
from ..windows import decode_windows, positive_runs
from .candidates import Candidate, family_logits, find_candidates
from .scoring import Scores

LONGEST = 300 * FRAME_RATE


@dataclass(frozen=True)
class Calibration:
    """Turns one family's logits into chances, and says which chance is enough.

    Attributes:
        slope, voice_slope, holder_slope, liveliness_slope, intercept: A logistic model of a candidate's evidence.
        type_slope, type_intercept: Scale the logits of the family's types, and shift the first type's.
        window_slope, window_intercept, window_threshold: For the paper's window head.
    """

    slope: float = 1.0
    voice_slope: float = 0.0
    holder_slope: float = 0.0
    liveliness_slope: float = 0.0
    intercept: float = 0.0
    threshold: float = 0.5
    type_slope: float = 1.0
    type_intercept: float = 0.0
    window_slope: float = 1.0
    window_intercept: float = 0.0
    window_threshold: float = 0.5

    def chance(self, candidate: Candidate) -> float:
        slopes = [self.slope, self.voice_slope, self.holder_slope, self.liveliness_slope]
        return float(special.expit(np.dot(slopes, candidate.evidence) + self.intercept))

    def types(self, logits: np.ndarray) -> np.ndarray:
        return self.type_slope * logits.astype(np.float32) + self.type_intercept * (np.arange(len(logits)) == 0)

    @classmethod
    def stored(cls, config: MixerConfig, kind: str) -> dict[str, "Calibration"]:
        """Each family's calibration for a kind of input. A model with none gives its raw chances."""
        fitted = (config.calibration or {}).get(kind, {})
        return {family: cls(**fitted.get(family, {})) for family in config.spoken_families}


def input_kind(streams: Sequence[str]) -> str:
    """The name under which the calibration for one mixed channel with these streams is stored."""
    return "+".join("mixed" if name == "activity" else name for name in streams)


def decode_onsets(
    scores: Scores, config: MixerConfig, calibrations: dict[str, Calibration], duration: float
) -> Iterator[dict[str, Any]]:
    """Events from the onset head. Each lasts as long as its voice keeps talking."""
    for candidate in find_candidates(scores, config):
        fit = calibrations[candidate.family]
        score = fit.chance(candidate)
        if score >= fit.threshold:
            span = Span(candidate.start, min(_spurt_end(scores, candidate), duration))
            types = fit.types(candidate.logits)
            overlap = _overlap(scores, candidate.slot, span)
            yield event_record(config, candidate.family, types, span, score, overlap) | {"speaker": candidate.slot}


def decode_paper_windows(
    scores: Scores, config: MixerConfig, calibrations: dict[str, Calibration], duration: float
) -> Iterator[dict[str, Any]]:
    """Events from the paper's window head, in whole seconds."""
    for family, ids in config.spoken_families.items():
        fit, logits = calibrations[family], family_logits(scores.windows, ids)
        chances = special.expit(fit.window_slope * logits.max(1) + fit.window_intercept)
        positive = chances >= fit.window_threshold
        for span, (first, stop) in zip(decode_windows(positive, duration), positive_runs(positive), strict=False):
            best = first + chances[first:stop].argmax()
            slot = int(logits[best].argmax())
            types = fit.types(scores.windows[best, slot, ids])
            overlap = _overlap(scores, slot, span)
            yield event_record(config, family, types, span, chances[best], overlap) | {"speaker": slot}


DECODERS = {"onsets": decode_onsets, "windows": decode_paper_windows}


def typed(config: MixerConfig, family: str, types: np.ndarray) -> dict[str, Any]:
    """An event's `label` and `type_score`, from the calibrated logits of its family's types."""
    chance = round(float(special.softmax(types).max()), 3) if len(types) > 1 else None
    return {"label": config.labels[config.families[family][int(types.argmax())]], "type_score": chance}


def event_record(
    config: MixerConfig, family: str, types: np.ndarray | None, span: Span, score: float, overlap: float | None
) -> dict[str, Any]:
    """With no `types`, `family` is the label itself."""
    kind = {"label": family, "type_score": None} if types is None else typed(config, family, types)
    return {
        "label": kind["label"],
        "start": round(span.start, 2),
        "end": round(span.end, 2),
        "score": round(float(score), 3),
        "type_score": kind["type_score"],
        "speaker": None,
        "addressee": None,
        "overlap": overlap and round(min(overlap, round(span.end, 2) - round(span.start, 2)), 2),
        "cue": None,
    }


def _spurt_end(scores: Scores, onset: Candidate) -> float:
    """Where the voice next pauses. A faint one is measured against its own peak."""
    ahead = scores.activity[round(onset.start * FRAME_RATE) :][:LONGEST, onset.slot]
    frames = np.flatnonzero(ahead >= onset.voice / 2)
    last = frames[np.argmax(np.diff(frames, append=np.inf) >= SPURT_GAP * FRAME_RATE)]
    return onset.start + max(float(last + 1) / FRAME_RATE, 0.1)


def _overlap(scores: Scores, slot: int, span: Span) -> float:
    first = round(span.start * FRAME_RATE)
    activity = scores.activity[first : round(span.end * FRAME_RATE)]
    own = activity[:, slot] >= max(min(activity[:, slot].max(initial=0) / 2, 0.5), AUDIBLE / 2)
    return float((own & (np.delete(activity, slot, axis=1).max(1) > 0.5)).sum() / FRAME_RATE)
