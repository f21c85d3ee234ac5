"""A recording's sound, small enough to go inside a page."""

import io
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

import av
import numpy as np

from ..media.audio import PIECE, SAMPLE_RATE, AudioReader, in_blocks
from ..media.encoding import audio_frame

BIT_RATE = 32_000  # constant, so that browsers seek exactly
LOUDEST = 0.9
MOST_GAIN = 1000


def _mixed(files: Sequence[Path], stream: int | None) -> Iterator[np.ndarray]:
    for blocks in zip_longest(
        *(in_blocks(AudioReader(file, stream, quiet=True), PIECE) for file in files), fillvalue=()
    ):
        mix = np.zeros(max(map(len, blocks)), np.float32)
        for block in blocks:
            mix[: len(block)] += block
        yield mix


def as_mp3(files: Sequence[Path], stream: int | None = None) -> bytes:
    """The files mixed, at full level and on the clock of the analysis. Every browser plays MP3."""
    gain = LOUDEST / max([LOUDEST / MOST_GAIN, *(float(np.abs(mix).max()) for mix in _mixed(files, stream))])
    with av.open(target := io.BytesIO(), "w", format="mp3") as output:
        options = {"compression_level": "7"}  # twice as fast as the default
        track = output.add_stream("libmp3lame", SAMPLE_RATE, options, layout="mono", bit_rate=BIT_RATE)
        for number, mix in enumerate(_mixed(files, stream)):
            output.mux(track.encode(audio_frame(gain * mix, number * PIECE)))
        output.mux(track.encode(None))
    return target.getvalue()
