"""The video stream: a face's movement, relative to its own rest, in windows."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from ...encoders.face_traces import FACE_RATE, MOUTH, PITCH, ROLL, SIZE, SMILE, YAW, Trace, X, Y
from ...windows import WINDOW_SECONDS

TOKENS = WINDOW_SECONDS * FACE_RATE
VIDEO_STREAM = {"tokens": TOKENS, "size": 20, "convolutions": 8}
DEGREES_PER_WIDTH = 60  # a head that turns this far about the neck carries its face about one width
RESTING_QUANTILE = 0.1
SMALL_FACE = 40  # pixels; landmarks are shaky at this width


def resting_face(traces: Sequence[Trace]) -> np.ndarray:
    """One person's smile and mouth at rest, over all that was seen of them."""
    return np.quantile(np.concatenate([trace.values[:, [SMILE, MOUTH]] for trace in traces]), RESTING_QUANTILE, axis=0)


def face_features(values: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """A token for each frame of a trace, shape `(frames, size)`.

    Position stands beside pitch because a nod moves both, while a shaking camera moves only the one, and the
    landmarks' noise mostly the other. Motion is compressed, so that slight and deep nods have much the same shape.
    """
    steps = np.diff(values, axis=0, prepend=values[:1])
    shifts = steps[:, [X, Y, SIZE]] * DEGREES_PER_WIDTH / values[:, [SIZE]]
    motion = np.concatenate([steps[:, [PITCH, YAW, ROLL]], shifts], axis=1)
    path = motion[:, :5].cumsum(0, dtype=np.float64)
    swing = path - ndimage.gaussian_filter1d(path, 0.5 * FACE_RATE, axis=0, mode="nearest")
    pose = values[:, [PITCH, YAW]] - np.median(values[:, [PITCH, YAW]], axis=0)
    columns = [
        np.arcsinh(motion / 0.5) / 2,
        np.arcsinh(swing / 0.7) / 2,
        np.tanh(pose / 25),
        3 * (values[:, SMILE] - rest[0]),
        3 * steps[:, SMILE],
        np.full(len(values), 2 * rest[0]),
        np.arcsinh((values[:, MOUTH] - rest[1]) / 0.02) / 2,
        np.arcsinh(steps[:, MOUTH] / 0.005) / 2,
        np.minimum(SMALL_FACE / values[:, SIZE], 2),
        np.ones(len(values)),  # zero outside the trace
    ]
    return np.column_stack(columns).astype(np.float32)


def face_windows(rows: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """The windows of a trace's rows that begin at the frames `firsts`, with zeros outside the trace."""
    frames = firsts[:, None] + np.arange(TOKENS)
    return rows[frames.clip(0, len(rows) - 1)] * ((frames >= 0) & (frames < len(rows)))[..., None]
