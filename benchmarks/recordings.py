"""Accuracy on real recordings, clean and damaged, beside the peer's.

python benchmarks/recordings.py FOLDER [--music FOLDER]

FOLDER holds `<name>.flac` and `<name>.events.csv`. Without `--music`, the music is the simulator's.
"""

import argparse
from pathlib import Path

import numpy as np
import peer
from report import print_header, print_row
from transformers import pipeline

from multimodal_dialogue import checkpoint
from multimodal_dialogue.data.simulation.acoustics import echo_of, filtered, room_response, telephone
from multimodal_dialogue.data.simulation.music import compose
from multimodal_dialogue.data.simulation.signals import decibels, normalized, rms
from multimodal_dialogue.formats.event_table import read_table
from multimodal_dialogue.media.audio import SAMPLE_RATE, read_audio

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--music", type=Path)
parser.add_argument("--model", default=checkpoint("events"))
arguments = parser.parse_args()
pieces = [read_audio(path) for path in sorted(arguments.music.iterdir())] if arguments.music else []


def with_music(samples, rng):
    """Another piece every 30 s, so that no single one decides the figure."""
    size = 30 * SAMPLE_RATE

    def piece():
        if not pieces:
            return compose(30, rng)
        whole = pieces[rng.integers(len(pieces))]
        return normalized(np.resize(np.roll(whole, rng.integers(len(whole))), size))

    music = np.concatenate([piece() for _ in range(0, len(samples), size)])[: len(samples)]
    return samples + music * rms(samples) * decibels(-10)


CONDITIONS = {
    "as recorded": lambda samples, rng: samples,
    "telephone band, µ-law": lambda samples, rng: telephone(samples),
    "echo, 400 ms at -15 dB": lambda samples, rng: samples + echo_of(samples, 0.4, -15),
    "the same echo through a room": lambda x, rng: x + filtered(echo_of(x, 0.4, -15), room_response(0.3, rng)),
    "music at -10 dB": with_music,
}

paths = sorted(arguments.folder.glob("*.flac"))
clips, references = [read_audio(p) for p in paths], [read_table(p.with_suffix(".events.csv")) for p in paths]
detect = pipeline("dialogue-event-detection", arguments.model)
print_header("Audio", "Method")
for name, damage in CONDITIONS.items():
    sounds = [damage(clip, np.random.default_rng(index)) for index, clip in enumerate(clips)]
    inputs = [{"raw": sound, "sampling_rate": SAMPLE_RATE} for sound in sounds]
    print_row((name, "this model"), detect(inputs), references)
    if name == "as recorded":
        print_row(("", "with Whisper features"), detect(inputs, streams=["activity", "audio"]), references)
    print_row(("", "timing rule"), [peer.detect(sound) for sound in sounds], references)
