"""Finding faces with YuNet, and measuring them with MediaPipe's landmark and blendshape models."""

import io
import math
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np

from . import face_files
from .face_files import FaceModelsUnavailable, ModelFile

DETECTION_SCORE, CONFIRMING_SCORE = 0.5, 0.8  # in the whole picture, and close up; folded hands reach 0.75
CLOSE_UP, CLOSE_UP_MARGIN = 160, 2.5
LEAST_PRESENCE = -3.0  # a logit
CROP, CROP_MARGIN = 256, 1.5  # what the landmark model was trained on
EYE_CORNERS = [33, 263]
UPPER_LIP, LOWER_LIP = [82, 13, 312], [87, 14, 317]
SMILES = [44, 45]  # the blendshapes mouthSmileLeft and mouthSmileRight
# Forehead, nose, eye corners, temples and cheekbones: what talking and smiling move least.
RIGID = [1, 4, 5, 6, 10, 21, 33, 54, 67, 109, 116, 127, 133, 143, 151, 162, 168, 195, 197, 234]
RIGID += [251, 263, 284, 297, 338, 345, 356, 362, 372, 389, 454]


@dataclass(frozen=True)
class Region:
    """A square around a face: its centre and side in pixels, and its clockwise turn in radians."""

    x: float
    y: float
    side: float
    angle: float

    @classmethod
    def around(cls, points: np.ndarray) -> "Region":
        angle = _slope(*points[EYE_CORNERS])
        turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
        level = turn.T @ points[:, :2].T
        low, high = level.min(1), level.max(1)
        x, y = (turn @ (low + high) / 2).tolist()
        return cls(x, y, float((high - low).max()), angle)

    def holds(self, other: "Region") -> bool:
        """Whether both are about one face."""
        return math.hypot(self.x - other.x, self.y - other.y) < 0.4 * max(self.side, other.side)

    def to_picture(self, size: int, margin: float) -> np.ndarray:
        """The affine map `(2, 3)` from the pixels of a crop to those of the picture."""
        cos, sin = (turn(self.angle) * self.side * margin / size for turn in (math.cos, math.sin))
        return np.array([[cos, -sin, self.x - (cos - sin) * size / 2], [sin, cos, self.y - (sin + cos) * size / 2]])

    def crop(self, pixels: np.ndarray, size: int, margin: float) -> np.ndarray:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        matrix = self.to_picture(size, margin)
        return cv2.warpAffine(pixels, matrix, (size, size), flags=flags, borderMode=cv2.BORDER_REPLICATE)


@dataclass(frozen=True)
class Face:
    """One face in one picture.

    Attributes:
        points: 478 landmarks, shape `(478, 3)`, in pixels: right, down and away from the camera.
        pitch, yaw, roll: Degrees down, to the picture's right, and clockwise.
        x, y, size: The centre of the upper face, and the face's width were it frontal, in pixels.
        smile: From 0 to 1.
        mouth: The gap between the lips, in face widths.
        doubtful: The landmark model thinks it likelier that this is no face, as it often does of small ones.
    """

    points: np.ndarray
    region: Region
    pitch: float
    yaw: float
    roll: float
    x: float
    y: float
    size: float
    smile: float
    mouth: float
    doubtful: bool


