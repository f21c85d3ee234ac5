import json

import numpy as np
import pytest
from transformers import pipeline

from multimodal_dialogue.media.encoding import write_video


@pytest.fixture(scope="session")
def classify():
    return pipeline("speaking-style-classification", device="cpu")


@pytest.fixture(scope="session")
def scenes(root):
    files = sorted((root / "examples" / "model_written_scenes").glob("*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="session")
def make_video():
    """Writes a video at ten frames a second, with a still random picture for each length in seconds."""

    def make(path, lengths, sound=None, seed=0):
        rng = np.random.default_rng(seed)
        stills = [rng.integers(256, size=(3, 4, 3), dtype=np.uint8).repeat(16, 0).repeat(16, 1) for _ in lengths]
        write_video(path, [s for s, length in zip(stills, lengths, strict=True) for _ in range(10 * length)], 10, sound)
        return path

    return make
