"""When each microphone carries a sound of its own, not a neighbour's voice or its echo down a line."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
from scipy import fft, ndimage

from ..encoders.segmentation import FRAME_RATE, SAMPLES_PER_FRAME
from ..media.audio import SAMPLE_RATE

EDGES = np.array([100, 350, 700, 1200, 2000, 3800]) * SAMPLES_PER_FRAME // SAMPLE_RATE
BANDS, SILENCE = len(EDGES) - 1, -140.0

# In decibels:
ABOVE_FLOOR, RANGE = 10, 30  # a channel is active this far above its noise, and within this of its loudest
QUIETEST_WORD = 18  # below a person's usual speech; breaths and muttering are quieter
TWO_SOURCES = 12  # the least by which two channels' balance must swing for each to hear someone of its own
MARGIN = 7  # by which a leak may exceed its usual strength
DECAY = 2.0  # per frame, of a leak's reverberation

FOLLOWS, BEYOND_CHANCE = 0.25, 5  # a correlation; and its least size, times the root of the frames that it rests on
LONGEST_ECHO = FRAME_RATE
FEWEST = FRAME_RATE // 8  # frames that count as evidence


def band_levels(channels: np.ndarray) -> np.ndarray:
    """Decibels of shape `(frames, channels, bands)` at `FRAME_RATE`, for samples of shape `(frames, channels)`."""
    frames = np.pad(channels.T, ((0, 0), (0, -len(channels) % SAMPLES_PER_FRAME)))
    window = np.minimum(2 * np.hanning(SAMPLES_PER_FRAME), 1).astype(np.float32)
    power = np.square(np.abs(fft.rfft(frames.reshape(len(frames), -1, SAMPLES_PER_FRAME) * window)))
    return _decibels(np.add.reduceat(power, EDGES, axis=-1)[..., :-1]).swapaxes(0, 1).astype(np.float16)


def _decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + 10 ** (SILENCE / 10))


def _power(levels: np.ndarray) -> np.ndarray:
    return 10 ** (levels.astype(np.float32) / 10)


def _ringing(levels: np.ndarray) -> np.ndarray:
    """The levels, held for a frame each way and then dying away no faster than in a room."""
    ramp = np.arange(0, DECAY * len(levels), DECAY)
    ringing = ndimage.maximum_filter1d(levels.astype(np.float32), 3) + ramp
    np.maximum.accumulate(ringing, out=ringing)
    ringing -= ramp
    return ringing


def _extreme(values: np.ndarray, share: float) -> float:
    """The highest value that a `share` of them reach, and at least a few."""
    rank = max(int(share * len(values)), FEWEST)
    return float(np.partition(values, -rank)[-rank]) if len(values) >= rank else -np.inf


class Crosstalk:
    """Learns from a whole recording's levels how each channel leaks into the others.

    Microphones differ in gain, so the louder channel need not be the talker's. But the balance between two channels
    swings between two values as their people take turns, and the middle of that swing tells them apart.

    Args:
        levels: Each channel's from `band_levels`, shape `(frames, bands)`.

    Attributes:
        leads: Shape `(channels, frames)`: whether the loudest sound there is that channel's own.
        swing: The widest swing between two channels, in decibels.
    """

    def __init__(self, levels: Iterable[np.ndarray]) -> None:
        self.levels = list(levels)
        self.loudness = np.stack(
            [_decibels(ndimage.convolve1d(sum(map(_power, own.T)), [0.25, 0.5, 0.25])) for own in self.levels]
        )
        tops = [_extreme(own, 0.002) for own in self.loudness]
        least = np.maximum(np.quantile(self.loudness, 0.05, axis=1) + ABOVE_FLOOR, np.subtract(tops, RANGE))
        active = self.loudness > least[:, None]
        self.leads, self.swing = active.copy(), 0.0
        for one, other in combinations(range(len(active)), 2):
            balance = self.loudness[one] - self.loudness[other]
            high, low = _extreme(balance[active[one]], 0.01), -_extreme(-balance[active[other]], 0.01)
            if np.isfinite(high - low):
                self.swing = max(self.swing, high - low)
                # With no swing both hear the same, which is then the louder one's.
                middle = (high + low) / 2 if high - low >= TWO_SOURCES else np.inf if high + low < 0 else -np.inf
                self.leads[one] &= (balance > middle) | ~active[other]
                self.leads[other] &= (balance < middle) | ~active[one]

    def sounds(self, channel: int) -> np.ndarray:
        """Three rows: whether each frame has a sound of its own, one as loud as a word, and a leak."""
        if self.leads[channel].sum() < FEWEST:
            return np.zeros((3, self.leads.shape[1]), bool)
        following = {
            other: self._following(other, channel)
            for other, leads in enumerate(self.leads)
            if other != channel and leads.sum() >= FEWEST
        }
        own, noise = np.zeros_like(self.loudness[channel]), 0.0
        leaked = {other: np.zeros_like(own) for other in following}
        for band in range(BANDS):  # one at a time, since a long recording's take much memory
            heard = _power(self.levels[channel][:, band])
            floor = np.quantile(heard, 0.1)
            heard, noise = heard - floor, noise + floor
            unexplained = heard - 4 * floor
            for other, by_delay in following.items():
                leak = 10 ** (MARGIN / 10) * self._leak(other, band, heard, int(by_delay.argmax()))
                leaked[other] += leak
                unexplained -= leak
            own += unexplained.clip(0)
        own, leaking = _decibels(own), np.zeros(len(own), bool)
        for other, by_delay in following.items():
            # Steady music also fits a leak's strength, but it does not rise and fall with the other's voice.
            leaking |= (leaked[other] > 2 * noise) & (by_delay.max() > FOLLOWS)
        level = _extreme(self.loudness[channel, self.leads[channel]], 0.1)
        present = (own > level - RANGE) & (own > self.loudness[channel] - 15)
        return np.stack([present, present & (own > level - QUIETEST_WORD), leaking])

    def _leak(self, source: int, band: int, heard: np.ndarray, echo: int) -> np.ndarray:
        """The power that `source` puts into a channel's band: at once, and again `echo` frames later."""
        sent = _power(_ringing(self.levels[source][:, band]))
        leads = self.leads[source]
        clear = leads & (self.loudness[source] >= np.median(self.loudness[source, leads]))
        leak = np.zeros_like(heard)
        for delay in {0, echo}:
            late, when = sent[: len(sent) - delay], clear[: len(sent) - delay]
            if when.any():
                strength = np.quantile(heard[delay:][when] / late[when], 0.6)
                np.maximum(leak[delay:], late * strength, out=leak[delay:])
        return leak

    def _following(self, source: int, channel: int) -> np.ndarray:
        """For each delay, the correlation of the two's changes of loudness, or 0 where it may be chance."""
        sent, heard = ((own[2:] - own[:-2]).clip(-9, 9) for own in self.loudness[[source, channel]])
        when = self.leads[source, 1:-1].astype(np.float32)
        sent, squares = sent * when, heard**2
        lags = ((slice(len(sent) - lag), slice(lag, None)) for lag in range(min(LONGEST_ECHO, len(sent))))
        power = sent @ sent
        found = np.array([sent[a] @ heard[b] / np.sqrt(power * (when[a] @ squares[b]) + 1) for a, b in lags])
        return found * (found > BEYOND_CHANCE / np.sqrt(self.leads[source].sum()))
