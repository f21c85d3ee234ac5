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
    levels = [band_levels(block) for block in islice(blocks, OPENING)]
    return bool(np.ptp(np.concatenate(levels).max((0, 2))) < SEPARATE and not _swings(levels))


class Survey:
    """Notes the channels' levels as they pass: all through a recording of up to two hours, and evenly over a longer.

    Attributes:
        may_be_separate: Whether they turned out to differ. The sound then stopped there.
    """

    def __init__(self, count: int) -> None:
        self.count, self.may_be_separate = count, False

    def passing(self, pieces: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        levels, every = list[np.ndarray](), 1
        for number, piece in enumerate(pieces):
            if len(levels) == MOST_PIECES:
                levels, every = levels[::2], 2 * every
            if number % every == 0:
                levels.append(band_levels(by_channel(piece, self.count)))
            if number > OPENING and number.bit_count() == 1 and _swings(levels):
                break
            yield piece
        self.may_be_separate = _swings(levels)


def _swings(levels: list[np.ndarray]) -> bool:
    return Crosstalk(np.concatenate(levels).swapaxes(0, 1)).swing >= SEPARATE
