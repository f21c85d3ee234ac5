"""The rough colours of a face, its hair and its clothes, which tell the few people of one recording apart.

They recognise nobody across recordings, and are dropped once the faces have been numbered.
"""

import cv2
import numpy as np

from ..encoders.faces import Face

SIZE, MARGIN = 96, 3.0
OUTLINE = [234, 127, 162, 21, 54, 103, 67, 109, 10, 338, 297, 332, 284, 251, 389, 356, 454]
CHEST = np.array([(x, y) for x in (-0.2, -0.13, 0.13, 0.2) for y in (0.26, 0.3, 0.34, 0.38)]) * SIZE + SIZE / 2


def looks_of(face: Face, pixels: np.ndarray) -> np.ndarray:
    """CIELAB colours `(points, 3)` at fixed places on the head, so that they follow its pose. NaN is out of frame."""
    crop = cv2.GaussianBlur(face.region.crop(pixels, SIZE, MARGIN), (5, 5), 0)
    matrix = face.region.to_picture(SIZE, MARGIN)
    points = (face.points[:, :2] - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T
    hair = [SIZE / 2 + (points[OUTLINE] - SIZE / 2) * reach for reach in (1.15, 1.35)]
    places = np.concatenate([points[:468:8], *hair, CHEST])
    columns, rows = places.astype(int).clip(0, SIZE - 1).T
    colours = cv2.cvtColor(crop[None, rows, columns], cv2.COLOR_RGB2Lab)[0] * np.array([100 / 255, 1, 1], np.float32)
    in_picture = places @ matrix[:, :2].T + matrix[:, 2]
    colours[((in_picture < 0) | (in_picture > pixels.shape[1::-1])).any(1)] = np.nan
    return colours


def difference(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The mean colour difference of looks `(..., points, 3)`. A change of exposure counts for less."""
    gaps = one - other
    known = ~np.isnan(gaps[..., :1])
    gaps, count = np.nan_to_num(gaps), known.sum(-2).clip(1)
    shift = gaps.sum(-2) / count * (0.7, 0, 0)
    return (np.linalg.norm((gaps - shift[..., None, :]) * known, axis=-1).sum(-1)) / count[..., 0]
