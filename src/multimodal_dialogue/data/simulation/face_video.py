"""Video of a real face that moves as it is told, for checking the whole pipeline at known times."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation

from ...encoders.faces import FaceDetector, load_landmarker
from ...errors import InputError

NECK = (0, 0.55, 0.65)  # the pivot, in face widths from the upper face: right, down and back
HEAD, SURROUNDINGS = 0.72, 1.35  # in face heights: what moves with the face, and what stays where it is


class Puppet:
    """Turns the face's 3D landmarks about the neck, and warps the picture triangle by triangle.

    Args:
        pixels: An RGB picture of one person.
    """

    def __init__(self, pixels: np.ndarray) -> None:
        regions = FaceDetector()(pixels, 320)
        face = load_landmarker().settled(pixels, max(regions, key=lambda region: region.side)) if regions else None
        if face is None:
            raise InputError("A puppet needs a picture with a face.")
        self.pixels, self.face = pixels, face
        centre = np.array([face.x, face.y, face.points[:, 2].mean()])
        self.pivot = centre + face.size * np.array(NECK)
        angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        circle = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]) * face.region.side
        middle = np.array([face.region.x, face.region.y, self.pivot[2]])
        self.head = np.concatenate([face.points[:468], middle + HEAD * circle])
        self.still = (middle + SURROUNDINGS * circle)[:, :2]
        self.points = np.concatenate([self.head[:, :2], self.still])
        self.triangles = Delaunay(self.points).simplices

    def posed(self, pitch: float = 0, yaw: float = 0, roll: float = 0) -> np.ndarray:
        """The picture with the head turned by these degrees: down, to the picture's right, and clockwise."""
        if not (pitch or yaw or roll):
            return self.pixels
        head = Rotation.from_euler("xyz", [pitch, -yaw, roll], degrees=True).apply(self.head - self.pivot) + self.pivot
        corners = np.concatenate([head[:, :2], self.still])[self.triangles]
        depths = np.r_[head[:, 2], np.full(len(self.still), self.pivot[2] + self.face.size)][self.triangles].mean(1)
        height, width, _ = self.pixels.shape
        owner = np.full((height, width), len(corners), np.int32)
        fixed_point = np.rint(16 * corners).astype(np.int32)
        for index in np.argsort(-depths).tolist():
            cv2.fillConvexPoly(owner, fixed_point[index], index, shift=4)
        moved = np.concatenate([corners, np.ones((len(corners), 3, 1))], axis=2)
        shifts = np.linalg.pinv(moved, 1e-6) @ (self.points[self.triangles] - corners)
        shifts = np.concatenate([shifts, np.zeros((1, 3, 2))]).astype(np.float32).transpose(1, 2, 0)
        places = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
        maps = [
            place + x.take(owner) * places[0] + y.take(owner) * places[1] + constant.take(owner)
            for place, x, y, constant in zip(places, *shifts, strict=True)
        ]
        return cv2.remap(self.pixels, maps[0], maps[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def shaken(pixels: np.ndarray, x: float = 0, y: float = 0, degrees: float = 0, zoom: float = 1) -> np.ndarray:
    """The picture moved flat, as by a camera. `x` and `y` are in pixels."""
    height, width, _ = pixels.shape
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom) + np.array([[0, 0, x], [0, 0, y]])
    return cv2.warpAffine(pixels, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def gallery(tiles: Sequence[np.ndarray | None], width: int = 1280, height: int = 720) -> np.ndarray:
    """Pictures in rows, as a call shows them. `None` is a camera that is off."""
    columns = int(np.ceil(np.sqrt(len(tiles))))
    rows, picture = -(-len(tiles) // columns), np.zeros((height, width, 3), np.uint8)
    for index, tile in enumerate(tiles):
        if tile is not None:
            scale = min(width // columns / tile.shape[1], height // rows / tile.shape[0])
            size = [int(scale * side) for side in tile.shape[1::-1]]
            left = (index % columns) * (width // columns) + (width // columns - size[0]) // 2
            top = (index // columns) * (height // rows) + (height // rows - size[1]) // 2
            resized = cv2.resize(tile, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
            picture[top : top + size[1], left : left + size[0]] = resized
    return picture
