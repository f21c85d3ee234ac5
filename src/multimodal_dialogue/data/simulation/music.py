"""Random music: chords, a bass line, a tune and drums, on instruments made up for each piece."""

from functools import cache

import numpy as np

from ...media.audio import SAMPLE_RATE
from .signals import add_at, decibels, faded, normalized, samples_in

SCALES = ([0, 2, 4, 5, 7, 9, 11], [0, 2, 3, 5, 7, 8, 10], [0, 2, 4, 7, 9], [0, 3, 5, 6, 7, 10])
TABLE = 1024


class Instrument:
    """A timbre: a set of partials that dulls as a note goes on, with its own envelope and vibrato."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.partials = np.arange(1, 41) ** -rng.uniform(0.3, 2.5) * rng.lognormal(0, rng.uniform(0, 1), 40)
        self.partials[1::2] *= rng.choice([1, 1, 0.1])
        self.partials[rng.choice([1, 3, 5, 12, 40, 40]) :] = 0
        self.attack = samples_in(rng.choice([0.003, 0.01, 0.05, 0.25]))
        self.decay = rng.choice([0, 0, 1, 3, 8]) * rng.uniform(0.5, 1.5)
        self.vibrato = rng.choice([0, 0, 0.004, 0.015]), rng.uniform(4, 7)
        self.detuning = rng.choice([1, 1, 1.004, 2.003])

    def play(self, pitch: float, length: float) -> np.ndarray:
        """A note at a MIDI pitch."""
        frequency = 440 * 2 ** ((pitch - 69) / 12)
        time = np.arange(samples_in(length), dtype=np.float32) / SAMPLE_RATE
        depth, rate = self.vibrato
        cycles = frequency * (time + np.float32(depth / (2 * np.pi * rate)) * np.sin(2 * np.pi * rate * time))
        partials = self.partials[: max(int(SAMPLE_RATE / 2 / frequency / self.detuning), 1)]
        bright, dull = (
            np.fft.irfft(np.r_[0, partials * dulling ** np.arange(len(partials))] * 1j, TABLE).astype(np.float32)
            for dulling in (1, 0.6)
        )
        envelope = np.exp(-np.float32(self.decay) * time)
        first, second = ((cycles * TABLE * ratio).astype(np.int32) % TABLE for ratio in (self.detuning, 1))
        return faded((bright[first] * envelope + dull[second]) * envelope, self.attack, 300)


def _drum(rng: np.random.Generator) -> np.ndarray:
    time = np.arange(samples_in(0.3)) / SAMPLE_RATE
    skin = np.sin(2 * np.pi * rng.uniform(45, 220) * (time + 0.03 * (1 - np.exp(-40 * time))))
    rattle = np.diff(rng.standard_normal(len(time) + 2), int(rng.integers(3)))[: len(time)]
    return normalized(
        (skin * rng.choice([0, 1, 4]) + rattle * rng.uniform(0.02, 1)) * np.exp(-rng.uniform(10, 70) * time)
    )


def compose(duration: float, rng: np.random.Generator) -> np.ndarray:
    """A piece at unit power."""
    scale, key, beat = SCALES[rng.integers(len(SCALES))], rng.uniform(43, 57), rng.uniform(0.3, 0.9)
    bar = beat * rng.choice([2, 3, 4])
    roots = rng.integers(len(scale), size=int(duration / bar) + 2)
    opening = -rng.uniform(0, bar)
    size = samples_in(duration)

    def part(octave: int, step: float, notes: int, wanders: bool) -> np.ndarray:
        track, play = np.zeros(size, np.float32), cache(Instrument(rng).play)
        ring, degree = rng.choice([0.7, 1, 1, 2]), 0
        for time in np.arange(opening, duration, step):
            if wanders:
                degree = int(np.clip(degree + rng.integers(-2, 3), -4, 7))
            if wanders and rng.random() < 0.25:
                continue
            for note in roots[int((time - opening) / bar + 1e-6)] + degree + 2 * np.arange(notes):
                pitch = key + 12 * (octave + note // len(scale)) + scale[note % len(scale)]
                add_at(track, play(pitch, step * ring), time + rng.normal(0, 0.004))
        return track

    def drums() -> np.ndarray:
        track = np.zeros(size, np.float32)
        for drum in (_drum(rng) for _ in range(3)):
            pattern = rng.random(8) < rng.uniform(0.2, 0.8)
            for index, time in enumerate(np.arange(opening, duration, beat / 2)):
                if pattern[index % 8]:
                    add_at(track, drum * rng.uniform(0.5, 1), time + rng.normal(0, 0.004))
        return track

    parts = [
        lambda: part(int(rng.integers(2)), rng.choice([bar, bar, beat]), int(rng.integers(3, 5)), False),
        lambda: part(-1, beat, 1, rng.random() < 0.5),
        lambda: part(int(rng.integers(3)), beat * rng.choice([0.25, 0.5, 1, 2]), 1, True),
        lambda: part(1, beat / 2, int(rng.integers(1, 3)), True),
        drums,
    ]
    chosen = rng.permutation(len(parts))[: rng.integers(1, len(parts) + 1)]
    return normalized(np.sum([normalized(parts[index]()) * decibels(rng.normal(0, 4)) for index in chosen], axis=0))
