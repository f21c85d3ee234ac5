"""Whether a recording's channels may each hold one person, or all hold everyone."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from ..media.audio import PIECE, AudioReader, in_blocks
from .crosstalk import Crosstalk, band_levels

SEPARATE = 24  # decibels of swing; voices placed left and right in ordinary stereo give less
OPENING = 6  # pieces
MOST_PIECES = 720


def channel_count(audio: AudioReader) -> int:
    """As many as its first sound has."""
    return next((len(piece) for piece in audio.channels() if piece.any()), 1)


def by_channel(piece: np.ndarray, count: int) -> np.ndarray:
    """From `(channels, frames)` to `(frames, count)`, also where a file changes its number of channels midway."""
    return piece[np.arange(count) % len(piece)].T


def open_alike(audio: AudioReader, count: int) -> bool:
    """Whether all channels hear the same in the first minute, as in ordinary stereo."""
    blocks = in_blocks((by_channel(piece, count) for piece in audio.channels()), PIECE)
    levels = np.concatenate([band_levels(block) for block in islice(blocks, OPENING)])
    return bool(np.ptp(levels.max((0, 2))) < SEPARATE and Crosstalk(levels.swapaxes(0, 1)).swing < SEPARATE)


class Survey:
    """Notes the channels' levels as they pass: all through a recording of up to two hours, and evenly over a longer."""

    def __init__(self, count: int) -> None:
        self.count, self.levels = count, list[np.ndarray]()

    def passing(self, pieces: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        every = 1
        for number, piece in enumerate(pieces):
            if len(self.levels) == MOST_PIECES:
                self.levels, every = self.levels[::2], 2 * every
            if number % every == 0:
                self.levels.append(band_levels(by_channel(piece, self.count)))
            yield piece

    @property
    def may_be_separate(self) -> bool:
        return Crosstalk(np.concatenate(self.levels).swapaxes(0, 1)).swing >= SEPARATE
