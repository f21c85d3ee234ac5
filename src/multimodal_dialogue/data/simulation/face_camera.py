"""What a camera and the landmark model make of a simulated face."""

import numpy as np
from scipy import ndimage, signal

from ...encoders.face_traces import FACE_RATE, MOUTH, PITCH, ROLL, SIZE, SMILE, YAW, X, Y
from ...models.mixer.face_windows import DEGREES_PER_WIDTH, SMALL_FACE
from .head_movements import FINE_RATE, POSE, between, drift, plateau

FRAME_RATES = (6, 8, 10, 12, 15, 15, 20, 24, 25, 25, 30, 30, 30, 30)


class Camera:
    """
    Attributes:
        size: The face's width in pixels.
        noise: The spread of the error in pitch, in degrees.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self.size = rng, between(rng, 22, 400)
        self.noise = between(rng, 0.06, 0.4) * (1 + (SMALL_FACE / self.size) ** 2 * rng.uniform(0.5, 2))

    def film(self, truth: np.ndarray) -> np.ndarray:
        """Rows of `MEASURES` at `FACE_RATE`, from an actor's at `FINE_RATE`."""
        rng, values = self.rng, truth.copy()
        self._disturb(values)
        ticks, rate = np.arange(len(values) * FACE_RATE // FINE_RATE) / FACE_RATE, rng.choice(FRAME_RATES)
        shown = np.floor(ticks * rate + 1e-6) / rate
        values = values[np.rint(shown * FINE_RATE).astype(int)]
        measured = self._measured(values)
        values = self._mismeasure(values)[measured]
        taken = np.maximum(shown, ticks - 0.5 / FACE_RATE)
        values = np.column_stack([np.interp(ticks, taken, column) for column in values.T])
        values[:, SIZE] = self.size * np.exp(values[:, SIZE].clip(-1, 1))
        values[:, [X, Y]] = (np.diff(values[:, [X, Y]], axis=0, prepend=0) * values[:, [SIZE]]).cumsum(0)
        values[:, SMILE] = values[:, SMILE].clip(0, 1)
        return values.astype(np.float32)

    def _disturb(self, values: np.ndarray) -> None:
        """Camera shake, cuts that the tracker missed, blinks, and a camera that keeps the face centred."""
        rng, count = self.rng, len(values)
        if rng.random() < 0.1:
            values[:, [X, Y]] *= rng.uniform(-0.1, 0.4)
        if rng.random() < 0.3:
            pace, time = between(rng, 1, 9), np.arange(count)[:, None] / FINE_RATE
            waves = drift(rng, count, pace, 3) if rng.random() < 0.6 else np.sin(np.pi * pace * time + rng.random(3))
            bursts = (drift(rng, count, 0.5) * 3 + rng.uniform(-3, 3)).clip(0, 1)
            shake = waves * bursts * between(rng, 0.005, 0.12) * (rng.uniform(0, 1.2), 1, rng.uniform(0, 15))
            values[:, [X, Y, ROLL]] += shake
            values[:, [YAW, PITCH]] += shake[:, :2] * DEGREES_PER_WIDTH * rng.normal(0, 0.07, 2)
        for at in rng.integers(count, size=rng.poisson(0.7)):
            values[at:, :POSE] += rng.normal(0, [8, 10, 4, 0.15, 0.15, 0.08]) * between(rng, 0.2, 1)
        blink = plateau(0.1, 0.05, 0.15) * rng.normal(0, 0.4 + self.noise)
        for at in rng.integers(count - len(blink), size=rng.poisson(8)):
            values[at : at + len(blink), PITCH] += blink
            values[at : at + len(blink), Y] += blink * 0.15 / DEGREES_PER_WIDTH

    def _mismeasure(self, values: np.ndarray) -> np.ndarray:
        rng, small = self.rng, SMALL_FACE / self.size
        memory = rng.uniform(0, 0.7)
        errors = signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.standard_t(6, values.shape), axis=0)
        shift = self.noise * between(rng, 0.1, 0.45) / DEGREES_PER_WIDTH
        errors[:, Y] += errors[:, PITCH] * rng.uniform(-0.3, 0.8)
        smile = (0.003 + np.abs(values[:, SMILE] * (1 - values[:, SMILE])) * 0.1) * (0.3 + small) * rng.uniform(0, 2)
        values[:, SMILE] += errors[:, SMILE] * smile + values[:, PITCH].clip(0) * rng.choice([0, rng.uniform(0, 0.008)])
        if rng.random() < 0.5 * small**2:  # the lips of a small, lowered face curve as if they smiled
            lowered = values[:, PITCH] - np.median(values[:, PITCH]) - rng.uniform(5, 12)
            values[:, SMILE] += (lowered / 6).clip(0, 1) * rng.uniform(0.3, 0.8) * (1 + 0.2 * errors[:, SMILE])
        values[:, PITCH] *= 1 - rng.uniform(0, 0.4) * min(small, 1)
        values[:, PITCH] += values[:, MOUTH] * rng.normal(0, 12)
        if rng.random() < 0.35:  # the gap between parted lips is unsteady, and seems to close as the head goes down
            tilt = values[:, PITCH] - ndimage.gaussian_filter1d(values[:, PITCH], 2 * FACE_RATE)
            speed = np.abs(np.gradient(values[:, [PITCH, YAW]], axis=0)).sum(1).clip(max=5)
            shakiness = between(rng, 0.0007, 0.0025) * (1 + 1.5 * small) + speed * rng.uniform(0, 0.0015)
            gap = 0.03 + np.tanh(tilt / rng.uniform(4, 15)) * rng.normal(-0.012, 0.012)
            values[:, MOUTH] += (gap + errors[:, MOUTH] * shakiness).clip(0)
        else:
            values[:, MOUTH] += errors[:, MOUTH] * between(rng, 0.0001, 0.0015) * (1 + 2 * small)
            values[:, MOUTH] += np.tanh(values[:, PITCH] / 8) * rng.normal(0, 0.003)
        values[:, :POSE] += errors[:, :POSE] * [self.noise, 0.8 * self.noise, 0.4 * self.noise, shift, shift, 2 * shift]
        return values

    def _measured(self, values: np.ndarray) -> list[int]:
        """The frame whose measure stands at each frame: the tracker keeps its last of a face that has hardly moved."""
        least = self.rng.uniform(0, 0.008)
        watched, kept = (values[:, [PITCH, X, Y, SMILE, MOUTH]] * (0.005, 1, 1, 0.15, 0.6)).tolist(), [0]
        for index, row in enumerate(watched[1:], 1):
            moved = max(abs(now - then) for now, then in zip(row, watched[kept[-1]], strict=True))
            kept.append(index if moved > least else kept[-1])
        return kept
