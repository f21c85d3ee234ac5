"""Audio as a stream of mono blocks at one rate, on the clock that a media player shows."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import av
import numpy as np
import soxr

from ..errors import InputError
from .clock import on_clock
from .container import MediaSource, check_length, name_of, open_media, seconds_of
from .decoding import Decoder, choose_stream, stated_length

logger = logging.getLogger(__name__)

SAMPLE_RATE = 16_000
MAX_CHANNELS = 64
PIECE = 10 * SAMPLE_RATE
NOTICEABLE = 1.0  # seconds of missing sound that earn a warning


class AudioReader:
    """One recording's sound. Iterating yields float32 mono pieces at `SAMPLE_RATE` that follow on from time zero.

    Args:
        source: A path, an open binary file, or `{"raw": samples, "sampling_rate": rate}` with samples of shape
            `(frames,)`, `(frames, channels)` or `(channels, frames)`.
        stream: Which of a file's audio streams to read, counted from 1.
        quiet: Leave out the warnings about the file, where another reading has given them.

    Attributes:
        expected_duration: What the header claims, if anything. Known once reading has begun.
        duration: Seconds read so far.
    """

    def __init__(self, source: MediaSource | Mapping[str, Any], stream: int | None = None, quiet: bool = False) -> None:
        self.source, self.stream, self.quiet = source, stream, quiet
        self._said: set[str] = set()
        self.name = name_of(source)
        self.expected_duration: float | None = None
        self.duration = 0.0

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(mix_down, self.channels())

    def channels(self) -> Iterator[np.ndarray]:
        """The pieces before they are mixed, shape `(channels, frames)`. The number of channels may change midway."""
        count, source = 0, self.source
        for channels in self._resample(source) if isinstance(source, Mapping) else self._decode(source):
            if not np.isfinite(channels).all():
                raise InputError(f"{self.name} has NaN or infinite samples after {self.duration:.0f} s.")
            count += channels.shape[1]
            self.duration = count / SAMPLE_RATE
            if channels.size:
                yield channels

    def _resample(self, source: Mapping[str, Any]) -> Iterator[np.ndarray]:
        samples, rate = np.asarray(source["raw"]), source.get("sampling_rate")
        if not isinstance(rate, int | float | np.number) or not 1000 <= rate < np.inf:
            raise InputError(f'An array needs its "sampling_rate" in hertz, such as 16000, but got {rate!r}.')
        if (
            samples.ndim not in (1, 2)
            or samples.dtype.kind not in "fiu"
            or (samples.ndim == 2 and min(samples.shape) > MAX_CHANNELS)
        ):
            raise InputError(f"An array must hold numbers, by frame and channel, not {samples.dtype} {samples.shape}.")
        if not samples.size:
            return
        if samples.ndim == 1 or samples.shape[0] < samples.shape[1]:
            samples = np.atleast_2d(samples).T
        self.expected_duration = len(samples) / float(rate)
        check_length(self.name, self.expected_duration)
        centre, scale = 0.0, 1.0
        if samples.dtype.kind != "f":
            scale = 2.0 ** (8 * min(samples.itemsize, 2) - 1)  # lists and wide integers mostly hold 16-bit values
            centre = scale if samples.dtype.kind == "u" else 0.0
        resampler = soxr.ResampleStream(float(rate), SAMPLE_RATE, samples.shape[1])
        for start in range(0, len(samples), PIECE):
            piece = (samples[start : start + PIECE].astype(np.float32, order="C") - centre) / scale
            yield resampler.resample_chunk(piece, last=start + PIECE >= len(samples)).T

    def _decode(self, source: MediaSource) -> Iterator[np.ndarray]:
        number, count = choose_stream(source, self.stream)
        if count > 1 and self.stream is None:
            self._warn(f'has {count} audio streams; stream {number} is analysed, and "audio_stream" picks another.')
        with open_media(source) as media:
            bare_aac = media.format.name == "aac"  # FFmpeg passes over its damaged bytes without counting them
            stated, decoder = stated_length(source, media), Decoder(media, number - 1)
            if media.duration:
                self.expected_duration = seconds_of(media)
                check_length(self.name, min(stated or 0, self.expected_duration))
            converter, form, position, lost = None, None, 0.0, 0.0
            for gap, frame in on_clock(decoder, (media.start_time or 0) / av.time_base):
                lost += gap if position else 0
                position += gap + frame.samples / frame.sample_rate
                check_length(self.name, position)
                frame_form = (frame.sample_rate, frame.layout.name, frame.format.name)
                if gap or frame_form != form:
                    if frame.layout.nb_channels > MAX_CHANNELS:
                        raise InputError(f"{self.name} has more than the limit of {MAX_CHANNELS} channels.")
                    yield from converter.pieces(last=True) if converter else ()
                    converter, form = _Converter(), frame_form
                for left in range(round(gap * SAMPLE_RATE), 0, -PIECE):
                    yield np.zeros((frame.layout.nb_channels, min(PIECE, left)), np.float32)
                assert converter
                if converter.add(frame) >= PIECE:
                    yield from converter.pieces()
            if converter is None:
                raise InputError(f"{self.name} holds no sound that can be decoded.")
            yield from converter.pieces(last=True)
        lost += max((stated or 0) - position, 0)
        if decoder.damaged and bare_aac:
            self._warn("is damaged or cut short; what decodes is analysed, and times after the damage may be early.")
        elif lost > NOTICEABLE:
            self._warn(f"has no sound for {lost:.0f} s of its length; it may be damaged or cut short.")
        elif decoder.damaged:
            self._warn("is damaged or cut short; what decodes is analysed.")

    def _warn(self, finding: str) -> None:
        if finding not in self._said and not self.quiet:
            logger.warning("%s %s", self.name, finding)
        self._said.add(finding)


class _Converter:
    """Resamples frames of one form. It gathers them first, as a call for each costs more than decoding it."""

    def __init__(self) -> None:
        self.gathered, self.resampler = av.AudioFifo(), av.AudioResampler("flt", rate=SAMPLE_RATE, frame_size=PIECE)

    def add(self, frame: av.AudioFrame) -> int:
        frame.pts = None
        self.gathered.write(frame)
        return self.gathered.samples

    def pieces(self, last: bool = False) -> Iterator[np.ndarray]:
        for frame in [*filter(None, [self.gathered.read()]), *[None] * last]:
            for output in self.resampler.resample(frame):
                yield output.to_ndarray().reshape(-1, output.layout.nb_channels).T


def mix_down(channels: np.ndarray) -> np.ndarray:
    """Average `(channels, frames)` into one, turning over any channel that would cancel the strongest."""
    if len(channels) == 1:
        return channels[0]
    products = np.einsum("it,jt->ij", channels, channels).astype(np.float64)
    power = products.diagonal()
    opposed = products[power.argmax()] < -0.5 * np.sqrt(power * power.max())
    return np.einsum("i,it->t", np.where(opposed == opposed[0], 1, -1).astype(np.float32) / len(channels), channels)


def in_blocks(pieces: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """Regroup arrays into blocks of `size` rows. The last may be shorter."""
    held: list[np.ndarray] = []
    count = 0
    for piece in pieces:
        held.append(piece)
        count += len(piece)
        if count >= size:
            joined, count = np.concatenate(held) if held[1:] else piece, count % size
            held = [joined[len(joined) - count :].copy()] if count else []
            yield from np.split(joined[: len(joined) - count], len(joined) // size)
    if count:
        yield np.concatenate(held)


def read_audio(source: MediaSource | Mapping[str, Any]) -> np.ndarray:
    """A whole recording at once, for clips that are known to be short."""
    return np.concatenate([np.zeros(0, np.float32), *AudioReader(source)])
