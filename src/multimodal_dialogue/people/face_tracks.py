"""Following faces through a video: detection now and then, and landmarks in between."""

import math
from array import array
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import starmap

import cv2
import numpy as np

from ..encoders.face_traces import FACE_RATE, MEASURES, Trace
from ..encoders.faces import Face, FaceDetector, Region, load_landmarker
from ..media.video import VideoReader
from .face_search import SMALLEST_FACE, Picture, Search
from .looks import difference, looks_of

TRUSTED = 5  # frames; a face that is confirmed in fewer is a passer-by or a mistake
PATCH = 48
STILL, JOLT = 0.3, 0.8  # in a patch's pixels: too little movement to measure again, and enough to suspect a cut
SWAP = 8.0  # a larger change of looks from one frame to the next is a cut
LOOKS_EVERY = 5


@dataclass(frozen=True)
class Track:
    """A trace, with what linking it to a person needs: its mean looks, their spread, and where it began and ended."""

    trace: Trace
    looks: np.ndarray
    spread: float
    entry: Region
    exit: Region


class Follower:
    """One face while it stays in view."""

    def __init__(self, face: Face, picture: Picture) -> None:
        self.first, self.entry, self.rows, self.trust = picture.tick, face.region, array("d"), 1
        self.stop, looks = self.first, looks_of(face, picture.pixels)
        self.sums, self.counts = np.zeros_like(looks), np.zeros_like(looks)
        self.measures, self.glances, self.straying, self.change = 0, 0, 0.0, 0.0
        self._remember(looks)
        self._accept(face, picture.pixels)
        self.note(picture.time)

    def _remember(self, looks: np.ndarray) -> None:
        self.looks = looks
        self.sums += np.nan_to_num(looks)
        self.counts += ~np.isnan(looks)
        self.glances += 1
        self.straying += float(difference(looks, self.sums / self.counts.clip(1)))

    def _accept(self, face: Face, pixels: np.ndarray) -> None:
        self.face, self.measures = face, self.measures + 1
        self.patch = self._patch(pixels)
        across, down = (cv2.Sobel(self.patch, -1, *order, ksize=1, scale=0.5) for order in ((1, 0), (0, 1)))
        self.contrast = _by_part(across**2 + down**2) + 1

    def _patch(self, pixels: np.ndarray) -> np.ndarray:
        grey = cv2.cvtColor(self.face.region.crop(pixels, 2 * PATCH, 1.0), cv2.COLOR_RGB2GRAY)
        return cv2.resize(grey, (PATCH, PATCH), interpolation=cv2.INTER_AREA).astype(np.float32)

    def follow(self, pixels: np.ndarray) -> bool:
        """Find the face in the next picture. False if it is gone, or another has taken its place."""
        shifts = np.sqrt(_by_part(np.square(self._patch(pixels) - self.patch)) / self.contrast)
        if shifts.max() < STILL:
            self.change = 0.0
            return True
        landmarker, last = load_landmarker(), self.face.region
        face = landmarker(pixels, last)
        if face and _moved(last, face.region) > 0.15:  # the crop was too far off for a good measure
            face = landmarker(pixels, face.region)
        if not face or _moved(last, face.region) > 0.5 or face.region.side < 0.8 * SMALLEST_FACE:
            return False
        if (jolted := shifts.mean() > JOLT) or self.measures % LOOKS_EVERY == 0:
            looks = looks_of(face, pixels)
            change = float(difference(looks, self.looks))
            if jolted and change > SWAP * (1 + 2 * _moved(last, face.region)) + self.change:
                return False
            self._remember(looks)
        self.change = change if jolted else 0.0  # a cut comes from nowhere, and a vigorous nod does not
        self._accept(face, pixels)
        return True

    def is_face(self, detector: FaceDetector, pixels: np.ndarray) -> bool:
        """Landmarks cling to anything, so the detector has its say on a new face and on a doubtful one."""
        if self.trust >= TRUSTED:
            return not self.face.doubtful or detector.confirms(pixels, self.face.region)
        self.trust += 1 if detector.confirms(pixels, self.face.region) else -1
        return self.trust > 0

    def note(self, time: float) -> None:
        self.stop += 1
        self.rows.extend([time, *(getattr(self.face, name) for name in MEASURES)])

    def finish(self) -> Iterator[Track]:
        """The track, moved from the times of the video's frames onto even ones."""
        times, *columns = np.reshape(self.rows, (-1, 1 + len(MEASURES))).T
        if self.trust >= TRUSTED:
            even = (self.first + np.arange(len(times))) / FACE_RATE
            values = np.stack([np.interp(even, times, column) for column in columns], axis=1, dtype=np.float32)
            looks = np.where(self.counts > 0, self.sums / self.counts.clip(1), np.nan)
            yield Track(Trace(self.first, values), looks, self.straying / self.glances, self.entry, self.face.region)


def track_faces(
    video: VideoReader, threads: int = 1, progress: Callable[[float, float | None], None] | None = None
) -> Iterator[Track]:
    """Each unbroken view of a face, as it ends. The number of threads changes nothing in it."""
    pictures = starmap(Picture, video.sampled(FACE_RATE))
    upcoming, search, followers = next(pictures, None), Search(), list[Follower]()
    with ThreadPoolExecutor(threads) as pool:
        while picture := upcoming:
            if followers and picture.tick > followers[0].stop:  # the video has a hole
                yield from (track for follower in followers for track in follower.finish())
                followers = []
            moves = [(follower, pool.submit(follower.follow, picture.pixels)) for follower in followers]
            if (upcoming := next(pictures, None)) and followers:
                upcoming.pixels  # noqa: B018  (converted while the faces are measured)
            followers = []
            for follower, move in moves:
                found = move.result() and _is_new(follower.face.region, followers)
                if found and follower.is_face(search.detector, picture.pixels):
                    follower.note(picture.time)
                    followers.append(follower)
                else:
                    yield from follower.finish()
            lost = [one.face.region for one, _ in moves if one not in followers and one.trust >= TRUSTED]
            for region in search(picture, [one.face.region for one in followers], lost):
                if _is_new(region, followers) and search.detector.confirms(picture.pixels, region):
                    face = load_landmarker().settled(picture.pixels, region)
                    if face and not face.doubtful and _is_new(face.region, followers):
                        followers.append(Follower(face, picture))
            if progress and picture.tick % FACE_RATE == 0:
                progress(video.duration, video.expected_duration)
    for follower in followers:
        yield from follower.finish()


def _is_new(region: Region, followers: list[Follower]) -> bool:
    return not any(follower.face.region.holds(region) for follower in followers)


def _moved(one: Region, other: Region) -> float:
    """The shift and growth between two regions, in face sizes."""
    return math.hypot(one.x - other.x, one.y - other.y, one.side - other.side) / one.side


def _by_part(values: np.ndarray) -> np.ndarray:
    """Means over a patch's thirds each way, so that the mouth alone can count as movement."""
    return cv2.resize(values, (3, 3), interpolation=cv2.INTER_AREA)
