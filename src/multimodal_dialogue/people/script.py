"""A transcript as spurts of words, and its words laid onto talk that was heard."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..errors import InputError
from ..media.container import check_length
from ..timeline import Span, Transcript, Utterance, Word
from ..turns import Spurt, spread, spurts_of

ANYONE = ""  # the speaker of a word that the transcript gives to nobody
MOST_SPEAKERS = 500
REACH = 1.0  # seconds by which a transcript may misplace a word
OVERLAP, OVERLAP_SHARE = 0.1, 0.03  # seconds that count, and at how many changes of speaker


def words_of(utterances: Iterable[Utterance]) -> list[Word]:
    """Each utterance's time is shared out between its words. One with no text is a word with none."""
    words = []
    for said in utterances:
        texts: list[str] = []
        for text in said.text.split():
            if any(map(str.isalnum, text)):
                texts.append(text)
            elif texts:  # a mark that stands apart
                texts[-1] += text
        texts = texts or [""]
        words += [Word(*at, said.speaker or ANYONE, text) for at, text in zip(spread(said, texts), texts, strict=True)]
    return words


@dataclass(frozen=True)
class Script:
    """
    Attributes:
        spurts: Of those whom the transcript names.
        words: All that have text, in order, whether or not it says whose they are.
        speech: When anyone talks.
    """

    name: str
    spurts: list[Spurt]
    words: list[Word]
    speech: list[Span]

    @classmethod
    def of(cls, transcript: Transcript) -> "Script":
        check_length(transcript.name, max(said.end for said in transcript.utterances))
        if (count := len({said.speaker for said in transcript.utterances})) > MOST_SPEAKERS:
            raise InputError(f"{transcript.name} names {count} speakers; the limit is {MOST_SPEAKERS}.")
        timed = sorted(words_of(transcript.utterances), key=lambda word: word.start)
        spurts, words = spurts_of((w for w in timed if w.speaker), Spurt), [word for word in timed if word.text]
        if not any(word.speaker for word in words):  # who spoke when comes from one file, the words from another
            spurts = with_words(spurts, words)
        return cls(transcript.name, spurts, words, Span.union(timed, 0.3))

    @property
    def overlaps(self) -> bool:
        """Whether it lets two people talk at once. Zoom and Whisper lay all speech end to end."""
        changes = [one.end - other.start for one, other in pairwise(self.spurts) if one.speaker != other.speaker]
        # A spurt bridges short pauses, so only the words themselves can show it.
        words = sorted((word for spurt in self.spurts for word in spurt.words), key=lambda word: word.start)
        together = sum(word.duration for own in _by_speaker(words).values() for word in Span.union(own))
        together -= sum(span.duration for span in Span.union(words))
        return together > OVERLAP and sum(seconds > OVERLAP for seconds in changes) > OVERLAP_SHARE * len(changes)

    def renamed(self, names: dict[str, str]) -> "Script":
        words = [replace(word, speaker=names.get(word.speaker, word.speaker)) for word in self.words]
        return replace(self, spurts=renamed(self.spurts, names), words=words)


def _by_speaker(words: Iterable[Word]) -> dict[str, list[Word]]:
    grouped = defaultdict(list)
    for word in words:
        grouped[word.speaker].append(word)
    return grouped


def renamed(spurts: Iterable[Spurt], names: dict[str, str]) -> list[Spurt]:
    return [replace(spurt, speaker=names.get(spurt.speaker, spurt.speaker)) for spurt in spurts]


def _around(starts: np.ndarray, ends: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Two rows of indices: of the spans begun by each time, the one that ends last; and the next to begin."""
    outlasts_all_before = ends >= np.maximum.accumulate(ends)
    last_to_end = np.maximum.accumulate(np.arange(len(ends)) * outlasts_all_before)
    begun = np.searchsorted(starts, times, "right")
    return np.stack([last_to_end[np.maximum(begun - 1, 0)], np.minimum(begun, len(starts) - 1)])


def with_words(spurts: Sequence[Spurt], words: Iterable[Word]) -> list[Spurt]:
    """The spurts, in order of onset, each with the words that fall on it or near it.

    A word of no named speaker goes to whoever talks on longest, since that is whom a recogniser follows.
    """
    texts: dict[int, list[str]] = defaultdict(list)
    starts, ends = np.reshape([(spurt.start, spurt.end) for spurt in spurts], (-1, 2)).T
    for speaker, own in _by_speaker(words).items():
        theirs = np.flatnonzero([speaker in (spurt.speaker, ANYONE) for spurt in spurts])
        if not len(theirs):
            continue
        times = np.array([(word.start + word.end) / 2 for word in own])
        near = theirs[_around(starts[theirs], ends[theirs], times)]
        distances = np.maximum(starts[near] - times, times - ends[near])
        for word, index, distance in zip(own, np.choose(distances.argmin(0), near), distances.min(0), strict=True):
            if distance <= REACH:
                texts[index].append(word.text)
    return [
        replace(
            spurt, words=tuple(words_of([Utterance(spurt.start, spurt.end, spurt.speaker, " ".join(texts[index]))]))
        )
        for index, spurt in enumerate(spurts)
    ]
