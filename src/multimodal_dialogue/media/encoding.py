"""Samples and pictures to compressed media."""

from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from .audio import SAMPLE_RATE


def audio_frame(samples: np.ndarray, first: int = 0) -> av.AudioFrame:
    """Mono samples at `SAMPLE_RATE`, from sample number `first` on."""
    frame = av.AudioFrame.from_ndarray(np.clip(samples, -1, 1).astype(np.float32)[None], format="flt", layout="mono")
    frame.sample_rate, frame.pts = SAMPLE_RATE, first
    return frame


def write_audio(
    target: Path | BinaryIO,
    samples: np.ndarray,
    container: str = "ogg",
    codec: str = "libopus",
    bit_rate: int = 32_000,
    rate: int = SAMPLE_RATE,
    options: dict[str, str] | None = None,
) -> None:
    """Encode mono samples at `SAMPLE_RATE` into a stream at `rate`."""
    with av.open(target, "w", format=container) as output:
        stream = output.add_stream(codec, rate=rate, layout="mono", bit_rate=bit_rate, options=options)
        assert isinstance(stream, av.AudioStream)
        output.mux(stream.encode(audio_frame(samples)))
        output.mux(stream.encode(None))


def write_video(path: Path, pictures: Iterable[np.ndarray], rate: int = 25, sound: np.ndarray | None = None) -> Path:
    """Encode RGB pictures as H.264, with mono samples at `SAMPLE_RATE` if any are given."""
    with av.open(path, "w") as output:
        stream = output.add_stream("libx264", rate=rate, options={"preset": "veryfast", "threads": "1"})
        voice = None if sound is None else output.add_stream("aac", rate=SAMPLE_RATE, layout="mono")
        for index, pixels in enumerate(pictures):
            if not index:
                stream.height, stream.width, _ = pixels.shape
            output.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels))))
        output.mux(stream.encode(None))
        if voice and sound is not None:
            output.mux([*voice.encode(audio_frame(sound)), *voice.encode(None)])
    return path
