"""Who speaks when, from a track or a channel for each person."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
from scipy import ndimage

from ..encoders.segmentation import CHUNK, CHUNK_SECONDS, FRAME_RATE, SAMPLES_PER_FRAME, Segmenter
from ..media.audio import SAMPLE_RATE, AudioReader, in_blocks
from ..memory import Rows, release_memory
from ..parallel import in_parallel, one_ahead
from ..timeline import SPURT_GAP, Span
from ..windows import joined_runs
from .channels import by_channel
from .crosstalk import BANDS, SILENCE, Crosstalk, band_levels

SHORTEST = 0.12
SURE = 0.85
MUTED = 0.02


class Tracks:
    """Reads the recordings twice: once to learn how they leak into each other, and once to find each one's speech.

    Args:
        channels: How many people each recording holds, a channel each. With one, its channels are mixed.

    Attributes:
        swing: As in `Crosstalk`.
    """

    def __init__(self, recordings: Sequence[AudioReader], channels: int = 1) -> None:
        self.recordings, self.channels = recordings, channels
        levels = [Rows(np.float16, channels, BANDS) for _ in recordings]
        for own, audio in zip(levels, recordings, strict=True):
            for part in in_parallel(band_levels, self._chunks(audio)):
                own.add(part)
        frames = max(1, *map(len, levels))
        for own in levels:
            own.add(np.full((frames - len(own), channels, BANDS), SILENCE, np.float16))
        self.duration = max(audio.duration for audio in recordings)
        release_memory(self.duration)
        self._crosstalk = Crosstalk([channel for own in levels for channel in own.array().swapaxes(0, 1)])
        self.swing = self._crosstalk.swing

    def _chunks(self, audio: AudioReader) -> Iterator[np.ndarray]:
        """Of shape `(frames, channels)`."""
        if self.channels == 1:
            pieces = (piece[:, None] for piece in audio)
        else:
            pieces = (by_channel(piece, self.channels) for piece in audio.channels())
        return in_blocks(pieces, CHUNK_SECONDS * SAMPLE_RATE)

    def sounds(self) -> Iterator[Iterator[np.ndarray]]:
        """Each person's sound, read again when asked for."""

        def sound(audio: AudioReader, channel: int) -> Iterator[np.ndarray]:
            yield from (chunk[:, channel] for chunk in self._chunks(audio))

        return (sound(audio, channel) for audio in self.recordings for channel in range(self.channels))

    def talk(self, segment: Segmenter, batch_size: int, progress: Callable[[float], None]) -> list[list[Span]]:
        """Each person's spurts, once only. `progress` is called with the share of the work that is done."""
        own, loud, leaking = np.stack([*map(self._crosstalk.sounds, range(len(self._crosstalk.leads)))], axis=1)
        del self._crosstalk
        release_memory(self.duration)
        speech = np.zeros(own.shape, np.float16)
        chunks = self._sounding(own, leaking & ~ndimage.maximum_filter1d(own, 9))

        def begun() -> Iterator[Iterator[tuple[tuple[int, int], np.ndarray]]]:
            while batch := list(islice(chunks, batch_size)):
                places, sounds = zip(*batch, strict=True)
                yield zip(places, segment(sounds), strict=True)

        for batch in one_ahead(begun()):
            for (person, first), activity in batch:
                found = speech[person, first : first + CHUNK]
                found[:] = activity[: len(found)].sum(1)
            progress((person // self.channels + min((first + CHUNK) / own.shape[1], 1)) / len(self.recordings))
        return [_spurts(*person) for person in zip(speech, own, loud, strict=True)]

    def _sounding(self, own: np.ndarray, muted: np.ndarray) -> Iterator[tuple[tuple[int, int], np.ndarray]]:
        """The chunks in which a person makes any sound, with leaks turned down, and their places."""
        for index, audio in enumerate(self.recordings):
            for number, chunk in enumerate(self._chunks(audio)):
                for person, sound in enumerate(chunk.T, index * self.channels):
                    frames = slice(number * CHUNK, (number + 1) * CHUNK)
                    if own[person, frames].sum() > 2:
                        gain = ndimage.uniform_filter1d(np.where(muted[person, frames], MUTED, 1), 3)
                        times = np.arange(len(sound)) / SAMPLES_PER_FRAME - 0.5
                        sound = sound * np.interp(times, np.arange(len(gain)), gain).astype(np.float32)
                        # A short chunk is repeated, as music beside padding can pass for speech.
                        yield (person, frames.start), np.resize(sound, CHUNK * SAMPLES_PER_FRAME)


def _spurts(speech: np.ndarray, own: np.ndarray, loud: np.ndarray) -> list[Span]:
    """The runs of a person's own sound that are surely speech somewhere, and somewhere loud enough."""
    held = ndimage.maximum_filter1d(ndimage.median_filter(own, 3), 4, origin=1)  # a voice dies away below its leaks
    return [
        Span(first / FRAME_RATE, stop / FRAME_RATE)
        for first, stop in joined_runs(held & (speech > 0.5), SPURT_GAP * FRAME_RATE, SHORTEST * FRAME_RATE)
        if (speech[first:stop] > SURE).sum() > 4 and loud[first:stop].any()
    ]


def are_separate(talk: Iterable[Sequence[Span]]) -> bool:
    """Whether two or more channels have speech of their own, and mostly take turns."""
    talk = list(talk)
    times = sorted(sum(span.duration for span in own) for own in talk)
    together = sum(span.duration for span in Span.union(span for own in talk for span in own))
    return len(times) > 1 and times[-2] >= max(0.01 * together, SHORTEST) and sum(times) < 1.7 * together
