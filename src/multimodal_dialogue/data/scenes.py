"""Labelled stretches of conversation to train on, simulated or cut from real recordings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..encoders.segmentation import FRAME_RATE
from ..timeline import Event, Span
from .labelling import Meeting, label_meeting
from .simulation.acoustics import Acoustics
from .simulation.signals import normalized, samples_in
from .simulation.voices import Talker, Voice

# How many of a meeting's people are heard. Users bring calls and monologues too, and stretches with nobody.
HEAD_COUNTS = {0: 0.03, 1: 0.08, 2: 0.24, 99: 0.65}
LEAD = 10.0  # seconds of talk before a scene that can decide who holds the floor in it


@dataclass(frozen=True)
class Scene:
    """The sound of `span` of a meeting. The meeting keeps its own clock."""

    audio: np.ndarray
    span: Span
    meeting: Meeting

    @property
    def events(self) -> list[Event]:
        """The events heard in the scene, on the scene's clock. One that began earlier has a negative start."""
        start = self.span.start
        return [
            replace(event, start=event.start - start, end=event.end - start)
            for event in self.meeting.events
            if event.overlaps(self.span)
        ]

    def frames(self, span: Span) -> slice:
        """The scene's frames at `FRAME_RATE` that a span of the meeting covers."""
        first, last = (max(round((time - self.span.start) * FRAME_RATE), 0) for time in (span.start, span.end))
        return slice(first, last)

    def talk(self) -> dict[str, np.ndarray]:
        """For each person heard, whether they are within a spurt at each frame."""
        talk: dict[str, np.ndarray] = {}
        for spurt in self.meeting.spurts:
            if spurt.overlaps(self.span):
                silence = np.zeros(round(self.span.duration * FRAME_RATE), np.float32)
                talk.setdefault(spurt.speaker, silence)[self.frames(spurt)] = 1
        return talk


class Scenes(Protocol):
    """An endless supply of scenes. The same arguments give the same scene."""

    def scene(self, seed: Sequence[int], duration: float) -> Scene: ...


def _excerpt(meeting: Meeting, span: Span, head_count: int | None = None) -> Meeting:
    """The talk around `span`, among the `head_count` people who begin to speak most often there, labelled anew."""
    around = Span(span.start - LEAD, span.end + LEAD)
    spurts = [spurt for spurt in meeting.spurts if spurt.start < around.end and spurt.end > around.start]
    turns = Counter(spurt.speaker for spurt in spurts if spurt.overlaps(span))
    ranked = [speaker for speaker, _ in turns.most_common()] + [spurt.speaker for spurt in spurts]
    people = list(dict.fromkeys(ranked))[:head_count]
    sounds = [sound for sound in meeting.vocal_sounds if sound.speaker in people and sound.overlaps(span)]
    return label_meeting(meeting.name, [spurt for spurt in spurts if spurt.speaker in people], sounds)


def _choose(durations: Sequence[float], duration: float, rng: np.random.Generator) -> tuple[int, Span]:
    room = np.maximum(np.array(durations) - duration, 0) + 1e-6
    index = rng.choice(len(room), p=room / room.sum())
    start = rng.uniform(0, room[index])
    return index, Span(start, start + duration)


class SimulatedScenes:
    """Voices laid on the timelines of real meetings."""

    def __init__(
        self,
        meetings: Sequence[Meeting],
        voices: Sequence[Voice],
        acoustics: Acoustics,
        head_counts: dict[int, float] = HEAD_COUNTS,
    ) -> None:
        self.meetings, self.voices, self.acoustics, self.head_counts = meetings, voices, acoustics, head_counts
        self.durations = [meeting.duration for meeting in meetings]

    def scene(self, seed: Sequence[int], duration: float) -> Scene:
        rng = np.random.default_rng(seed)
        span, meeting, tracks = self.perform(duration, rng)
        audio = self.acoustics.record(self.acoustics.place([*tracks.values()], rng), samples_in(duration), rng)
        return Scene(audio, span, meeting)

    def perform(self, duration: float, rng: np.random.Generator) -> tuple[Span, Meeting, dict[str, np.ndarray]]:
        """A stretch of a meeting, and each person's dry track in it."""
        index, span = _choose(self.durations, duration, rng)
        head_count = rng.choice(list(self.head_counts), p=list(self.head_counts.values()))
        meeting = _excerpt(self.meetings[index], span, min(head_count, len(self.voices)))
        spurts = [spurt for spurt in meeting.spurts if spurt.overlaps(span)]
        people = sorted({spurt.speaker for spurt in spurts} | {sound.speaker for sound in meeting.vocal_sounds})
        tracks = {
            person: Talker(self.voices[voice], rng).perform(
                [spurt for spurt in spurts if spurt.speaker == person],
                [sound for sound in meeting.vocal_sounds if sound.speaker == person],
                span.start,
                duration,
            )
            for person, voice in zip(people, rng.permutation(len(self.voices)), strict=False)
        }
        return span, meeting, tracks


class RecordedScenes:
    """Stretches of real meetings, sent through the same noise, echo, music and lines.

    Args:
        recordings: Each meeting's mono samples from its time zero, in any numeric type. They may be memory-mapped.
    """

    def __init__(self, meetings: Sequence[Meeting], recordings: Sequence[np.ndarray], acoustics: Acoustics) -> None:
        self.meetings, self.recordings, self.acoustics = meetings, recordings, acoustics

    def scene(self, seed: Sequence[int], duration: float) -> Scene:
        rng = np.random.default_rng(seed)
        index, span = _choose([len(samples) / samples_in(1) for samples in self.recordings], duration, rng)
        size = samples_in(duration)
        heard = self.recordings[index][samples_in(span.start) :][:size].astype(np.float32)
        if len(heard) < size:
            size, span = len(heard), Span(span.start, span.start + len(heard) / samples_in(1))
        audio = self.acoustics.record([normalized(heard)], size, rng)
        return Scene(audio, span, _excerpt(self.meetings[index], span))
