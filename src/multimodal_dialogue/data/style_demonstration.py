"""Tiny synthetic videos for trying the training script. They show that it runs, and nothing about real film."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..formats.files import write_text
from ..formats.table import table_text
from ..media.audio import SAMPLE_RATE
from ..media.encoding import write_video
from .style_clips import Clip

FRAME_RATE, SHOT_SECONDS, SHOTS = 10, 2, 3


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
                write_video(video, pictures, FRAME_RATE, np.concatenate(sounds))
                timed = (turn | {"start": edges[i], "end": edges[i + 1]} for i, turn in enumerate(turns))
                write_text(words, table_text(("speaker", "start", "end", "text"), timed))
            rows.append({"file": video.name, "label": label, "transcript": words.name})
    write_text(folder / "clips.csv", table_text(("file", "label", "transcript"), rows))
    return folder / "clips.csv"
