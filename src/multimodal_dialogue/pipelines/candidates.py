"""Possible onsets: the peaks of the onset head, with the evidence that calibration weighs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, special

from ..encoders.segmentation import FRAME_RATE
from ..models.mixer import MixerConfig
from ..models.mixer.listener_windows import AUDIBLE
from ..timeline import SPURT_GAP
from .scoring import Scores

FAINTEST = -4.0  # peaks below this logit are not candidates
EARLIEST = 0.3  # a voice in a recording's first moment may have begun before it
TOGETHER, CLEAR = 0.35, 0.6
HOLDER_SECONDS = 1.8
CONTEXT_SECONDS = 15


@dataclass(frozen=True)
class Candidate:
    """A possible onset.

    Attributes:
        logits: One for each label of its family.
        voice, holder: The peak activity of its own slot just after it, and of the others just before.
        liveliness: The log share of overlapped talk around it, over a longer span than a window. Where there is none,
            a doubtful second voice is usually the first one again.
    """

    start: float
    slot: int
    family: str
    logits: np.ndarray
    voice: float = 0.0
    holder: float = 0.0
    liveliness: float = 0.0

    @property
    def evidence(self) -> list[float]:
        """The family's logit, then the three cues."""
        return [float(np.logaddexp.reduce(self.logits)), self.voice, self.holder, self.liveliness]


def family_logits(logits: np.ndarray, ids: list[int]) -> np.ndarray:
    return np.logaddexp.reduce(logits[..., ids].astype(np.float32), axis=-1)


def find_candidates(scores: Scores, config: MixerConfig) -> list[Candidate]:
    """The possible onsets, in order.

    A faint voice is often shared out between two slots. So of peaks at one moment only the highest stays, unless both
    voices are clearly heard.
    """
    kept: list[Candidate] = []
    for peak in sorted(_peaks(scores, config), key=lambda peak: peak.start):
        if kept and peak.start - kept[-1].start < TOGETHER and min(kept[-1].voice, peak.voice) < CLEAR:
            kept[-1] = max(kept[-1], peak, key=lambda one: one.evidence[0])
        else:
            kept.append(peak)
    return kept


def _peaks(scores: Scores, config: MixerConfig) -> Iterator[Candidate]:
    """The peaks of each slot. One voice's onset goes to the likeliest family alone."""
    from scipy import signal  # slow to import

    rate, families = scores.onset_rate, list(config.spoken_families.items())
    liveliness = _liveliness(scores.activity, rate)
    for slot in range(scores.onsets.shape[1]):
        logits = np.stack([family_logits(scores.onsets[:, slot], ids) for _, ids in families], axis=1)
        for peak in signal.find_peaks(logits.max(1), FAINTEST, distance=max(SPURT_GAP * rate, 1))[0]:
            index = int(logits[peak].argmax())
            near = np.arange(max(peak - rate // 4, 0), min(peak + rate // 4 + 1, len(logits)))
            start = float((np.average(near, weights=special.expit(logits[near, index])) + 0.5) / rate)
            frame = round(start * FRAME_RATE)
            voice = float(scores.activity[frame:][: round(SPURT_GAP * FRAME_RATE), slot].max(initial=0))
            if start >= EARLIEST and voice > AUDIBLE:
                before = scores.activity[: frame + 1][-round(HOLDER_SECONDS * FRAME_RATE) :]
                family, ids = families[index]
                own, holder = scores.onsets[peak, slot, ids].astype(np.float32), float(np.delete(before, slot, 1).max())
                yield Candidate(start, slot, family, own, voice, holder, float(liveliness[peak]))


def _liveliness(activity: np.ndarray, rate: int) -> np.ndarray:
    """At each frame of the onset head. The nearest second is left out, so that an event does not vouch for itself."""
    overlapped = (activity[np.arange(len(activity) * rate // FRAME_RATE) * FRAME_RATE // rate] > 0.5).sum(1) > 1
    distance = np.arange(-3 * CONTEXT_SECONDS * rate, 3 * CONTEXT_SECONDS * rate + 1) / rate
    kernel = np.exp(-0.5 * (distance / CONTEXT_SECONDS) ** 2) * (np.abs(distance) > 1) / rate
    seconds, of = (
        ndimage.convolve1d(values.astype(np.float32), kernel, mode="constant")
        for values in (overlapped, np.ones_like(overlapped))
    )
    return np.log((seconds + 0.1) / (of + 5))  # the added seconds keep a short clip near a usual share
