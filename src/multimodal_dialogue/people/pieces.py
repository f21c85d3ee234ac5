"""A slot's talk cut into short pieces, each with an embedding of its voice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..encoders.segmentation import FRAME_RATE
from ..encoders.voices import BAND_RATE
from ..timeline import Span
from ..windows import joined_runs

HEARD = 0.4
LONGEST = 3 * FRAME_RATE
ENOUGH_ALONE = 0.4  # seconds that tell more of a voice than the whole piece does with another over it


@dataclass(frozen=True)
class Piece(Span):
    """
    Attributes:
        alone: Its seconds with nobody else talking.
        embedding: A unit vector, or `None` for a voice too faint to make out.
    """

    slot: int
    alone: float = 0.0
    embedding: np.ndarray | None = None


def find_pieces(
    activity: np.ndarray, bands: np.ndarray, start: float, embed: Callable[[Sequence[np.ndarray]], np.ndarray]
) -> list[Piece]:
    """The pieces in a block of activity `(frames, slots)` and band powers that begins at `start`, in order."""
    heard, ratio = activity[: len(bands) * FRAME_RATE // BAND_RATE] > HEARD, BAND_RATE // FRAME_RATE
    alone = heard.sum(1) == 1
    found, sounds = [], []
    for slot, own in enumerate(heard.T):
        for first, stop in joined_runs(own, gap=0.3 * FRAME_RATE, least=0.1 * FRAME_RATE):
            for frames in np.array_split(np.arange(first, stop), -(-(stop - first) // LONGEST)):
                clear = frames[(alone & own)[frames]]
                used = clear if len(clear) >= ENOUGH_ALONE * FRAME_RATE else frames
                sounds.append(bands[(ratio * used[:, None] + np.arange(ratio)).ravel()])
                begins, ends = (start + frame / FRAME_RATE for frame in (int(frames[0]), int(frames[-1]) + 1))
                found.append((begins, ends, slot, len(clear) / FRAME_RATE))
    pieces = (Piece(*fields, vector.astype(np.float16)) for fields, vector in zip(found, embed(sounds), strict=True))
    return sorted(pieces, key=lambda piece: piece.start)
