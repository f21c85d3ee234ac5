"""A conversation divided into passages of film-scene length, and those into shots."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from ...timeline import SPURT_GAP, Span, Utterance

SENTENCE_ENDS = tuple(".?!\u2026\u3002")
BRIEFEST = 0.05  # seconds; an edge this near to another makes no shot


@dataclass(frozen=True)
class Shot(Span):
    """A shot, or several that were merged, and the words said in it."""

    text: str


Passage = list[Shot]


def words_of(utterances: Sequence[Utterance], exclude: Sequence[Span] = ()) -> list[Utterance]:
    """Each word on its own, with its share by length of its utterance's time. One person's words stay together."""
    words = []
    for utterance in utterances:
        parts = utterance.text.split()
        ends = list(accumulate((len(part) + 1 for part in parts), initial=0))
        times = [utterance.start + utterance.duration * end / max(ends[-1], 1) for end in ends]
        words += [Utterance(*span, utterance.speaker, part) for span, part in zip(pairwise(times), parts, strict=True)]
    return [word for word in words if not any(span.start <= _middle(word) < span.end for span in exclude)]


def included(span: Span, exclude: Sequence[Span]) -> list[Span]:
    """What is left of a span."""
    left, start = [], span.start
    for gap in sorted(exclude):
        left.append(Span(start, min(gap.start, span.end)))
        start = max(start, gap.end)
    return [part for part in [*left, Span(start, span.end)] if part.duration > 0]


def divide(
    words: Sequence[Utterance],
    cuts: Sequence[float],
    whole: Span,
    max_shots: int,
    passage_seconds: float | None,
    exclude: Sequence[Span] = (),
) -> list[Passage]:
    """Every word lands in exactly one shot.

    Passages end at pauses and turns, never at cuts, so a text-only model gives one answer with the picture or without.
    A passage with no cut is split at its pauses and turns instead.
    """
    breaks = sorted(after.start for before, after in pairwise(words) if _breaks(before, after))
    count = max(round(whole.duration / passage_seconds), 1) if passage_seconds else 1
    step = whole.duration / count
    edges = [whole.start, *(_nearest(breaks, whole.start + k * step, step / 4) for k in range(1, count)), whole.end]
    passages = []
    for start, end in pairwise(edges):
        inner = _between(cuts, start, end) or _between(breaks, start, end)
        inner = [time for time, later in pairwise([*inner, end]) if included(Span(time, later), exclude)]
        passages.append(merge_shortest([start, *inner, end], max_shots))

    starts = [start for passage in passages for start in passage[:-1]]
    said: list[list[str]] = [[] for _ in starts]
    for word in words:
        said[max(bisect_right(starts, _middle(word)) - 1, 0)].append(word.text)
    texts = map(" ".join, said)
    return [[Shot(*span, next(texts)) for span in pairwise(passage)] for passage in passages]


def merge_shortest(edges: Sequence[float], most: int) -> list[float]:
    """Join the two neighbours that are shortest together, until at most `most` stretches lie between the edges."""
    kept = np.array(edges, float)
    while len(kept) > most + 1:
        kept = np.delete(kept, (kept[2:] - kept[:-2]).argmin() + 1)
    return kept.tolist()


def _middle(span: Span) -> float:
    return (span.start + span.end) / 2


def _breaks(before: Utterance, after: Utterance) -> bool:
    return (
        before.speaker != after.speaker or after.start - before.end >= SPURT_GAP or before.text.endswith(SENTENCE_ENDS)
    )


def _between(times: Sequence[float], start: float, end: float) -> list[float]:
    return sorted(set(times[bisect_right(times, start + BRIEFEST) : bisect_left(times, end - BRIEFEST)]))


def _nearest(times: Sequence[float], wanted: float, reach: float) -> float:
    return min(_between(times, wanted - reach, wanted + reach), key=lambda time: abs(time - wanted), default=wanted)
