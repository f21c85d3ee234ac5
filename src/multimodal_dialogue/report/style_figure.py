"""Figure 4 of the TNvE paper: a passage's shots, with the selected ones in red."""

import base64
import io
import os
import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image

from ..errors import InputError
from ..media.audio import AudioReader
from ..media.container import has_audio
from ..media.shots import shot_pictures, shot_sounds
from ..media.video import VideoReader, has_video
from ..timeline import Span
from .pages import render
from .timeline_plot import Svg

BARS = 40
THUMBNAIL = (192, 108)


def draw_explanation(explanation: Mapping[str, Any], media: str | os.PathLike | None = None, passage: int = 0) -> Svg:
    """A row for each shot: its picture and sound, the attention to them, its words and its weight.

    Args:
        explanation: What the pipeline returns with `explain=True`.
        media: The recording, for the pictures and the waveforms.
    """
    if not isinstance(explanation, Mapping):
        raise InputError("The figure is drawn from the pipeline's result with explain=True.")
    if not 0 <= passage < len(explanation["passages"]):
        raise InputError(f"There is no passage {passage}; they run from 0 to {len(explanation['passages']) - 1}.")
    rows = [dict(shot) for shot in explanation["shots"] if shot["passage"] == passage]
    if media is not None and rows[0]["start"] is not None:
        spans = [Span(row["start"], row["end"]) for row in rows]
        if has_video(media):
            for row, pictures in zip(rows, shot_pictures(VideoReader(media), ([s] for s in spans), 1), strict=True):
                row["picture"] = _jpeg(pictures[0]) if pictures else None
        if has_audio(media):
            parts = (np.array_split(np.abs(sound), BARS) for sound in shot_sounds(AudioReader(media), spans))
            peaks = np.array([[part.max(initial=0) for part in shot] for shot in parts], float)
            for row, levels in zip(rows, peaks / (peaks.max() or 1), strict=True):
                row["levels"] = levels.tolist()
    nonverbal = any(row.get("picture") or row.get("levels") or row["attention"] for row in rows)
    top = 70
    for row in rows:
        legible = "".join(char if char.isprintable() else " " for char in row["text"])  # XML forbids control codes
        row["lines"] = textwrap.wrap(legible, 62 if nonverbal else 100)
        row["top"], top = top, top + max(86 * nonverbal, 15 * len(row["lines"]) + 12, 28)
    heaviest = max(0.05, *(abs(row["weight"]) for row in rows))
    verdict = explanation["passages"][passage]
    return Svg(render("style.svg", rows=rows, height=top + 4, nonverbal=nonverbal, heaviest=heaviest, verdict=verdict))


def _jpeg(pixels: np.ndarray) -> str:
    picture, file = Image.fromarray(pixels), io.BytesIO()
    picture.thumbnail(THUMBNAIL)
    picture.save(file, "JPEG")
    return base64.b64encode(file.getvalue()).decode()
