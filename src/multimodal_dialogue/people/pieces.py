"""A slot's talk cut into short pieces, each with an embedding of its voice."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..encoders.segmentation import FRAME_RATE
from ..encoders.voices import BAND_RATE
from ..memory import Rows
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


class Pieces:
    """Those of one recording, in order, kept as rows until it ends."""

    def __init__(self) -> None:
        self.fields, self.embeddings = Rows(np.float64, 4), Rows(np.float16, -1)

    def add(self, fields: np.ndarray, embeddings: np.ndarray) -> None:
        self.fields.add(fields)
        self.embeddings.add(embeddings)

    def __iter__(self) -> Iterator[Piece]:
        if fields := self.fields.array().tolist():
            for (start, end, slot, alone), embedding in zip(fields, self.embeddings.array(), strict=True):
                yield Piece(start, end, int(slot), alone, embedding)


def find_pieces(
    activity: np.ndarray, bands: np.ndarray, start: float, embed: Callable[[Sequence[np.ndarray]], Sequence[np.ndarray]]
) -> tuple[np.ndarray, np.ndarray]:
    """The fields and embeddings of the pieces in a block of activity and band powers that begins at `start`."""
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
    order = sorted(range(len(found)), key=lambda index: found[index][0])
    return np.array(found)[order], np.array(embed(sounds))[order]
