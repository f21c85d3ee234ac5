"""Video as upright frames, on the clock that a media player shows."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from ..errors import InputError
from .audio import NOTICEABLE
from .clock import RESET
from .container import MediaSource, check_length, name_of, open_media, seconds_of

logger = logging.getLogger(__name__)

MAX_PIXELS = 8192 * 4320
DECODING_THREADS = 4  # each holds frames of its own
NOT_VIDEO = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
PADDING = 4096  # bytes; more than this between two packets that are also apart in time is damage
ROUNDING = 1e-3  # many containers count in milliseconds


class Display:
    """Turns one stream's frames into pixels as a player shows them: upright, and square."""

    def __init__(self, stream: av.VideoStream, first: av.VideoFrame) -> None:
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self.sideways = abs(b) > abs(a)
        self.steps = [-1 if value < 0 else 1 for value in ((b, c) if self.sideways else (d, a))]
        self.aspect = float(np.clip(float(stream.sample_aspect_ratio or 1), 0.25, 4))
        self.reformatters: dict[tuple[int | None, str], VideoReformatter] = {}

    def pixels(self, frame: av.VideoFrame, longest: int | None, layout: str) -> np.ndarray:
        size = np.array([frame.width * self.aspect, frame.height])
        width, height = np.rint(size * min((longest or np.inf) / size.max(), 1)).clip(1).astype(int).tolist()
        reformatter = self.reformatters.setdefault((longest, layout), VideoReformatter())
        pixels = reformatter.reformat(frame, width, height, layout, interpolation="AREA", threads=1).to_ndarray()
        pixels = pixels.swapaxes(0, 1) if self.sideways else pixels
        return np.ascontiguousarray(pixels[:: self.steps[0], :: self.steps[1]])


@dataclass(frozen=True, eq=False)
class Frame:
    """A picture that is on screen from `start` until `end`. It costs nothing more until its pixels are asked for."""

    start: float
    end: float
    decoded: av.VideoFrame
    display: Display

    def pixels(self, longest: int | None = None, layout: str = "rgb24") -> np.ndarray:
        """Bytes of shape `(height, width, 3)`, or `(height, width)` for the layout `gray`.

        Args:
            longest: Shrink the picture until neither side has more pixels than this.
        """
        return self.display.pixels(self.decoded, longest, layout)


class VideoReader:
    """One recording's main video stream. Iterating yields every frame, in order, with gaps only at damage.

    Args:
        source: A path, or an open binary file.

    Attributes:
        expected_duration: What the header claims, if anything. Known once reading has begun.
        duration: Seconds read so far.
    """

    def __init__(self, source: MediaSource) -> None:
        self.source = source
        self.name = name_of(source)
        self.expected_duration: float | None = None
        self.duration = 0.0

    def sampled(self, rate: float) -> Iterator[tuple[float, Frame]]:
        """Each time `k / rate` at which there is a picture, with the frame then on screen. A frame may recur."""
        for frame in self:
            first, stop = (int(np.ceil((time - ROUNDING) * rate)) for time in (frame.start, frame.end))
            yield from ((tick / rate, frame) for tick in range(max(first, 0), stop))

    def __iter__(self) -> Iterator[Frame]:
        with open_media(self.source) as media:
            stream = _main_stream(media)
            if stream is None:
                raise InputError(f"{self.name} has no video track.")
            if (count := len(_moving_streams(media))) > 1:
                number = media.streams.video.index(stream) + 1
                logger.warning("%s has %d video tracks; only track %d is analysed.", self.name, count, number)
            decoder = _Decoder(media, stream)
            self.expected_duration, self.duration = decoder.claimed, 0.0
            self._check(stream, decoder.claimed or 0)
            stream.thread_type, stream.thread_count = "AUTO", min(os.cpu_count() or 1, DECODING_THREADS)
            display, usual, lost = None, 1 / float(stream.guessed_rate or 25), 0.0
            for start, end, decoded in _on_screen(decoder, decoder.origin, usual):
                self._check(decoded, end)
                display, self.duration = display or Display(stream, decoded), end
                if decoder.faults and end - start > max(NOTICEABLE, 2 * usual):  # a hole, and no still picture
                    lost, end = lost + end - start - usual, start + usual
                yield Frame(start, end, decoded, display)
            if display is None:
                raise InputError(f"{self.name} holds no picture that can be decoded.")
            missing = max((decoder.claimed or 0) - (self.duration if stream.frames else decoder.reached), 0)
            if decoder.faults or missing > NOTICEABLE:
                lost = max(lost + missing, usual * decoder.faults)
                logger.warning("%s is cut or damaged: about %.1f s of its video could not be read.", self.name, lost)

    def check_header(self) -> None:
        """Refuse at once what the header shows to be past the limits."""
        with open_media(self.source) as media:
            if stream := _main_stream(media):
                self._check(stream, 0)

    def _check(self, picture: av.VideoStream | av.VideoFrame, seconds: float) -> None:
        if picture.width * picture.height > MAX_PIXELS:
            size = f"{picture.width} by {picture.height}"
            raise InputError(f"{self.name} has pictures of {size} pixels, over the limit of 8K; scale it down.")
        check_length(self.name, seconds)


