"""The movements of a simulated head. Each is a curve, or rows of the six `POSE` values, at `FINE_RATE`."""

import numpy as np
from scipy import ndimage

from ...encoders.face_traces import PITCH, ROLL, SIZE, YAW, X, Y
from ...models.mixer.face_windows import DEGREES_PER_WIDTH

FINE_RATE = 50
POSE = 6  # pitch, yaw and roll in degrees, x and y in face widths, and log size


def between(rng: np.random.Generator, low: float, high: float) -> float:
    """A draw that is even on a log scale."""
    return float(low * (high / low) ** rng.random())


def drift(rng: np.random.Generator, count: int, pace: float, columns: int = 1) -> np.ndarray:
    """Smooth noise of about unit spread that turns `pace` times a second, shape `(count, columns)`."""
    knots = rng.standard_normal((int(count / FINE_RATE * pace) + 4, columns))
    at = 1 + rng.random() + np.arange(count) * pace / FINE_RATE
    index, eased = at.astype(int), _eased(at % 1)[:, None]
    return knots[index] * (1 - eased) + knots[np.minimum(index + 1, len(knots) - 1)] * eased


def _eased(share: np.ndarray) -> np.ndarray:
    return (1 - np.cos(np.pi * share.clip(0, 1))) / 2


def plateau(rise: float, hold: float, fall: float) -> np.ndarray:
    """From 0 to 1 and back."""
    time = np.arange(round((rise + hold + fall) * FINE_RATE) + 1) / FINE_RATE
    return _eased(time / rise) - _eased((time - rise - hold) / fall)


def swings(rng: np.random.Generator, seconds: float, pace: float) -> np.ndarray:
    """Uneven strokes away and back, about `pace` pairs a second and 1 deep, that begin and end at 0."""
    strokes = 2 * max(round(seconds * pace), 1)
    fading = rng.uniform(0.6, 1) if strokes < 12 else 1
    depths = np.exp(rng.normal(0, rng.uniform(0, 0.25), strokes + 1)) * fading ** (np.arange(strokes + 1) / 2)
    overshoot = rng.choice([0, rng.uniform(0, 0.5)])
    turning = np.where(np.arange(strokes + 1) % 2, 1 - overshoot * (strokes > 2), -overshoot) * depths
    turning[[0, -1]] = 0
    if strokes < 8 and rng.random() < 0.25:  # a small lift before the first stroke
        turning = np.r_[0, -rng.uniform(0.1, 0.6), turning[1:]]
    times = np.r_[0, np.exp(rng.normal(0, 0.17, len(turning) - 1)).cumsum()]
    at = np.interp(np.linspace(0, times[-1], max(round(seconds * FINE_RATE), 3)), times, np.arange(len(times)))
    index = np.minimum(at.astype(int), len(turning) - 2)
    return turning[index] + np.diff(turning)[index] * _eased(at - index)


def about_neck(angles: np.ndarray, lever: float) -> np.ndarray:
    """Poses from pitch, yaw and roll, with the face carried along."""
    pose = np.zeros((len(angles), POSE))
    pose[:, :3] = angles
    pose[:, X] = lever * (0.7 * angles[:, YAW] + 0.6 * angles[:, ROLL]) / DEGREES_PER_WIDTH
    pose[:, Y] = lever * angles[:, PITCH] / DEGREES_PER_WIDTH
    return pose


def nod(rng: np.random.Generator, curve: np.ndarray, lever: float) -> np.ndarray:
    direction = np.r_[1, rng.normal(0, rng.choice([0.03, 0.15, 0.3]), 2)]
    pose = about_neck(curve[:, None] * direction, lever * between(rng, 0.75, 1.3))
    pose[:, Y] = ndimage.shift(pose[:, Y], rng.normal(0, 0.02) * FINE_RATE, order=1)
    pose[:, SIZE] = curve * rng.normal(0.001, 0.0015)
    return pose


def sideways(rng: np.random.Generator, curve: np.ndarray, lever: float, axis: int = YAW) -> np.ndarray:
    """A turn, shake or tilt. A real one is never level: the head travels on a slope, in an arc, or dips on the way."""
    reach, speed = np.abs(curve).max() + 1e-6, np.gradient(curve)
    dip = np.abs(speed) / (np.abs(speed).max() + 1e-6) * reach
    crosstalk = np.column_stack([curve, curve**2 / reach, dip, dip * np.sign(speed)])
    angles = crosstalk @ (rng.normal(0, rng.choice([0.03, 0.1, 0.18]), (4, 3)) * [[1], [1], [0.6], [0.4]])
    angles[:, axis] = curve
    return about_neck(angles, lever * between(rng, 0.5, 1.4))


def lean(rng: np.random.Generator, curve: np.ndarray) -> np.ndarray:
    """The body carries the head, which stays nearly level. `curve` is in face widths."""
    direction = rng.normal(0, [0, 4, 5, 0.6, 1, 0.4])
    direction[PITCH] = direction[Y] * DEGREES_PER_WIDTH * rng.normal(0, 0.06)
    return curve[:, None] * direction


def replay(rng: np.random.Generator, motion: np.ndarray, seconds: float) -> np.ndarray:
    """A piece of recorded motion at some speed and size, mirrored or reversed or neither."""
    speed = rng.uniform(14, 50) / FINE_RATE
    count = min(round(seconds * FINE_RATE), int((len(motion) - 1) / speed))
    at = rng.uniform(0, len(motion) - 1 - count * speed) + np.arange(count) * speed
    pose = np.column_stack([np.interp(at, np.arange(len(motion)), column) for column in motion.T])
    pose[:, [YAW, ROLL, X]] *= rng.choice([-1, 1])
    pose[:, [X, Y]] *= between(rng, 0.7, 2)
    return (pose - pose.mean(0))[:: rng.choice([-1, 1])] * between(rng, 0.25, 1.3)
