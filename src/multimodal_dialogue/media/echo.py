"""Blind removal of a voice's own echo, which a segmentation model would take for a second speaker."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import fft, ndimage

from .audio import SAMPLE_RATE, in_blocks

DELAYS = slice(int(0.06 * SAMPLE_RATE), int(1.05 * SAMPLE_RATE))
BLOCK = 30 * SAMPLE_RATE
CONTEXT = 32 * SAMPLE_RATE
FRAME = 320
SIGNIFICANCE = 7  # in standard deviations of the cepstrum; 16,000 lags of noise stay below it


def with_context(pieces: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, int]]:
    """Each block after the sound that may echo into it, and how many of those samples are the block's own."""
    context = np.zeros(0, np.float32)
    for block in in_blocks(pieces, BLOCK):
        context = np.concatenate([context[len(block) - CONTEXT :], block])
        yield context, len(block)


def cancel_echo(samples: np.ndarray) -> np.ndarray:
    """Take an echo out of a stretch of sound. Sound with no echo passes unchanged.

    An echo multiplies the spectrum by `1 + H`. That adds `log(1 + H)` to its logarithm, which stands out in the
    cepstrum at lags where speech leaves only noise. Those lags alone give the inverse filter.
    """
    if len(samples) < 2 * DELAYS.stop or not np.ptp(samples):
        return samples
    size = 1024 * fft.next_fast_len(-(-(len(samples) + DELAYS.stop) // 1024), real=True)  # twos are the fastest factors
    spectrum = fft.rfft(samples, size)
    magnitude = np.abs(spectrum)
    cepstrum = fft.irfft(np.log(magnitude + 1e-3 * magnitude.mean()), size)[DELAYS]
    noise = 1.48 * np.median(np.abs(cepstrum))
    peaks = np.abs(cepstrum) > max(SIGNIFICANCE * noise, 0.005)
    if not peaks.any():
        return samples
    path = np.zeros(size, np.float32)
    path[DELAYS] = 2 * cepstrum * ndimage.maximum_filter1d(peaks, 49)
    echo = fft.irfft(spectrum * (1 - np.exp(-fft.rfft(path))), size)[: len(samples)]
    return samples - _local_gain(samples, echo) * echo


def _local_gain(samples: np.ndarray, echo: np.ndarray) -> np.ndarray:
    """How much of the predicted echo is there at each moment: often only one side of a call has one."""
    heard, predicted = (np.diff(x, prepend=x[0])[: len(x) // FRAME * FRAME].reshape(-1, FRAME) for x in (samples, echo))
    power = np.square(predicted).sum(1, dtype=np.float64)
    weight = 1 / (np.square(heard).sum(1) + power + 1e-3 * power.mean() + 1e-30)
    found, expected = (ndimage.gaussian_filter1d(weight * x, 12) for x in ((heard * predicted).sum(1), power))
    gain = np.clip(found / (expected + 1e-6), 0, 4)
    return np.interp(np.arange(len(samples)), (np.arange(len(gain)) + 0.5) * FRAME, gain).astype(np.float32)
