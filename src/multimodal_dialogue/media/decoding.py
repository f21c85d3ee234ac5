"""Choosing a file's audio stream, and decoding as much of it as can be decoded."""

import os
from collections.abc import Iterator
from fractions import Fraction

import av
import numpy as np
from av.container import InputContainer

from ..errors import InputError
from .container import MediaSource, name_of, open_media, seconds_of

# The formats that have no time stamps, and the longest packet of each.
BARE_STREAMS = {"aac": 8192, "ac3": 3840, "eac3": 4096, "mp3": 1729}
UNKNOWN_SIZE = 0x7FFF0000  # a recorder that cannot go back to the header leaves this much, or more, in it
MICROSECOND = Fraction(1, 10**6)


def choose_stream(source: MediaSource, number: int | None) -> tuple[int, int]:
    """The number of the audio stream to read, from 1, and how many there are.

    With no `number`, that is the stream that a player would choose, unless it is silent and another is not.
    """
    with open_media(source) as media:
        streams, best = media.streams.audio, media.streams.best("audio")
        if not streams:
            raise InputError(f"{name_of(source)} has no audio track.")
        count, first = len(streams), streams.index(best) if isinstance(best, av.AudioStream) else 0
    if number is None:
        order = sorted(range(count), key=lambda index: index != first)
        return 1 + next((index for index in order if count == 1 or _has_sound(source, index)), first), count
    if not isinstance(number, int | np.integer) or not 1 <= number <= count:
        raise InputError(f"{name_of(source)} has no audio stream {number!r}; it has {count}, counted from 1.")
    return int(number), count


def _has_sound(source: MediaSource, index: int) -> bool:
    with open_media(source) as media:
        to_16_bits = av.AudioResampler("s16")
        try:
            parts = (part for frame in Decoder(media, index) for part in to_16_bits.resample(frame))
            return any(np.ptp(part.to_ndarray().astype(int)) > 2 for part in parts)
        except ValueError:  # the format changed midway, so something is there
            return True


def stated_length(source: MediaSource, media: InputContainer) -> float | None:
    """The seconds that the header promises, where that is more than a guess."""
    if not media.duration or (media.format.name in BARE_STREAMS and not media.start_time):
        return None  # an MP3 states its length in the same tag as its encoder's delay
    seconds = seconds_of(media)
    if media.format.name == "wav" and isinstance(source, str | os.PathLike):  # FFmpeg goes by the size of a cut WAV
        with open(source, "rb") as file:  # noqa: PTH123
            promised = int.from_bytes(file.read(8)[4:], "little")
        if media.size and 0 < media.size < promised < UNKNOWN_SIZE:
            return seconds * promised / media.size
    return seconds


class Decoder:
    """One stream's frames, passing over damage. `damaged` says afterwards whether there was any."""

    def __init__(self, media: InputContainer, index: int) -> None:
        self.media, self.stream = media, media.streams.audio[index]
        self.damaged = False

    def __iter__(self) -> Iterator[av.AudioFrame]:
        if longest := BARE_STREAMS.get(self.media.format.name):
            return self._stamped(longest)
        return (frame for _, frames in self._packets() for frame in frames)

    def _packets(self) -> Iterator[tuple[av.Packet, list[av.AudioFrame]]]:
        try:
            for packet in self.media.demux(self.stream):
                try:
                    frames = self.stream.decode(packet)
                except av.FFmpegError:
                    frames, self.damaged = [], True
                yield packet, frames
        except av.FFmpegError:
            self.damaged = True

    def _stamped(self, longest: int) -> Iterator[av.AudioFrame]:
        """Frames follow on from each other, but bytes that do not decode take the time that such bytes usually do."""
        time, heard, used, lost = (self.media.start_time or 0) / av.time_base, 0.0, 0, 0
        for packet, frames in self._packets():
            if not frames or packet.size > longest:
                lost += packet.size - _tag_size(bytes(packet))
            else:
                time += max(lost, 0) * heard / used if used else 0
                used, lost = used + packet.size, min(lost + packet.size, 0)
            for frame in frames:
                frame.time_base, frame.pts = MICROSECOND, round(time * MICROSECOND.denominator)
                length = frame.samples / frame.sample_rate
                time, heard = time + length, heard + length
                yield frame


def _tag_size(data: bytes) -> int:
    """The bytes of an ID3 tag that starts in `data`. Joined MP3s have those in their middle, with pictures in them."""
    starts = [at for version in (b"ID3\x03\x00", b"ID3\x04\x00") if (at := data.find(version)) >= 0]
    return sum(byte << 7 * place for at in starts for place, byte in enumerate(data[at + 6 : at + 10][::-1]))
