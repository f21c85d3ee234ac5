"""Talk as spurts: who speaks when, and who holds the floor."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from typing import TypeVar

import numpy as np

from .timeline import SPURT_GAP, Span, Word

FLOOR_MEMORY = 1.5  # the floor is still someone's this long after they fall silent
SHORTEST_TURN = 1.0  # a briefer word within another's talk takes no floor
ANSWER_LEAD = 0.3  # an answer may begin this long before its question ends


@dataclass(frozen=True)
class Spurt(Span):
    """One person's words with no gap of `SPURT_GAP` or more. Where the words are unknown, they have no text."""

    speaker: str
    words: tuple[Word, ...]


AnySpurt = TypeVar("AnySpurt", bound=Spurt)


def spurts_of(words: Iterable[Word], kind: type[AnySpurt], gap: float = SPURT_GAP) -> list[AnySpurt]:
    """Group words into spurts, in order of onset."""
    spurts = []
    for speaker, own in groupby(sorted(words, key=lambda w: (w.speaker, w.start)), key=lambda w: w.speaker):
        runs: list[list[Word]] = []
        ends: list[float] = []
        for word in own:
            if not runs or word.start - ends[-1] >= gap:
                runs.append([])
                ends.append(word.end)
            runs[-1].append(word)
            ends[-1] = max(ends[-1], word.end)
        spurts += [kind(run[0].start, end, speaker, tuple(run)) for run, end in zip(runs, ends, strict=True)]
    return sorted(spurts, key=lambda spurt: spurt.start)


def wordless(spurts: Iterable[Spurt]) -> list[Spurt]:
    return [Spurt(s.start, s.end, s.speaker, (Word(s.start, s.end, s.speaker, ""),)) for s in spurts]


def spread(span: Span, texts: Sequence[str]) -> Iterator[tuple[float, float]]:
    """A start and an end for each word of an utterance, by the length of its spelling."""
    marks = [0, *accumulate(len(text) + 2 for text in texts)]
    return pairwise([*(span.start + span.duration * mark / marks[-1] for mark in marks[:-1]), span.end])


def floor_holders(spurts: Sequence[Spurt], acknowledges: Iterable[bool]) -> Iterator[int | None]:
    """For each spurt, the index of the one that holds the floor at its onset.

    That is the earliest begun of the others' running spurts, or else the last to have ended. An acknowledgement
    never holds the floor.
    """
    recent: list[int] = []
    for index, (spurt, only_listens) in enumerate(zip(spurts, acknowledges, strict=True)):
        recent = [other for other in recent if spurt.start - spurts[other].end < FLOOR_MEMORY]
        others = [i for i in recent if spurts[i].speaker != spurt.speaker and spurts[i].start < spurt.start]
        running = [other for other in others if spurts[other].end > spurt.start]
        yield running[0] if running else max(others, key=lambda other: spurts[other].end, default=None)
        if not only_listens:
            recent.append(index)


def talk_of(spurts: Iterable[Spurt]) -> dict[str, list[Span]]:
    """When each person talks, in order of their first word."""
    talk: dict[str, list[Span]] = {}
    for spurt in spurts:
        talk.setdefault(spurt.speaker, []).append(Span(spurt.start, spurt.end))
    return talk


def covered(spans: Sequence[Span], by: Iterable[Span]) -> np.ndarray:
    """The seconds of each span that lie within any of `by`."""
    edges = np.ravel([(span.start, span.end) for span in Span.union(by) or [Span(0, 0)]])
    so_far = np.r_[0, np.cumsum(np.diff(edges) * (np.arange(len(edges) - 1) % 2 == 0))]
    return np.diff(np.interp(np.reshape([(span.start, span.end) for span in spans], (-1, 2)), edges, so_far))[:, 0]
