"""Measuring one face from picture to picture, and noticing when it is gone."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..encoders.faces import Face, Region, load_landmarker
from .face_search import SMALLEST_FACE
from .looks import difference, looks_of

PATCH = 48
STILL, JOLT = 0.3, 0.8  # in a patch's pixels: too little movement to measure again, and enough to suspect a cut
SWAP = 8.0  # a larger change of looks from one frame to the next is a cut
LOOKS_EVERY = 5


@dataclass(frozen=True)
class Sighting:
    """A face as it was last measured, and what the next picture is compared with.

    Attributes:
        looks: As they were last taken, which was in this picture if `glanced`.
        measures: How often the face has been measured.
        change: How much its looks changed with a jolt in this picture.
    """

    face: Face
    patch: np.ndarray
    contrast: np.ndarray
    looks: np.ndarray
    glanced: bool = True
    measures: int = 1
    change: float = 0.0

    @classmethod
    def first(cls, face: Face, pixels: np.ndarray) -> "Sighting":
        return cls(face, *_patch_and_contrast(face.region, pixels), looks_of(face, pixels))

    def followed(self, pixels: np.ndarray) -> "Sighting | None":
        """The face in the next picture. `None` if it is gone, or another has taken its place."""
        landmarker, last = load_landmarker(), self.face.region
        shifts = np.sqrt(_by_part(np.square(_patch(last, pixels) - self.patch)) / self.contrast)
        if shifts.max() < STILL:
            return replace(self, glanced=False, change=0.0)
        face = landmarker(pixels, last)
        if face and _moved(last, face.region) > 0.15:  # the crop was too far off for a good measure
            face = landmarker(pixels, face.region)
        if not face or _moved(last, face.region) > 0.5 or face.region.side < 0.8 * SMALLEST_FACE:
            return None
        jolted = bool(shifts.mean() > JOLT)
        glanced = jolted or self.measures % LOOKS_EVERY == 0
        looks = looks_of(face, pixels) if glanced else self.looks
        change = float(difference(looks, self.looks)) if jolted else 0.0
        # A cut comes from nowhere, and a vigorous nod does not.
        if change > SWAP * (1 + 2 * _moved(last, face.region)) + self.change:
            return None
        return Sighting(face, *_patch_and_contrast(face.region, pixels), looks, glanced, self.measures + 1, change)


def _patch(region: Region, pixels: np.ndarray) -> np.ndarray:
    grey = cv2.cvtColor(region.crop(pixels, 2 * PATCH, 1.0), cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, (PATCH, PATCH), interpolation=cv2.INTER_AREA).astype(np.float32)


def _patch_and_contrast(region: Region, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    patch = _patch(region, pixels)
    across, down = (cv2.Sobel(patch, -1, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1)))
    return patch, _by_part(across**2 + down**2) + 1


def _moved(one: Region, other: Region) -> float:
    """The shift and growth between two regions, in face sizes."""
    return math.hypot(one.x - other.x, one.y - other.y, one.side - other.side) / one.side


def _by_part(values: np.ndarray) -> np.ndarray:
    """Means over a patch's thirds each way, so that the mouth alone can count as movement."""
    return cv2.resize(values, (3, 3), interpolation=cv2.INTER_AREA)
