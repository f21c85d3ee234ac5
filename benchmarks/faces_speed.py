"""Speed on a four-face 720p gallery, as a ratio to the landmark model alone on every face of every frame.

python benchmarks/faces_speed.py FOLDER

The folder holds `grid/`, with clips of one speaker each. All four speak throughout, which leaves the least to skip.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from timing import row, seconds
from transformers import pipeline

from multimodal_dialogue import checkpoint
from multimodal_dialogue.data.simulation.face_video import gallery
from multimodal_dialogue.encoders.faces import CROP, load_landmarker
from multimodal_dialogue.media.encoding import write_video
from multimodal_dialogue.media.video import VideoReader

RATE, FACES = 30, 4

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--seconds", type=int, default=30)
arguments = parser.parse_args()


def peer(threads, calls=200):
    """With no decoding, detection or cropping."""
    model = Interpreter(model_content=load_landmarker().models[0], num_threads=threads)
    model.allocate_tensors()
    model.set_tensor(model.get_input_details()[0]["index"], np.full((1, CROP, CROP, 3), 0.5, np.float32))
    return seconds(lambda: [model.invoke() for _ in range(calls)]) / calls * FACES * RATE * arguments.seconds


paths = sorted(arguments.folder.glob("grid/*.mpg"))[:FACES]
clips = [[frame.pixels() for _, frame in VideoReader(path).sampled(RATE)] for path in paths]
loops = [clip + clip[::-1] for clip in clips]
pictures = (gallery([loop[index % len(loop)] for loop in loops]) for index in range(RATE * arguments.seconds))
detect, cores = pipeline("dialogue-event-detection", checkpoint("events"), device="cpu"), os.cpu_count()
with tempfile.TemporaryDirectory() as folder:
    path = write_video(Path(folder, "gallery.mp4"), pictures, RATE)
    assert len(detect(path).people) == FACES
    taken, base = seconds(lambda: detect(path)), min(peer(threads) for threads in {1, cores})
peer_name, speed = "the landmark model on every face of every frame", f"{arguments.seconds / taken:.1f} times real time"
row("A four-face 720p gallery", peer_name, f"{base / taken:.1f} times as fast", speed)
