"""What happens to speech on its way into a file: rooms, noise, echo, music, lines and codecs."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soxr
from scipy import fft, ndimage, signal

from ...media.audio import SAMPLE_RATE, read_audio
from ...media.encoding import write_audio
from .music import compose
from .signals import add_at, decibels, normalized, rms, samples_in, wobble


@dataclass(frozen=True)
class Conditions:
    """The chance of each kind of damage in a scene."""

    room: float = 0.45
    noise: float = 0.25
    echo: float = 0.15
    music: float = 0.2
    telephone: float = 0.2
    codec: float = 0.08


def colouring(spread: float, rng: np.random.Generator, slope: float = 0.0) -> np.ndarray:
    """A short filter with a random smooth response: `spread` dB of ripple, `slope` dB from lowest to highest."""
    knots = np.log(np.geomspace(50, SAMPLE_RATE / 2, 9))
    levels = rng.normal(0, spread, len(knots)) + np.linspace(0, slope, len(knots))
    response = decibels(np.interp(np.log(fft.rfftfreq(256, 1 / SAMPLE_RATE) + 1), knots, levels))
    return (fft.fftshift(fft.irfft(response)) * np.hanning(256)).astype(np.float32)


def room_response(reverberation: float, rng: np.random.Generator) -> np.ndarray:
    """A direct path, early reflections, and a tail that dies away by 60 dB in `reverberation` seconds."""
    time = np.arange(samples_in(reverberation)) / SAMPLE_RATE
    dense = rng.random(len(time)) < np.minimum(0.01 + (time / 0.06) ** 2, 1)
    tail = signal.lfilter([1], [1, -rng.uniform(0, 0.7)], rng.standard_normal(len(time)) * dense)
    tail *= decibels(-60 * time / reverberation) * (time > 0.002)
    tail *= decibels(-rng.uniform(-3, 18)) / (np.linalg.norm(tail) + 1e-9)
    tail[0] = 1
    return tail.astype(np.float32)


def filtered(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Convolved with `response`, at the same power and with its peak at no delay."""
    delay = int(np.abs(response).argmax())
    return normalized(signal.fftconvolve(samples, response)[delay : delay + len(samples)]) * rms(samples)


def echo_of(samples: np.ndarray, delay: float, level: float) -> np.ndarray:
    echo = np.zeros_like(samples)
    add_at(echo, samples * decibels(level), delay)
    return echo


def telephone(samples: np.ndarray, low: float = 300.0) -> np.ndarray:
    """Band-limited, at 8 kHz and through 8-bit µ-law."""
    band = signal.butter(4, [low, 3400], "bandpass", fs=8000, output="sos")
    narrow = signal.sosfilt(band, soxr.resample(samples, SAMPLE_RATE, 8000))
    peak = np.abs(narrow).max() + 1e-9
    codes = np.round(127 * np.log1p(255 * np.abs(narrow) / peak) / np.log(256))
    narrow = np.sign(narrow) * np.expm1(codes / 127 * np.log(256)) / 255 * peak
    return np.resize(soxr.resample(narrow.astype(np.float32), 8000, SAMPLE_RATE), len(samples))


