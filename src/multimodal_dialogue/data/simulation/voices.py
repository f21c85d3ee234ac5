"""A voice as a handful of clips, and the sound of it following one person's timed words."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr
from scipy import signal

from ...errors import InputError
from ...media.audio import SAMPLE_RATE, read_audio
from ...timeline import Word
from ..labelling import ActWord, Spurt
from .signals import add_at, decibels, faded, normalized, samples_in, wobble

HUMMED = frozenset("mm mmm hmm hm mmhmm mhm uhhuh huh".split())
HESITATIONS = frozenset("um uh mm hmm".split())
FRAME = 160


@dataclass(frozen=True)
class Voice:
    """Clips of one speaker by kind: `speech`, and optionally `acknowledgement`, `hum` and `laugh`."""

    clips: dict[str, list[np.ndarray]]

    @classmethod
    def read(cls, folder: Path) -> "Voice":
        """Read `folder/<kind>/*`."""
        kinds = (kind for kind in sorted(folder.iterdir()) if kind.is_dir())
        clips = {kind.name: [tightened(read_audio(path)) for path in sorted(kind.iterdir())] for kind in kinds}
        clips = {kind: kept for kind, found in clips.items() if (kept := [c for c in found if len(c) >= 8 * FRAME])}
        if "speech" not in clips:
            raise InputError(f"{folder} has no clips of speech in speech/.")
        return cls(clips)


def read_voices(folder: Path) -> list[Voice]:
    return [Voice.read(path) for path in sorted(folder.glob("[!.]*/"))]


def tightened(clip: np.ndarray) -> np.ndarray:
    """The clip without silence at its ends or long pauses, since the timeline decides where those fall."""
    frames = clip[: len(clip) // FRAME * FRAME].reshape(-1, FRAME)
    power = np.square(frames).mean(1)
    loud = np.flatnonzero(power > 2e-3 * power.max(initial=0))
    if not len(loud):
        return clip[:0]
    kept = np.unique(np.clip(loud[:, None] + np.arange(-4, 9), max(loud[0] - 1, 0), min(loud[-1] + 3, len(power) - 1)))
    return normalized(frames[kept].ravel())


def pause_within(word: Word) -> float:
    """AMI's word times take in the pause that follows a word. This is about how long that pause is."""
    return max(word.duration - 0.2 - 0.06 * len(word.text), 0)


