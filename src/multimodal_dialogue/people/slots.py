"""Speaker activity over a whole recording, stitched from overlapping chunks.

A slot follows one voice for as long as it keeps talking. After some seconds of silence it may pass to another person.
"""

import heapq
from collections.abc import Iterable, Iterator
from itertools import chain, compress, islice, pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..encoders.segmentation import CHUNK, CHUNK_SECONDS, FRAME_RATE, ORDERS, SAMPLES_PER_FRAME, SLOTS, Segmenter
from ..media.audio import in_blocks
from ..parallel import one_ahead

MIN_CHUNK = FRAME_RATE // 2
NEAR, FAINT = 3 * FRAME_RATE // 2, 0.25

Timed = tuple[int, np.ndarray]  # a chunk's first frame, and its samples or activity


def track_slots(
    pieces: Iterable[np.ndarray], segment: Segmenter, step: float, batch_size: int = 16
) -> Iterator[np.ndarray]:
    """Stream the activity of each slot, in blocks of shape `(frames, SLOTS)`.

    Args:
        pieces: Consecutive mono audio.
        step: Seconds from one chunk to the next. Where one voice talks alone, every other chunk may be left out.
    """
    chunks = _chunks(pieces, round(step * FRAME_RATE))

    def begin(batch: list[Timed]) -> Iterator[Timed]:
        return zip([start for start, _ in batch], segment([sound for _, sound in batch]), strict=True)

    def coarse() -> Iterator[tuple[Iterator[Timed], list[Timed]]]:
        """Every other chunk and the last, with the sound of those in between."""
        opening = list(islice(chunks, 1))
        while (batch := list(islice(chunks, 2 * (batch_size - len(opening))))) or opening:
            yield begin([*opening, *batch[1:-1:2], *batch[-1:]]), batch[:-1:2]
            opening = []

    def dense() -> Iterator[Iterator[Timed]]:
        """The coarse chunks show where those in between are needed."""
        done: list[Timed] = []
        for begun, between in one_ahead(coarse()):
            last, done = done[-1:], list(begun)
            lively = (4 * step > CHUNK_SECONDS or _voices_meet(*sides) for sides in pairwise(last + done))
            yield heapq.merge(done, begin(list(compress(between, lively))), key=lambda chunk: chunk[0])

    return stitch(chain.from_iterable(one_ahead(dense())))


def _voices_meet(earlier: Timed, later: Timed) -> bool:
    """Whether either chunk has two voices close together in the stretch that the two share."""
    offset = later[0] - earlier[0]
    shared = earlier[1][max(offset - NEAR, 0) :], later[1][: CHUNK - offset + NEAR]
    return any(((maximum_filter1d(part, NEAR, axis=0) > FAINT).sum(1) > 1).any() for part in shared)


def _chunks(pieces: Iterable[np.ndarray], step: int) -> Iterator[Timed]:
    """Chunks with their first frames. The last ends with the recording, as padding would skew its normalisation."""
    size, held, origin, start = CHUNK * SAMPLES_PER_FRAME, np.zeros(0, np.float32), 0, 0
    for block in in_blocks(pieces, 3 * size):
        spent = max(len(held) - size, 0)
        held = np.concatenate([held[spent:], block, np.zeros(-len(block) % SAMPLES_PER_FRAME, np.float32)])
        origin += spent // SAMPLES_PER_FRAME
        while len(chunk := held[(start - origin) * SAMPLES_PER_FRAME :][:size]) == size:
            yield start, chunk
            start += step
    end = origin + len(held) // SAMPLES_PER_FRAME
    if start and end > start - step + CHUNK:
        yield end - CHUNK, held[-size:]
    elif end and not start:  # a short clip's chunks have one of few lengths, for the reason in `in_even_batches`
        size = max(end // MIN_CHUNK, 1) * MIN_CHUNK * SAMPLES_PER_FRAME
        yield 0, np.pad(held[:size], (0, max(size - len(held), 0)))
        if len(held) > size:
            yield end % MIN_CHUNK, held[-size:]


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
