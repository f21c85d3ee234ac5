"""What the face benchmarks and tests share. The acts have no code in common with the training simulator."""

import csv
from functools import cache

import cv2
import numpy as np
from scipy import ndimage
from sklearn.metrics import roc_auc_score

from multimodal_dialogue.data.simulation.face_video import Puppet, shaken
from multimodal_dialogue.encoders.faces import FaceDetector, load_landmarker
from multimodal_dialogue.media.video import VideoReader

RATE, SLOT = 25, 4  # each act has a slot of this many seconds
NODS = ("small quick nod", "single nod", "repeated nod")
OTHERS = ("shake", "turn", "glance down", "lean", "camera shake", "cut", "speaker's bobbing", "nothing")


def smile_auc(folder):
    """Over the photographs that `labels.csv` lists. One in which no face is found counts as not smiling."""
    detect, labels, smiles = FaceDetector(), [], []
    with (folder / "labels.csv").open() as file:
        for row in csv.DictReader(file):
            pixels = cv2.imread(folder / row["file"], cv2.IMREAD_COLOR_RGB)
            regions = detect(pixels, 256)
            face = load_landmarker().settled(pixels, max(regions, key=lambda one: one.side)) if regions else None
            labels.append(int(row["smile"]))
            smiles.append(face.smile if face else 0)
    return roc_auc_score(labels, smiles)


class Performer:
    """A person from a short clip in which they speak. At rest they are its frame with the lips closest together."""

    def __init__(self, clip):
        self.frames = [frame.pixels() for _, frame in VideoReader(clip).sampled(RATE)]
        self.puppet = cache(lambda index: Puppet(self.frames[index]))
        self.rest = min([*range(0, 10, 3), *range(-12, 0, 3)], key=lambda index: self.puppet(index).face.mouth)

    def play(self, acts, rng):
        """The pictures of these acts, and the start of each."""
        count, starts = len(acts) * SLOT * RATE, []
        # Pitch, yaw and roll; the camera's x, y, turn and zoom. Nobody is quite still.
        curves = ndimage.gaussian_filter1d(rng.standard_normal((count, 7)), 0.6 * RATE, axis=0)
        curves *= np.array([0.5, 0.8, 0.4, 0.5, 0.5, 0, 0]) / curves.std(0)
        shown = np.full(count, self.rest)
        for slot, act in enumerate(acts):
            first = round((slot * SLOT + rng.uniform(0.6, 1.0)) * RATE)
            for column, curve in _movement(act, rng).items():
                curves[first : first + len(curve), column] += curve[: count - first]
            if act == "speaker's bobbing":
                shown[first - 8 : first + 42] = np.arange(10, 60)
            starts.append(first / RATE)
        pictures = (
            shaken(self.puppet(int(index)).posed(*row[:3]), *row[3:6], 1 + row[6])
            for index, row in zip(shown, curves, strict=True)
        )
        return pictures, starts


def _dips(count, pace, depth):
    return depth * np.sin(np.pi * pace * np.arange(round(count / pace * RATE)) / RATE) ** 2


def _away(travel, stay, size):
    there = np.linspace(0, 1, round(travel * RATE))
    there = there**3 * (10 - 15 * there + 6 * there**2)
    return size * np.r_[there, np.ones(round(stay * RATE)), there[::-1]]


def _movement(act, rng):
    draw, side = rng.uniform, rng.choice([-1, 1])
    match act:
        case "small quick nod":
            return {0: _dips(rng.integers(1, 4), draw(2.5, 4), draw(3, 5))}
        case "single nod":
            return {0: _dips(1, draw(1.2, 2.2), draw(6, 14))}
        case "repeated nod":
            return {0: _dips(rng.integers(2, 4), draw(1.4, 2.8), draw(5, 12))}
        case "shake":
            time = np.arange(round(draw(1, 2) * RATE))
            return {1: np.sin(2 * np.pi * draw(1.2, 3) * time / RATE) * np.hanning(len(time)) ** 0.5 * draw(6, 16)}
        case "turn":
            return {1: _away(draw(0.3, 0.7), draw(0.3, 1.4), side * draw(12, 25))}
        case "glance down":
            return {0: _away(draw(0.3, 0.6), draw(1, 1.8), draw(10, 20))}
        case "lean":
            way = _away(draw(0.6, 1), draw(0.2, 1), 1)
            return {0: way * draw(-2, 3), 2: way * draw(-6, 6), 4: way * draw(8, 25), 6: way * draw(0.05, 0.2)}
        case "camera shake":
            sway = ndimage.gaussian_filter1d(rng.standard_normal((3, 2 * RATE)), draw(1, 3)) * np.hanning(2 * RATE)
            return dict(zip((3, 4, 5), sway / sway.std() * [[2], [draw(2, 6)], [0.5]], strict=True))
        case "cut":
            sizes = {0: side * draw(4, 10), 1: draw(-10, 10), 3: draw(-25, 25), 4: draw(-15, 15), 6: draw(-0.1, 0.15)}
            return {column: np.full(2 * RATE, size) for column, size in sizes.items()}
        case "speaker's bobbing":
            return {0: _dips(3, draw(2.2, 3), draw(4, 10))}
    return {}
