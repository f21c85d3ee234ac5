"""Whisper's words around events alone, which is a small part of a recording."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
import torch

from ..encoders.transcriber import CLIP_SECONDS, Transcriber
from ..media.audio import SAMPLE_RATE
from ..people.script import words_of
from ..timeline import Span, Utterance, Word

BEFORE, AFTER = 3.0, 4.0
SILENCE = 1.0  # between the stretches that share a clip
CLIPS_AT_ONCE = 4

Stretch = tuple[float, np.ndarray]  # its start, and its samples


def around(onsets: Iterable[float]) -> list[Span]:
    return Span.union((Span(max(onset - BEFORE, 0), onset + AFTER) for onset in onsets), SILENCE)


def hear_words(
    audio: Iterable[np.ndarray],
    spans: Sequence[Span],
    speaker: str | None,
    transcriber: Transcriber,
    device: torch.device,
) -> tuple[list[Word], Counter[str]]:
    """The words within the spans, which are in order and apart, and how many were heard in each language."""
    words, languages = list[Word](), Counter[str]()
    clips, pause = _packed(_cut(audio, spans)), np.zeros(round(SILENCE * SAMPLE_RATE), np.float32)
    while batch := list(islice(clips, CLIPS_AT_ONCE)):
        sounds = [np.concatenate([part for _, sound in clip for part in (pause, sound)][1:]) for clip in batch]
        for clip, heard in zip(batch, transcriber.transcribe(sounds, device), strict=True):
            own = list(_placed(clip, heard.utterances, speaker))
            words += own
            languages[heard.language or ""] += len(own)
    return words, +languages


def _cut(audio: Iterable[np.ndarray], spans: Sequence[Span]) -> Iterator[Stretch]:
    """The spans' sound, in parts that each fit a clip."""
    longest, pieces = CLIP_SECONDS * SAMPLE_RATE, iter(audio)
    held, origin = np.zeros(0, np.float32), 0
    for span in spans:
        stop = round(span.end * SAMPLE_RATE)
        for first in range(round(span.start * SAMPLE_RATE), stop, longest):
            while origin + len(held) < min(first + longest, stop) and (piece := next(pieces, None)) is not None:
                spent = min(first - origin, len(held))
                held, origin = np.concatenate([held[spent:], piece]), origin + spent
            if len(sound := held[first - origin : stop - origin][:longest]):
                yield first / SAMPLE_RATE, sound


def _packed(stretches: Iterable[Stretch]) -> Iterator[list[Stretch]]:
    """Whisper takes as long for a short clip as for a full one."""
    clip: list[Stretch] = []
    for stretch in stretches:
        if sum(len(sound) / SAMPLE_RATE + SILENCE for _, sound in [*clip, stretch]) - SILENCE > CLIP_SECONDS and clip:
            yield clip
            clip = []
        clip.append(stretch)
    if clip:
        yield clip


def _placed(clip: Sequence[Stretch], utterances: Sequence[Utterance], speaker: str | None) -> Iterator[Word]:
    """The words back on the recording's clock. They are spread over the sound alone, not the silence put between."""
    lengths = np.array([len(sound) / SAMPLE_RATE for _, sound in clip])
    sounded = np.r_[0, lengths.cumsum()]
    edges = np.repeat(sounded, 2)[1:-1]
    in_clip = edges + SILENCE * np.repeat(np.arange(len(clip)), 2)
    times = (np.interp([said.start, said.end], in_clip, edges) for said in utterances)
    for word in words_of(Utterance(a, b, speaker, said.text) for (a, b), said in zip(times, utterances, strict=True)):
        index = min(int(np.searchsorted(sounded, (word.start + word.end) / 2, "right")) - 1, len(clip) - 1)
        shift = clip[index][0] - sounded[index]
        if word.text:
            yield Word(float(word.start + shift), float(word.end + shift), word.speaker, word.text)