def through_codec(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    container, codec, effort = [("ogg", "libopus", "0"), ("mp3", "libmp3lame", "9")][rng.integers(2)]
    encoded, peak = io.BytesIO(), 1.5 * np.abs(samples).max() + 1e-9
    bit_rate = int(rng.choice([8_000, 16_000, 24_000, 32_000]))
    write_audio(encoded, samples / peak, container, codec, bit_rate, options={"compression_level": effort})
    encoded.seek(0)
    return np.resize(read_audio(encoded), len(samples)) * peak


class Acoustics:
    """Turns dry tracks, with speech at about unit power, into a recording.

    Args:
        noises: Clips with no speech.
    """

    def __init__(self, noises: Sequence[np.ndarray] = (), conditions: Conditions | None = None) -> None:
        self.noises = [normalized(noise) for noise in noises if noise.any()]
        self.conditions = conditions or Conditions()

    def place(self, tracks: Sequence[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
        """Give each person a level, a microphone and a place in the room."""
        reverberation = rng.uniform(0.15, 0.8) if rng.random() < self.conditions.room else 0
        shared, own_spread = colouring(4, rng), rng.choice([0.5, 2, 4])
        level_spread, placed = rng.uniform(0, 6), []
        for track in tracks:
            response = np.convolve(shared, colouring(own_spread, rng))
            if reverberation:
                response = signal.fftconvolve(response, room_response(reverberation, rng))
            placed.append(filtered(track, response) * decibels(rng.normal(0, level_spread)))
        return placed

    def record(self, tracks: Sequence[np.ndarray], size: int, rng: np.random.Generator) -> np.ndarray:
        """Mix the tracks and send them down one channel."""
        chance = self.conditions
        mix = sum(tracks, np.zeros(size, np.float32))
        if tracks and rng.random() < chance.echo:
            source = mix if rng.random() < 0.6 else max(tracks, key=rms)
            mix = mix + self._echo(source, rng)
        if rng.random() < chance.music:
            music = compose(size / SAMPLE_RATE, rng)
            response = room_response(rng.uniform(0.3, 1.5), rng) if rng.random() < 0.6 else colouring(3, rng)
            mix = mix + filtered(music, response) * decibels(rng.uniform(-26, -5))
        if rng.random() < chance.noise:
            mix = mix + self._noise(size, rng)
        if rng.random() < 0.9:
            hiss = filtered(rng.standard_normal(size, np.float32), colouring(4, rng, rng.uniform(-45, 0)))
            mix = mix + hiss * decibels(-rng.triangular(10, 40, 60) + wobble(size, 0.7, rng) * rng.uniform(0, 2))
        mix = self._dynamics(mix, rng)
        if rng.random() < chance.telephone:
            mix = telephone(mix, rng.choice([100, 200, 300, 300]))
        if rng.random() < chance.codec:
            mix = through_codec(mix, rng)
        return (mix * (decibels(rng.uniform(-24, -1)) / (np.abs(mix).max() + 1e-9))).astype(np.float32)

    def headsets(self, tracks: Sequence[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
        """A microphone for each person, at a gain of its own, that hears the others across a room or as a line echo."""
        reverberation, usual, down_a_line = rng.uniform(0.2, 0.6), rng.uniform(-32, -14), rng.random() < 0.25
        microphones = []
        for own in tracks:
            sound = filtered(own, colouring(3, rng))
            for other in (track for track in tracks if track is not own):
                path = colouring(4, rng) if down_a_line else room_response(reverberation, rng)
                delay = rng.uniform(0.1, 0.6) if down_a_line else rng.uniform(0.002, 0.01)
                sound = sound + echo_of(filtered(other, path), delay, usual + rng.uniform(-4, 4))
            hiss = filtered(rng.standard_normal(len(own), np.float32), colouring(4, rng, rng.uniform(-45, 0)))
            sound = sound + hiss * decibels(rng.uniform(-55, -35))
            microphones.append((telephone(sound) if down_a_line else sound) * decibels(rng.uniform(-40, -26)))
        return microphones

    def _echo(self, source: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        echo = echo_of(source, rng.uniform(0.1, 0.5), rng.uniform(-28, -9))
        if rng.random() < 0.5:  # through a loudspeaker, not down a line
            echo = filtered(echo, signal.fftconvolve(colouring(5, rng), room_response(rng.uniform(0.1, 0.5), rng)))
        return echo

    def _noise(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """Recorded noises, knocks and clicks."""
        noise, duration = np.zeros(size, np.float32), size / SAMPLE_RATE
        for _ in range(1 + rng.poisson(duration / 6) if self.noises else 0):
            clip = self.noises[rng.integers(len(self.noises))]
            clip = soxr.resample(clip, SAMPLE_RATE * rng.uniform(0.75, 1.3), SAMPLE_RATE, "QQ")
            add_at(noise, clip * decibels(rng.uniform(-32, -6)), rng.uniform(-3, duration))
        for _ in range(rng.poisson(duration / 2)):
            ring = np.exp(-np.linspace(0, 7, samples_in(rng.uniform(0.02, 0.4))))
            knock = filtered(rng.standard_normal(len(ring)) * ring, colouring(9, rng, rng.uniform(-50, 10)))
            add_at(noise, knock * decibels(rng.uniform(-20, 6)), rng.uniform(0, duration))
        return noise

    def _dynamics(self, mix: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Now and then a compressor, a noise gate or clipping."""
        draw = rng.random()
        if draw > 0.2:
            return mix
        if draw < 0.04:
            return np.clip(mix, -(limit := rng.uniform(1.5, 4)), limit)
        envelope = np.abs(ndimage.uniform_filter1d(np.abs(mix), samples_in(rng.uniform(0.05, 0.5)))) + 1e-6
        if draw < 0.14:
            return mix * (envelope + 0.03) ** -rng.uniform(0.2, 0.7)
        return mix * np.minimum(envelope / decibels(rng.uniform(-40, -26)), 1) ** 4
