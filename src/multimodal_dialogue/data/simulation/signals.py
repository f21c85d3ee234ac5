"""Level and envelope arithmetic on mono samples at `SAMPLE_RATE`."""

from typing import Any

import numpy as np

from ...media.audio import SAMPLE_RATE


def samples_in(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE)


def decibels(level: Any) -> Any:
    """The amplitude factor of a level in dB."""
    return np.exp(np.float32(level) * np.float32(np.log(10) / 20))


def rms(samples: np.ndarray) -> float:
    return float(np.sqrt(np.square(samples).mean()))


def normalized(samples: np.ndarray) -> np.ndarray:
    """At unit power."""
    return samples.astype(np.float32) / (rms(samples) + 1e-9)


def faded(samples: np.ndarray, rise: int, fall: int) -> np.ndarray:
    """With linear ramps of `rise` and `fall` samples at the ends."""
    index = np.arange(len(samples), dtype=np.float32)
    return samples * np.minimum(np.minimum(index / rise, index[::-1] / fall), 1)


def add_at(track: np.ndarray, sound: np.ndarray, seconds: float) -> None:
    """Mix `sound` into `track` in place. What falls outside is dropped."""
    offset = samples_in(seconds)
    first, last = max(offset, 0), min(offset + len(sound), len(track))
    if first < last:
        track[first:last] += sound[first - offset : last - offset]


def wobble(size: int, rate: float, rng: np.random.Generator) -> np.ndarray:
    """A random curve of about unit spread that turns `rate` times a second."""
    span = round(SAMPLE_RATE / rate)
    points = rng.standard_normal((size // span + 2, 1), np.float32)
    return (points[:-1] + np.diff(points, axis=0) * np.linspace(0, 1, span, dtype=np.float32)).ravel()[:size]
