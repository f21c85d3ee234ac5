"""When to look for new faces, and at what size."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..encoders.face_traces import FACE_RATE
from ..encoders.faces import FaceDetector, Region
from ..media.video import Frame

LONGEST = 1920
SEARCH_SIZES = (1280, 640, 320, 640)  # in turn: small faces need many pixels, and very large ones few
SMALLEST_FACE = 20  # pixels
THUMBNAIL, CHANGED = 64, 16  # pixels, and grey levels
CUT = 0.02  # the share of a picture that changes at once when a tile does
SECOND_LOOK = 2  # frames after a cut, whose first picture may be a blend or a blur
MISSED_FOR = 2 * FACE_RATE
PATIENCE = 10 * FACE_RATE  # for a face that turns up right beside a known one


class Picture:
    """The frame at one tick of `FACE_RATE`. Its pixels are converted only if someone looks."""

    def __init__(self, time: float, frame: Frame) -> None:
        self.frame, self.tick = frame, round(time * FACE_RATE)
        self.time = max(frame.start, time - 0.5 / FACE_RATE)  # a long-held frame still shows the present
        self.thumbnail = frame.pixels(THUMBNAIL, "gray").astype(np.int16)

    @cached_property
    def pixels(self) -> np.ndarray:
        return self.frame.pixels(LONGEST)


class Search:
    """Runs the detector once a second, at cuts and when a face is lost.

    Once it has tried each size, it rests until the picture changes somewhere other than around the known faces.
    """

    def __init__(self) -> None:
        self.detector = FaceDetector()
        self.previous = self.searched = np.zeros((0, 0), np.int16)
        self.change, self.tick, self.turn, self.repeats = 0.0, 0, 0, 0
        self.pause = FACE_RATE
        self.missed: list[tuple[int, Region]] = []

    def __call__(self, picture: Picture, known: Sequence[Region], lost: Sequence[Region]) -> list[Region]:
        """Where there may be faces: what the detector finds, and the places where one was lately lost."""
        self.missed = [(tick, region) for tick, region in self.missed if picture.tick - tick < MISSED_FOR]
        self.missed += [(picture.tick, one) for one in lost if not any(one.holds(old) for _, old in self.missed)]
        return [*self._detect(picture, known, bool(lost)), *(region for _, region in self.missed)]

    def _detect(self, picture: Picture, known: Sequence[Region], lost: bool) -> list[Region]:
        change = _changed(picture.thumbnail, self.previous).mean()
        cut, waited = change > CUT + 3 * self.change, picture.tick - self.tick
        self.previous, self.change = picture.thumbnail, change
        if not (cut or lost or waited >= self.pause):
            return []
        self.pause = SECOND_LOOK if cut or lost else FACE_RATE
        changed = _changed(picture.thumbnail, self.searched)
        if lost or (changed if waited >= PATIENCE else changed & _apart(picture, known)).any():
            self.searched, self.repeats = picture.thumbnail, (0 if waited < PATIENCE else self.repeats)
        elif self.repeats >= len(SEARCH_SIZES):
            return []
        self.tick, self.turn, self.repeats = picture.tick, 0 if cut else self.turn + 1, self.repeats + 1
        wanted = (max(SEARCH_SIZES), min(SEARCH_SIZES)) if cut else (SEARCH_SIZES[self.turn % len(SEARCH_SIZES)],)
        sizes = sorted({min(size, max(picture.pixels.shape)) for size in wanted})
        return [face for size in sizes for face in self.detector(picture.pixels, size) if face.side >= SMALLEST_FACE]


def _changed(thumbnail: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.abs(thumbnail - other) > CHANGED if thumbnail.shape == other.shape else np.ones(thumbnail.shape, bool)


def _apart(picture: Picture, faces: Sequence[Region]) -> np.ndarray:
    """The pixels of the thumbnail that are clear of these faces' heads and shoulders."""
    apart = np.ones(picture.thumbnail.shape, bool)
    for face in faces:
        box = np.array([face.y, face.y, face.x, face.x]) + face.side * np.array([-1, 1.5, -1.1, 1.1])
        top, bottom, left, right = np.rint(box * max(apart.shape) / max(picture.pixels.shape)).astype(int).clip(0)
        apart[top:bottom, left:right] = False
    return apart