class Talker:
    """One person in one scene: a voice, resampled to another size of throat, with its own habits."""

    def __init__(self, voice: Voice, rng: np.random.Generator) -> None:
        self.voice, self.rng = voice, rng
        self.speed = rng.uniform(0.86, 1.14)
        self.listening_level = rng.uniform(-10, 0)
        self.breath_level = rng.uniform(-45, -16)

    def perform(self, spurts: Sequence[Spurt], sounds: Sequence[Word], start: float, duration: float) -> np.ndarray:
        """This person's dry track from `start` on, with speech at about unit power."""
        rng = self.rng
        track = np.zeros(samples_in(duration), np.float32)
        for spurt in spurts:
            if spurt.is_acknowledgement:
                level = self.listening_level + rng.normal(0, 3.5)
            else:
                level = rng.normal(-3, 4) if spurt.duration < 1 else rng.normal(0, 2.5)
                if rng.random() < 0.4:
                    breath = self._breath(rng.uniform(0.2, 0.5))
                    add_at(track, breath, spurt.start - start - len(breath) / SAMPLE_RATE - rng.uniform(0, 0.15))
            for run in self._runs(spurt):
                if run[-1].end > start and run[0].start < start + duration:
                    add_at(track, self._say(run, spurt) * decibels(level + rng.normal(0, 1.5)), run[0].start - start)
        for sound in sounds:
            made = self._laugh(sound.duration) if sound.text == "laugh" else self._breath(sound.duration)
            add_at(track, made, sound.start - start)
        for _ in range(rng.poisson(0.06 * duration)):
            add_at(track, self._breath(rng.uniform(0.2, 1.2)), rng.uniform(0, duration))
        return track * decibels(wobble(len(track), 2.5, rng) * rng.uniform(0.5, 3.5))

    def _runs(self, spurt: Spurt) -> list[list[ActWord]]:
        """Split a spurt at pauses, and around hesitations and drawn-out words."""
        runs: list[list[ActWord]] = []
        apart = True
        for word in spurt.words:
            alone = word.duration > 0.9 or (word.spelling in HESITATIONS and word.duration > 0.25)
            if apart or alone or word.start - runs[-1][-1].end > 0.08:
                runs.append([])
            runs[-1].append(word)
            apart = alone or pause_within(word) > 0.2
        return runs

    def _say(self, run: list[ActWord], spurt: Spurt) -> np.ndarray:
        rng, first = self.rng, run[0]
        length = max(run[-1].end - first.start, 0.12)
        if len(run) > 1:
            length -= pause_within(run[-1]) * rng.uniform(0.3, 1)
        elif length > 0.7:
            length = rng.uniform(0.45, min(length, 1.0))
        if len(run) == 1 and first.spelling in HUMMED | HESITATIONS:
            sound = self._token("hum", length)
            if first.spelling in HUMMED or rng.random() < 0.3:  # closed lips leave little above the lowest formant
                sound = signal.sosfilt(signal.butter(2, rng.uniform(250, 1000), fs=SAMPLE_RATE, output="sos"), sound)
            return normalized(sound) * decibels(-2)
        if spurt.is_acknowledgement or (len(run) == 1 and rng.random() < 0.4):
            return normalized(self._token("acknowledgement", length))
        return self._speech(length)

    def _clip(self, kind: str, speed: float) -> np.ndarray:
        clips = self.voice.clips.get(kind) or self.voice.clips.get("acknowledgement") or self.voice.clips["speech"]
        return soxr.resample(clips[self.rng.integers(len(clips))], SAMPLE_RATE * self.speed * speed, SAMPLE_RATE, "QQ")

    def _token(self, kind: str, length: float) -> np.ndarray:
        """A one-word clip, brought down to about `length` by dropping part of its middle."""
        clip, size = self._clip(kind, self.rng.lognormal(-0.02, 0.06)), samples_in(max(length, 0.18))
        if len(clip) <= 1.15 * size:
            return clip
        clip, sound = clip[: 2 * size], np.zeros(size, np.float32)
        half = size // 2 + 200
        sound[:half] += faded(clip[:half], 16, 400)
        sound[-half:] += faded(clip[-half:], 400, 480)
        return sound

    def _speech(self, length: float) -> np.ndarray:
        size, parts = samples_in(length), []
        while size > 0:
            clip = self._clip("speech", self.rng.lognormal(0, self.rng.choice([0.02, 0.02, 0.06])))
            if size < len(clip) and self.rng.random() < 0.4:  # close as the phrase does, with a falling voice
                clip = clip[-size:]
            elif self.rng.random() < 0.75:  # enter at a dip between syllables
                dips = np.abs(clip[: len(clip) // 320 * 320]).reshape(-1, 320).mean(1)
                near = self.rng.integers(max(len(dips) - 25, 1))
                clip = clip[320 * (near + dips[near : near + 12].argmin()) :]
            parts.append(faded(clip[:size], 160, 800))
            size -= len(clip)
        return np.concatenate(parts)

    def _breath(self, length: float) -> np.ndarray:
        rng, size = self.rng, samples_in(np.clip(length, 0.05, 1.5))
        low = rng.choice([30, 300, 900]) * rng.uniform(1, 2)
        band = signal.butter(1, [low, low * rng.uniform(1.5, 4)], "bandpass", fs=SAMPLE_RATE, output="sos")
        air = normalized(signal.sosfilt(band, rng.standard_normal(size)) * np.hanning(size))
        return air * decibels(self.breath_level + rng.normal(0, 4))

    def _laugh(self, length: float) -> np.ndarray:
        """Pulses of raised voice and of air, dying away."""
        rng, size = self.rng, samples_in(np.clip(length, 0.2, 3))
        voiced = np.resize(self._clip("laugh", rng.uniform(1.1, 1.6)), size)
        air = normalized(np.resize(self._breath(1.5)[6000:18000], size))
        time = np.arange(size) / SAMPLE_RATE
        pulses = np.abs(np.sin(np.pi * rng.uniform(3.8, 6) * time)) ** rng.uniform(2, 8)
        sound = (voiced * rng.uniform(0, 1) + air * rng.uniform(0.1, 0.8)) * pulses * np.exp(-time * rng.uniform(0, 2))
        return normalized(sound) * decibels(rng.uniform(-20, 0))