class FaceDetector:
    """YuNet (Wu et al. 2023). It keeps the size of its last picture, so one thread at a time may use it."""

    def __init__(self) -> None:
        model = np.frombuffer(face_files.DETECTOR.read(), np.uint8)
        with _silenced():
            self.network = cv2.FaceDetectorYN.create("onnx", model, model[:0], (CROP, CROP), DETECTION_SCORE)

    def __call__(self, pixels: np.ndarray, longest: int = 640) -> list[Region]:
        """The faces in an RGB picture, which is searched with its longer side at `longest` pixels."""
        scale = longest / max(pixels.shape[:2])
        size = [max(round(scale * side), 1) for side in pixels.shape[1::-1]]
        small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale <= 0.5 else cv2.INTER_LINEAR)
        return [_region(row / scale) for row in self._detect(small)]

    def confirms(self, pixels: np.ndarray, region: Region) -> bool:
        """Whether a closer look is sure of a face there."""
        middle = Region(CLOSE_UP / 2, CLOSE_UP / 2, CLOSE_UP / CLOSE_UP_MARGIN, 0)
        rows = self._detect(region.crop(pixels, CLOSE_UP, CLOSE_UP_MARGIN))
        return any(row[-1] >= CONFIRMING_SCORE and middle.holds(_region(row)) for row in rows)

    def _detect(self, pixels: np.ndarray) -> np.ndarray:
        """A row for each face: its box, five key points and a score."""
        self.network.setInputSize(pixels.shape[1::-1])
        _, rows = self.network.detect(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
        return np.zeros((0, 15)) if rows is None else rows.astype(float)


class FaceLandmarker:
    """MediaPipe's face mesh and blendshape models under LiteRT. Several threads may call it at once."""

    def __init__(self, file: ModelFile) -> None:
        try:
            from ai_edge_litert.interpreter import Interpreter
        except ImportError as error:
            raise FaceModelsUnavailable("Faces need the package ai-edge-litert, which is not installed.") from error
        self.interpreter = Interpreter
        archive = zipfile.ZipFile(io.BytesIO(file.read()))
        self.models = [archive.read(f"face_{name}.tflite") for name in ("landmarks_detector", "blendshapes")]
        # The file's hash fixes these offsets: of the landmarks that blendshapes read, and of the average face.
        self.expressive = np.frombuffer(self.models[1], "<i4", 146, 2516)
        geometry = archive.read("geometry_pipeline_metadata_landmarks.binarypb")
        average = np.ndarray((468, 3), "<f4", geometry, 9, (25, 5)) * (1, -1, -1)
        self.average = (average[RIGID] - average[RIGID].mean(0)) / np.ptp(average[:, 0])
        with _silenced():
            self.idle = [self._load()]

    def _load(self) -> list[Any]:
        interpreters = [self.interpreter(model_content=model, num_threads=1) for model in self.models]
        for interpreter in interpreters:
            interpreter.allocate_tensors()
        return [(one, one.get_input_details()[0]["index"], one.get_output_details()) for one in interpreters]

    def __call__(self, pixels: np.ndarray, region: Region) -> Face | None:
        """Measure the face in a region of an RGB picture, if one is there."""
        try:
            mesh, blendshapes = self.idle.pop()
        except IndexError:
            mesh, blendshapes = self._load()
        try:
            found, presence, _ = _run(mesh, region.crop(pixels, CROP, CROP_MARGIN) * np.float32(1 / 255))
            if presence[0] < LEAST_PRESENCE:
                return None
            found, matrix = found.reshape(-1, 3), region.to_picture(CROP, CROP_MARGIN)
            smile = float(_run(blendshapes, found[self.expressive, :2])[0][SMILES].mean())
        finally:
            self.idle.append([mesh, blendshapes])
        depth = found[:, 2] * region.side * CROP_MARGIN / CROP
        points = np.column_stack([found[:, :2] @ matrix[:, :2].T + matrix[:, 2], depth])
        return self._measured(points, smile, bool(presence[0] < 0))

    def settled(self, pixels: np.ndarray, region: Region) -> Face | None:
        """Measure a face whose region is only roughly known."""
        face = self(pixels, region)
        return face and self(pixels, face.region)

    def _measured(self, points: np.ndarray, smile: float, doubtful: bool) -> Face:
        centre = points[RIGID].mean(0)
        left, stretch, right = np.linalg.svd((points[RIGID] - centre).T @ self.average)
        turn, size = left @ right, stretch.sum() / np.square(self.average).sum()
        # Pitch is about the head's own axis from ear to ear, so a turned or tilted head nods as a frontal one does.
        angles = np.arctan2(turn[2, 1], turn[2, 2]), np.arcsin(turn[2, 0].clip(-1, 1)), _slope((0, 0), turn[:, 0])
        gap = (points[LOWER_LIP] - points[UPPER_LIP]).mean(0) @ turn[:, 1]
        pitch, yaw, roll = np.degrees(angles)
        x, y, _ = centre
        return Face(points, Region.around(points), pitch, yaw, roll, x, y, size, smile, gap / size, doubtful)


@cache
def _landmarker(file: ModelFile, folder: str | None) -> FaceLandmarker:
    return FaceLandmarker(file)


def load_landmarker() -> FaceLandmarker:
    """The one landmarker of this process."""
    return _landmarker(face_files.LANDMARKER, os.environ.get(face_files.FOLDER_VARIABLE))


def _run(network: tuple[Any, int, list[dict[str, Any]]], values: np.ndarray) -> list[np.ndarray]:
    interpreter, entry, exits = network
    interpreter.set_tensor(entry, values[None])
    interpreter.invoke()
    return [interpreter.get_tensor(output["index"]).ravel() for output in exits]


def _region(row: np.ndarray) -> Region:
    x, y = row[:2] + row[2:4] / 2
    return Region(x, y, row[2:4].max(), _slope(row[4:6], row[6:8]))


def _slope(left: Any, right: Any) -> float:
    return math.atan2(right[1] - left[1], right[0] - left[0])


@contextmanager
def _silenced() -> Iterator[None]:
    """Both libraries announce their back end on the process's error stream, and LiteRT has no setting against it."""
    kept = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
