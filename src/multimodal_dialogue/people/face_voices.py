"""Who speaks, by the movement of their lips, and so which face goes with which voice."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from scipy import ndimage

from ..encoders.face_traces import FACE_RATE, MOUTH, PITCH, Trace, frames_of

# In face widths. Landmarks' noise can pass the first; the cap keeps one yawn or grin from counting as talk.
STIRRING, TALKING, LARGEST_FLUTTER = 0.0025, 0.0055, 0.01
EVIDENCE = 0.8  # seconds of lips and voice together
LEAST_FIT, MARGIN, CHANCE = 0.45, 0.2, 0.3


def lip_flutter(traces: Sequence[Trace]) -> np.ndarray:
    """How far the lips open and close at the pace of syllables, at each frame of the traces."""
    flutter = []
    for trace in traces:
        both = trace.values[:, [MOUTH, PITCH]].T
        mouth, pitch = both - ndimage.gaussian_filter1d(both, 1.2, mode="nearest")
        # Parted lips seem to open and close with a nod.
        mouth -= pitch * _around(mouth * pitch, 2) / (_around(pitch**2, 2) + 0.02)
        flutter.append(_around(np.abs(mouth).clip(max=LARGEST_FLUTTER), 1))
    return np.concatenate(flutter)


def tie_voices(faces: Sequence[Sequence[Trace]], voices: Mapping[str, np.ndarray]) -> dict[int, str]:
    """The voice of each face that clearly has one.

    Faces that are never in view together may share a voice: they are one person, seen from two cameras.

    Args:
        faces: Each face's traces.
        voices: Whether each voice is heard, at each frame.
    """
    frames = [frames_of(traces) for traces in faces]
    claims: dict[int, tuple[float, str]] = {}
    for index, traces in enumerate(faces):
        flutter = lip_flutter(traces)
        fits = sorted(((_fit(flutter, heard[frames[index]]), name) for name, heard in voices.items()), reverse=True)
        if fits and fits[0][0] >= max(LEAST_FIT, fits[1][0] + MARGIN if len(fits) > 1 else 0):
            claims[index] = fits[0]
    unsure = set()
    for pair in combinations(claims, 2):
        (one, name), (other, other_name) = (claims[index] for index in pair)
        if name == other_name and len(np.intersect1d(frames[pair[0]], frames[pair[1]], assume_unique=True)):
            unsure |= {index for index in pair if claims[index][0] < min(one, other) + MARGIN}
    return {index: name for index, (_, name) in claims.items() if index not in unsure}


def _fit(flutter: np.ndarray, heard: np.ndarray) -> float:
    """How well lips and a voice agree, up to 1.

    It is their correlation. Some silence and stillness is added for a face that is shown only while it speaks. A few
    words can agree by chance, so they must agree better.
    """
    together = ((flutter > STIRRING) & heard).sum() / FACE_RATE
    if together < EVIDENCE:
        return 0.0
    rest = np.zeros(FACE_RATE + len(flutter) // 4 * bool(heard.mean() > 0.8))
    speech = _around(heard.astype(np.float32), 1)
    return float(np.corrcoef(np.r_[flutter.clip(max=TALKING), rest], np.r_[speech, rest])[0, 1] - CHANCE / together)


def _around(values: np.ndarray, seconds: float) -> np.ndarray:
    return ndimage.uniform_filter1d(values, round(seconds * FACE_RATE) + 1)
