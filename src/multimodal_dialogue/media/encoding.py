"""Samples to compressed audio."""

from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from .audio import SAMPLE_RATE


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
    frame = av.AudioFrame.from_ndarray(np.clip(samples, -1, 1).astype(np.float32)[None], format="flt", layout="mono")
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    with av.open(target, "w", format=container) as output:
        stream = output.add_stream(codec, rate=rate, layout="mono", bit_rate=bit_rate, options=options)
        assert isinstance(stream, av.AudioStream)
        output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
