"""From scores to events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import signal, special

from ..encoders.segmentation import FRAME_RATE
from ..models.mixer import MixerConfig
from ..models.mixer.listener_windows import AUDIBLE
from ..timeline import SPURT_GAP, Span
from ..windows import decode_windows, positive_runs
from .scoring import Scores

FAINTEST = -4.0  # peaks below this logit are not candidates
EARLIEST = 0.3  # a voice in a recording's first moment may have begun before it
TOGETHER, CLEAR = 0.35, 0.6
LONGEST = 300 * FRAME_RATE


@dataclass(frozen=True)
class Calibration:
    """Turns one family's logits into chances, and says which chance is enough.

    Attributes:
        slope, intercept, threshold: For the onset head.
        type_slope: Scales the logits of the family's types.
        window_slope, window_intercept, window_threshold: For the paper's window head.
    """

    slope: float = 1.0
    intercept: float = 0.0
    threshold: float = 0.5
    type_slope: float = 1.0
    window_slope: float = 1.0
    window_intercept: float = 0.0
    window_threshold: float = 0.5

    @classmethod
    def stored(cls, config: MixerConfig, kind: str) -> dict[str, "Calibration"]:
        """Each family's calibration for a kind of input. A model with none gives its raw chances."""
        fitted = (config.calibration or {}).get(kind, {})
        return {family: cls(**fitted.get(family, {})) for family in config.families}


def input_kind(streams: Sequence[str]) -> str:
    """The name under which the calibration for one mixed channel with these streams is stored."""
    return "+".join("mixed" if name == "activity" else name for name in streams)


@dataclass(frozen=True)
class Candidate:
    """A possible onset, with the logit of each label of its family."""

    start: float
    slot: int
    family: str
    logits: np.ndarray

    @property
    def logit(self) -> float:
        return float(np.logaddexp.reduce(self.logits))


def family_logits(logits: np.ndarray, ids: list[int]) -> np.ndarray:
    return np.logaddexp.reduce(logits[..., ids].astype(np.float32), axis=-1)


def find_candidates(scores: Scores, config: MixerConfig) -> list[Candidate]:
    """The possible onsets, in order.

    A faint voice is often shared out between two slots. So of peaks at one moment only the highest stays, unless both
    voices are clearly heard.
    """
    kept: list[Candidate] = []
    for peak in sorted(_peaks(scores, config), key=lambda peak: peak.start):
        together = kept and peak.start - kept[-1].start < TOGETHER
        if together and min(_opening(scores, one.slot, one.start).max() for one in (kept[-1], peak)) < CLEAR:
            kept[-1] = max(kept[-1], peak, key=lambda one: one.logit)
        else:
            kept.append(peak)
    return kept


def _peaks(scores: Scores, config: MixerConfig) -> Iterator[Candidate]:
    """The peaks of the onset head. One voice's onset goes to the likeliest family alone."""
    rate, families = scores.onset_rate, list(config.families.items())
    for slot in range(scores.onsets.shape[1]):
        logits = np.stack([family_logits(scores.onsets[:, slot], ids) for _, ids in families], axis=1)
        for peak in signal.find_peaks(logits.max(1), FAINTEST, distance=max(SPURT_GAP * rate, 1))[0]:
            index = int(logits[peak].argmax())
            near = np.arange(max(peak - rate // 4, 0), min(peak + rate // 4 + 1, len(logits)))
            start = float((np.average(near, weights=special.expit(logits[near, index])) + 0.5) / rate)
            if start >= EARLIEST and _opening(scores, slot, start).max(initial=0) > AUDIBLE:
                family, ids = families[index]
                yield Candidate(start, slot, family, scores.onsets[peak, slot, ids].astype(np.float32))


def decode_onsets(
    scores: Scores, config: MixerConfig, calibrations: dict[str, Calibration], duration: float
) -> Iterator[dict[str, Any]]:
    """Events from the onset head. Each lasts as long as its voice keeps talking."""
    for candidate in find_candidates(scores, config):
        fit = calibrations[candidate.family]
        score = special.expit(fit.slope * candidate.logit + fit.intercept)
        if score >= fit.threshold:
            span = Span(candidate.start, min(_spurt_end(scores, candidate.slot, candidate.start), duration))
            types = fit.type_slope * candidate.logits
            yield _event(config, candidate.family, types, span, score, _overlap(scores, candidate.slot, span))


def decode_paper_windows(
    scores: Scores, config: MixerConfig, calibrations: dict[str, Calibration], duration: float
) -> Iterator[dict[str, Any]]:
    """Events from the paper's window head, in whole seconds."""
    for family, ids in config.families.items():
        fit, logits = calibrations[family], family_logits(scores.windows, ids)
        chances = special.expit(fit.window_slope * logits.max(1) + fit.window_intercept)
        positive = chances >= fit.window_threshold
        for span, (first, stop) in zip(decode_windows(positive, duration), positive_runs(positive), strict=False):
            best = first + chances[first:stop].argmax()
            slot = int(logits[best].argmax())
            types = fit.type_slope * scores.windows[best, slot, ids].astype(np.float32)
            yield _event(config, family, types, span, chances[best], _overlap(scores, slot, span))


def _event(
    config: MixerConfig, family: str, types: np.ndarray, span: Span, score: float, overlap: float
) -> dict[str, Any]:
    return {
        "label": config.labels[config.families[family][int(types.argmax())]],
        "start": round(span.start, 2),
        "end": round(span.end, 2),
        "score": round(float(score), 3),
        "type_score": round(float(special.softmax(types).max()), 3) if len(types) > 1 else None,
        "speaker": None,
        "addressee": None,
        "overlap": round(min(overlap, round(span.end, 2) - round(span.start, 2)), 2),
        "cue": None,
    }


def _opening(scores: Scores, slot: int, start: float) -> np.ndarray:
    return scores.activity[round(start * FRAME_RATE) :][: round(SPURT_GAP * FRAME_RATE), slot]


def _talking(scores: Scores, slot: int, start: float) -> np.ndarray:
    """Whether the slot talks at each frame from `start` on. A faint voice is measured against its own peak."""
    return scores.activity[round(start * FRAME_RATE) :][:LONGEST, slot] >= _opening(scores, slot, start).max() / 2


def _spurt_end(scores: Scores, slot: int, start: float) -> float:
    frames = np.flatnonzero(_talking(scores, slot, start))
    last = frames[np.argmax(np.diff(frames, append=np.inf) >= SPURT_GAP * FRAME_RATE)]
    return start + max(float(last + 1) / FRAME_RATE, 0.1)


def _overlap(scores: Scores, slot: int, span: Span) -> float:
    first = round(span.start * FRAME_RATE)
    activity = scores.activity[first : round(span.end * FRAME_RATE)]
    own = activity[:, slot] >= max(min(activity[:, slot].max(initial=0) / 2, 0.5), AUDIBLE / 2)
    return float((own & (np.delete(activity, slot, axis=1).max(1) > 0.5)).sum() / FRAME_RATE)
