"""From a face's trace to its nods and smiles."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage, special

from ..encoders.batching import in_even_batches
from ..encoders.face_traces import FACE_RATE
from ..models.mixer import MixerConfig, MixerForDialogueEvents
from ..models.mixer.face_windows import TOKENS, face_features, face_windows
from ..timeline import CUES, Span
from ..windows import positive_runs
from .scoring import frame_weights

FAINTEST, EDGE = -2.0, 0.5  # logits: of the weakest candidate, and of the frames that a clear one spans
JOIN = 1.0  # seconds; nods or smiles closer than this are one


@dataclass(frozen=True)
class Cue(Span):
    """A nod or smile, with its peak logit."""

    logit: float


@dataclass(frozen=True)
class CueCalibration:
    """Turns a cue's logit into the chance that it happened, and says which chance is enough."""

    slope: float = 1.0
    intercept: float = 0.0
    threshold: float = 0.5

    def chance(self, cue: Cue) -> float:
        return float(special.expit(self.slope * cue.logit + self.intercept))

    @classmethod
    def stored(cls, config: MixerConfig, name: str) -> "CueCalibration":
        return cls(**(config.calibration or {}).get("video", {}).get(name, {}))


def score_trace(model: MixerForDialogueEvents, values: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """The logit that each of `CUES` is under way at each frame, averaged over the windows that hold the frame."""
    features, ids = face_features(values, rest), [model.config.labels.index(name) for name in CUES]
    firsts, trust = np.arange(2 * FACE_RATE - TOKENS, len(values) - FACE_RATE, FACE_RATE), frame_weights(TOKENS)
    sums = np.zeros((len(values) + 2 * TOKENS, len(ids) + 1), np.float32)  # the last column sums the weights

    def run(batch: np.ndarray) -> torch.Tensor:
        return model(video=torch.from_numpy(face_windows(features, batch)).to(model.device)).frame_logits[..., ids]

    for first, logits in zip(firsts + TOKENS, in_even_batches(run, firsts), strict=True):
        sums[first : first + TOKENS] += np.c_[logits, np.ones(TOKENS)] * trust[:, None]
    return sums[TOKENS:-TOKENS, :-1] / sums[TOKENS:-TOKENS, -1:]


def find_cues(logits: np.ndarray, first: int = 0) -> list[Cue]:
    """The candidates in one cue's logits, which begin at frame `first`."""
    smooth, cues = ndimage.uniform_filter1d(logits, 3, mode="nearest"), []
    for start, stop in positive_runs(smooth > FAINTEST):
        part = smooth[start:stop]
        for low, high in positive_runs(part > min(EDGE, part.max() - 1)):
            begin, end = ((first + start + frame) / FACE_RATE for frame in (low, high))
            cues.append(Cue(begin, end, float(part[low:high].max())))
    return cues


def joined(cues: list[Cue]) -> list[Cue]:
    events: list[Cue] = []
    for cue in sorted(cues):
        if events and round(cue.start - events[-1].end, 3) < JOIN:
            last = events.pop()
            cue = Cue(last.start, max(last.end, cue.end), max(last.logit, cue.logit))
        events.append(cue)
    return events
