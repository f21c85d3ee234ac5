"""A corpus's exact words, turned into the kinds of transcript that users bring."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..timeline import SPURT_GAP, Span
from ..turns import spread, spurts_of
from .labelling import FILLERS, Act, ActWord, Meeting, Spurt, find_spurts
from .simulation.voices import pause_within

Version = Callable[[Meeting, np.random.Generator], list[Spurt]]


def _words(meeting: Meeting) -> list[ActWord]:
    return [word for spurt in meeting.spurts for word in spurt.words]


def _punctuated(meeting: Meeting, rng: np.random.Generator) -> list[ActWord]:
    """With a question mark after most questions, and after a few other acts."""
    return [
        replace(word, text=word.text + "?")
        if word.act and (not after or after.act is not word.act) and rng.random() < (0.85 if word.act.asks else 0.03)
        else word
        for spurt in meeting.spurts
        for word, after in pairwise((*spurt.words, None))
        if word
    ]


def _shaken(span: Span, error: float, rng: np.random.Generator) -> Span:
    start = max(span.start + rng.normal(0, error), 0)
    return Span(start, max(span.end + rng.normal(0, 1.5 * error), start + 0.1))


def by_word(meeting: Meeting, rng: np.random.Generator) -> list[Spurt]:
    return find_spurts(_punctuated(meeting, rng)) if rng.random() < 0.2 else meeting.spurts


def by_utterance(meeting: Meeting, rng: np.random.Generator) -> list[Spurt]:
    """Only whole utterances are timed, and roughly."""
    error, words = rng.choice([0, 0.05, 0.12]), _punctuated(meeting, rng) if rng.random() < 0.6 else _words(meeting)
    return find_spurts(
        ActWord(*times, word.speaker, word.text, word.act)
        for said in spurts_of(words, Spurt, rng.choice([0.2, SPURT_GAP, SPURT_GAP, 1.0]))
        for word, times in zip(said.words, spread(_shaken(said, error, rng), [w.text for w in said.words]), strict=True)
    )


def recognised(meeting: Meeting, rng: np.random.Generator) -> list[Spurt]:
    """As a recogniser hears it: words are lost or mistaken, fillers and repeats are left out, and times are off."""
    words, rate = _punctuated(meeting, rng), rng.uniform(0.02, 0.12)
    kept = []
    for word, after, draw in zip(words, [*words[1:], words[0]], rng.random(len(words)), strict=True):
        if draw > (0.7 if word.spelling in FILLERS or word.spelling == after.spelling else rate):
            text = words[rng.integers(len(words))].text if draw > 1 - rate else word.text
            span = _shaken(word, 0.04, rng)
            kept.append(ActWord(span.start, span.end, word.speaker, text, word.act))
    return find_spurts(kept)


def timing_alone(meeting: Meeting, rng: np.random.Generator) -> list[Spurt]:
    """Who speaks when, as tracks or a diarizer give it: with no words, and with some laughs and coughs as talk."""
    error, mistaken = rng.choice([0, 0.04, 0.08]), rng.uniform(0, 0.25)
    sounds = [(sound, sound.speaker, False) for sound in meeting.vocal_sounds if rng.random() < mistaken]
    silent = rng.choice([0, 0.6, 1])  # how much of the pause that a corpus counts into a word is heard as one
    spoken = [
        (run, spurt.speaker, spurt.is_acknowledgement)
        for spurt in meeting.spurts
        for run in Span.union((Span(w.start, w.end - silent * pause_within(w)) for w in spurt.words), SPURT_GAP)
    ]
    heard = find_spurts(
        ActWord(span.start, span.end, speaker, "", Act(listens=listens))
        for exact, speaker, listens in [*spoken, *sounds]
        for span in [_shaken(exact, error, rng)]
    )
    return [
        replace(s, words=(ActWord(s.start, s.end, s.speaker, "", Act(listens=s.is_acknowledgement)),)) for s in heard
    ]


def partly_worded(meeting: Meeting, rng: np.random.Generator) -> list[Spurt]:
    """Talk as it is heard, with words from a transcript that lacks most brief spurts and the edges of others."""
    words = []
    for spurt in recognised(meeting, rng):
        count, span = len(spurt.words), _shaken(spurt, 0.1, rng)
        first, stop = rng.choice([0, 0, 0, 1, 3]), count - rng.choice([0, 0, 0, 1, int(rng.integers(count))])
        kept = spurt.words[first:stop] if rng.random() < (0.9 if count > 3 else 0.4) else ()
        kept = kept or (ActWord(0, 0, spurt.speaker, "", Act(listens=spurt.is_acknowledgement)),)
        times = spread(span, [word.text for word in kept])
        words += [ActWord(*at, word.speaker, word.text, word.act) for at, word in zip(times, kept, strict=True)]
    return find_spurts(words)


VERSIONS: tuple[Version, ...] = (by_word, by_word, by_utterance, recognised, partly_worded, timing_alone, timing_alone)
