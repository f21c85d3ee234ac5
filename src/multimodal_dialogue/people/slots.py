"""Speaker activity over a whole recording, stitched from overlapping chunks.

A slot follows one voice for as long as it keeps talking. After some seconds of silence it may pass to another person.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress, islice, pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..encoders.segmentation import CHUNK_SECONDS, FRAME_RATE, ORDERS, SAMPLES_PER_FRAME, SLOTS
from ..media.audio import in_blocks

CHUNK = CHUNK_SECONDS * FRAME_RATE
MIN_CHUNK = FRAME_RATE // 2
NEAR, FAINT = 3 * FRAME_RATE // 2, 0.25

Timed = tuple[int, np.ndarray]  # a chunk's first frame, and its samples or activity


def track_slots(
    pieces: Iterable[np.ndarray], segment: Callable[[np.ndarray], np.ndarray], step: float, batch_size: int = 16
) -> Iterator[np.ndarray]:
    """Stream the activity of each slot, in blocks of shape `(frames, SLOTS)`.

    Args:
        pieces: Consecutive mono audio.
        segment: Maps chunks `(batch, samples)` to their activity `(batch, frames, SLOTS)`.
        step: Seconds from one chunk to the next. Where one voice talks alone, every other chunk may be left out.
    """
    chunks = _chunks(pieces, round(step * FRAME_RATE))

    def run(batch: list[Timed]) -> list[Timed]:
        found: Iterable[np.ndarray] = segment(np.stack([audio for _, audio in batch])) if batch else []
        return [(start, activity) for (start, _), activity in zip(batch, found, strict=True)]

    def segmented() -> Iterator[Timed]:
        done: list[Timed] = []
        while batch := list(islice(chunks, 2 * batch_size - (not done))):
            # Every other chunk first, and the last. They show where those in between are needed.
            between = batch[int(not done) : -1 : 2]
            coarse = run([chunk for chunk in batch if not any(chunk is other for other in between)])
            sides = pairwise([*done[-1:], *coarse])
            lively = (4 * step > CHUNK_SECONDS or _voices_meet(*side) for side in sides)
            done = sorted(coarse + run(list(compress(between, lively))), key=lambda chunk: chunk[0])
            yield from done

    return stitch(segmented())


def _voices_meet(earlier: Timed, later: Timed) -> bool:
    """Whether either chunk has two voices close together in the stretch that the two share."""
    offset = later[0] - earlier[0]
    shared = earlier[1][max(offset - NEAR, 0) :], later[1][: CHUNK - offset + NEAR]
    return any(((maximum_filter1d(part, NEAR, axis=0) > FAINT).sum(1) > 1).any() for part in shared)


def _chunks(pieces: Iterable[np.ndarray], step: int) -> Iterator[Timed]:
    """Chunks with their first frames. The last ends with the recording, as padding would skew its normalisation."""
    held, end = np.zeros(0, np.float32), 0
    blocks = in_blocks(pieces, step * SAMPLES_PER_FRAME)
    first = list(islice(blocks, -(-CHUNK // step)))
    opening = np.split(np.concatenate([held, *first]), [CHUNK * SAMPLES_PER_FRAME])
    for block in chain(opening[:1], in_blocks(chain(opening[1:], blocks), step * SAMPLES_PER_FRAME)):
        if len(block):
            block = np.pad(block, (0, -len(block) % SAMPLES_PER_FRAME))
            held = np.concatenate([held, block])[-CHUNK * SAMPLES_PER_FRAME :]
            end += len(block) // SAMPLES_PER_FRAME
            yield max(0, end - CHUNK), np.pad(held, (0, max(0, MIN_CHUNK * SAMPLES_PER_FRAME - len(held))))


def stitch(chunks: Iterable[Timed]) -> Iterator[np.ndarray]:
    """Average overlapping chunks, each with its slots in the order that agrees best with those before it.

    Args:
        chunks: Each chunk's first frame and activity, in order, from frame zero and with no gaps.
    """
    total, weight, origin = np.zeros((0, SLOTS), np.float32), np.zeros((0, 1), np.float32), 0
    for start, activity in chunks:
        if done := start - origin:
            yield total[:done] / weight[:done]
        origin, grow = start, ((0, len(activity) - len(total) + done), (0, 0))
        total, weight = np.pad(total[done:], grow), np.pad(weight[done:], grow)
        taper = np.sin(np.linspace(0.05, np.pi - 0.05, len(activity), dtype=np.float32))[:, None]
        agreement = np.einsum("ti,tj->ij", total, activity * taper)
        order = max(ORDERS, key=lambda order: agreement[range(SLOTS), order].sum())
        total += taper * activity[:, order]
        weight += taper
    if len(total):
        yield total / weight