def has_video(source: MediaSource) -> bool:
    """Whether a file has moving pictures, by its header. Cover art is none."""
    with open_media(source) as media:
        return _main_stream(media) is not None


def _moving_streams(media: InputContainer) -> list[av.VideoStream]:
    return [
        stream
        for stream in media.streams.video
        if stream.codec_context and not stream.disposition & NOT_VIDEO and stream.frames != 1
    ]


def _main_stream(media: InputContainer) -> av.VideoStream | None:
    """The largest of the streams that are marked to play by default, or else of all."""
    return max(
        _moving_streams(media),
        key=lambda stream: (bool(stream.disposition & Disposition.default), stream.width * stream.height),
        default=None,
    )


class _Decoder:
    """Yields every frame that decodes, and keeps count of what does not.

    Attributes:
        claimed: Where the header says that the video ends, or else the whole file.
        reached: How far the packets of any stream have come.
        faults: Packets that failed, and stretches of the file that held none.
    """

    def __init__(self, media: InputContainer, stream: av.VideoStream) -> None:
        self.media, self.stream, self.reached, self.faults = media, stream, 0.0, 0
        self.origin = (media.start_time or 0) / av.time_base
        self.claimed = seconds_of(media) or None
        if self.claimed and "matroska" in media.format.name:  # it counts from time stamp zero
            self.claimed -= self.origin
        elif stream.duration and stream.time_base:
            self.claimed = float(((stream.start_time or 0) + stream.duration) * stream.time_base) - self.origin

    def __iter__(self) -> Iterator[av.VideoFrame]:
        position = np.inf
        try:
            for packet in self.media.demux():
                before = self.reached
                if packet.pts is not None and packet.time_base:
                    end = float((packet.pts + (packet.duration or 0)) * packet.time_base) - self.origin
                    self.reached = max(self.reached, end)
                if packet.pos is not None and not self.stream.frames:  # with no index, packets lie in order
                    self.faults += packet.pos - position > PADDING and self.reached - before > NOTICEABLE
                    position = packet.pos + 1.1 * packet.size  # transport streams add headers of their own
                if packet.stream is self.stream:
                    try:
                        yield from self.stream.decode(packet)
                    except av.FFmpegError:
                        self.faults += 1
        except av.FFmpegError:
            self.faults += 1


def _on_screen(
    frames: Iterable[av.VideoFrame], origin: float, usual: float
) -> Iterator[tuple[float, float, av.VideoFrame]]:
    """The start and end of each frame. One whose stamp is out of line with its neighbours' is passed over.

    Args:
        origin: The time stamp of the recording's time zero.
        usual: How long a frame lasts when nothing says otherwise.
    """
    shown, start = None, -np.inf
    for frame, following in pairwise(chain(frames, [None])):
        assert frame is not None
        time = max(start + usual, 0) if frame.time is None else frame.time - origin
        later = np.inf if following is None or following.time is None else following.time - origin
        if time < later < start - RESET:  # a new clock, as in joined files
            origin, time = origin + time - start - usual, start + usual
        elif time <= start or start < later < time - RESET:
            continue
        if shown is not None and time > 0:
            yield max(start, 0), time, shown
        shown, start = frame, time
    if shown is not None:
        last = float(shown.duration * shown.time_base) if shown.duration and shown.time_base else usual
        yield max(start, 0), max(start, 0) + last, shown
