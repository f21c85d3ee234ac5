"""Where a video is cut, and the sound and pictures of each shot."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..timeline import Span
from .audio import SAMPLE_RATE
from .video import VideoReader

PICTURE = 480  # pixels along the longer side
THUMBNAIL = 256  # as PySceneDetect shrinks frames itself


def find_cuts(video: VideoReader) -> list[float]:
    """The time of the first frame of each shot but the first, by PySceneDetect's adaptive detector."""
    import cv2  # slow to import, and needed only here
    from scenedetect import AdaptiveDetector, FrameTimecode

    detector, cuts = AdaptiveDetector(), []
    starts: deque[float] = deque(maxlen=detector.event_buffer_length + 1)  # a cut is reported this many frames late
    size = None
    for index, frame in enumerate(video):
        pixels = frame.pixels(PICTURE, "bgr24")
        size = size or [max(round(side * THUMBNAIL / max(pixels.shape)), 1) for side in pixels.shape[1::-1]]
        starts.append(frame.start)
        # The detector counts frames, so any rate will do. It needs pictures of one size.
        if detector.process_frame(FrameTimecode(index, 25.0), cv2.resize(pixels, size)):
            cuts.append(starts[0])
    return cuts


def shot_sounds(pieces: Iterable[np.ndarray], shots: Iterable[Span]) -> Iterator[np.ndarray]:
    """The samples of each shot, which come in order. They are fewer, or none, where the sound ends early."""
    pieces, held, position = iter(pieces), np.zeros(0, np.float32), 0
    for shot in shots:
        first, stop = round(shot.start * SAMPLE_RATE), round(shot.end * SAMPLE_RATE)
        parts = [held[:0]]
        while True:
            parts.append(held[max(first - position, 0) : max(stop - position, 0)])
            if position + len(held) >= stop or (piece := next(pieces, None)) is None:
                break
            position, held = position + len(held), piece
        yield np.concatenate(parts)


def shot_pictures(video: VideoReader, shots: Iterable[Sequence[Span]], count: int) -> Iterator[list[np.ndarray]]:
    """`count` evenly spread RGB pictures from the stretches of each shot, or none where the video has none."""
    frames = iter(video)
    frame = next(frames, None)
    for stretches in shots:
        pictures = []
        ends = np.cumsum([stretch.duration for stretch in stretches])
        for offset in (np.arange(count) + 0.5) / count * ends[-1] if stretches else ():
            index = int(np.searchsorted(ends, offset))
            time = stretches[index].end - (ends[index] - offset)
            while frame and frame.end <= time:
                frame = next(frames, None)
            if frame and frame.start < stretches[-1].end:
                pictures.append(frame.pixels(PICTURE))
        yield (pictures + pictures[-1:] * count)[:count]
