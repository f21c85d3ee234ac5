"""Tiny synthetic videos for trying the training script. They show that it runs, and nothing about real film."""

from collections.abc import Sequence
from pathlib import Path

import av
import numpy as np

from ..formats.files import write_text
from ..formats.table import table_text
from ..media.audio import SAMPLE_RATE
from .style_clips import Clip

FRAME_RATE, SHOT_SECONDS, SHOTS = 10, 2, 3


def write_video(path: Path, pictures: Sequence[np.ndarray], sound: np.ndarray | None, rate: int = FRAME_RATE) -> None:
    """Encode RGB pictures, and mono sound at `SAMPLE_RATE` if there is any."""
    with av.open(path, "w") as output:
        height, width, _ = pictures[0].shape
        video = output.add_stream("mpeg4", rate=rate, width=width, height=height)
        audio = None if sound is None else output.add_stream("aac", rate=SAMPLE_RATE, layout="mono")
        for picture in [*pictures, None]:
            output.mux(video.encode(None if picture is None else av.VideoFrame.from_ndarray(picture)))
        if audio and sound is not None:
            frame = av.AudioFrame.from_ndarray(sound.astype(np.float32)[None], format="flt", layout="mono")
            frame.sample_rate, frame.pts = SAMPLE_RATE, 0
            output.mux(audio.encode(frame) + audio.encode(None))


def make_demonstration(scenes: Sequence[Clip], folder: Path, each: int = 7) -> Path:
    """Write `each` clips a label, and return their table.

    A clip's transcript is a written scene. One of its shots has the label's colour and tone, and the others are noise.
    """
    rng, rows = np.random.default_rng(0), []
    time = np.arange(SHOT_SECONDS * SAMPLE_RATE) / SAMPLE_RATE
    for number, label in enumerate(sorted({scene.label for scene in scenes})):
        colour = rng.integers(256, size=3)
        for index, scene in enumerate([scene for scene in scenes if scene.label == label][-each:]):
            video, words = folder / f"{label}-{index}.mp4", folder / f"{label}-{index}.csv"
            pictures, sounds = [], []
            for telling in rng.permutation(SHOTS) == 0:
                blocks = rng.integers(256, size=(6, 8, 3)).repeat(16, 0).repeat(16, 1)
                pictures += (
                    [(0.8 * colour + 0.2 * blocks if telling else blocks).astype(np.uint8)] * SHOT_SECONDS * FRAME_RATE
                )
                sounds.append(
                    rng.normal(0, 0.02, len(time)) + telling * 0.3 * np.sin(2 * np.pi * 220 * 1.5**number * time)
                )
            turns = (scene.given or {})["turns"]
            edges = np.linspace(0, SHOTS * SHOT_SECONDS, len(turns) + 1).round(3).tolist()
            if not words.exists():  # a file written anew would be encoded anew
                folder.mkdir(parents=True, exist_ok=True)
                write_video(video, pictures, np.concatenate(sounds))
                timed = (turn | {"start": edges[i], "end": edges[i + 1]} for i, turn in enumerate(turns))
                write_text(words, table_text(("speaker", "start", "end", "text"), timed))
            rows.append({"file": video.name, "label": label, "transcript": words.name})
    write_text(folder / "clips.csv", table_text(("file", "label", "transcript"), rows))
    return folder / "clips.csv"
