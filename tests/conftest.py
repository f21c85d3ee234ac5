import csv
import os
import tarfile
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import pytest
import torch
from hypothesis import settings
from transformers import pipeline

import multimodal_dialogue
from multimodal_dialogue.media.audio import read_audio

ROOT = Path(__file__).resolve().parents[1]
if (FACE_MODELS := ROOT.parent / "shared/models/faces").is_dir():
    os.environ.setdefault("MULTIMODAL_DIALOGUE_MODELS", str(FACE_MODELS))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def data():
    """Other people's recordings and annotations, which the repository cannot hold. See CONTRIBUTING.md."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real recordings and corpora are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def corpora(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpora")
    for archive in ("ami/annotations.tar.xz", "icsi/mrda.tar.xz"):
        with tarfile.open(data / archive) as opened:
            opened.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def detect():
    return pipeline("dialogue-event-detection", multimodal_dialogue.checkpoint("events"), device="cpu")


@pytest.fixture(scope="session")
def sample():
    return ROOT / "examples" / "sample_conversation.opus"


@pytest.fixture(scope="session")
def sample_audio(sample):
    return read_audio(sample)


@pytest.fixture(scope="session")
def sample_events(detect, sample):
    return detect(sample)


@pytest.fixture(scope="session")
def voices(sample, sample_audio):
    """Two voices, cut from the sample conversation's longest stretches."""
    from multimodal_dialogue.data.simulation.voices import Voice

    with sample.with_suffix(".events.csv").open() as file:
        onset = int(16000 * float(next(csv.DictReader(file))["start"]))
    clips = sample_audio[8000:onset], sample_audio[-48000:-8000]
    return [Voice({"speech": [clip / np.std(clip)]}) for clip in clips]


@pytest.fixture
def threads():
    """Sets torch's number of threads for one test."""
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)
