"""Following faces through a video: detection now and then, and landmarks in between."""

from array import array
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial

import cv2
import numpy as np

from ..encoders.face_traces import FACE_RATE, MEASURES, Trace
from ..encoders.faces import Face, FaceDetector, Region, load_landmarker
from ..media.video import Frame, VideoReader
from .looks import difference, looks_of

LONGEST = 1920
SEARCH_SIZES = (1280, 640, 640, 320, 640, 640)  # in turn: small faces need many pixels, and very large ones few
SMALLEST_FACE = 20  # pixels
TRUSTED = 5  # frames; a face that is confirmed in fewer is a passer-by or a mistake
PATCH, STILL = 48, 0.3  # a face is measured again once a part of it has moved by this much of a patch's pixel
SWAP = 8.0  # a larger change of looks from one frame to the next is a cut
THUMBNAIL, CHANGED, CUT = 64, 16, 0.02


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

    def __init__(self, face: Face, pixels: np.ndarray, tick: int, time: float) -> None:
        self.first, self.entry, self.rows = tick, face.region, array("d")
        looks = looks_of(face, pixels)
        self.sums, self.counts = np.zeros_like(looks), np.zeros_like(looks)
        self.measured, self.straying, self.trust = 0, 0.0, 1
        self._accept(face, looks, pixels)
        self.note(time)

    def _accept(self, face: Face, looks: np.ndarray, pixels: np.ndarray) -> None:
        self.face, self.looks = face, looks
        self.sums += np.nan_to_num(looks)
        self.counts += ~np.isnan(looks)
        self.measured += 1
        self.straying += float(difference(looks, self.sums / self.counts.clip(1)))
        self.patch = self._patch(pixels)
        self.contrast = _by_part(np.square(np.gradient(self.patch)).sum(0)) + 1

    def _patch(self, pixels: np.ndarray) -> np.ndarray:
        grey = cv2.cvtColor(self.face.region.crop(pixels, 2 * PATCH, 1.0), cv2.COLOR_RGB2GRAY)
        return cv2.resize(grey, (PATCH, PATCH), interpolation=cv2.INTER_AREA).astype(np.float32)

    def follow(self, pixels: np.ndarray) -> bool:
        """Find the face in the next picture. False if it is gone, or another has taken its place."""
        if (_by_part(np.square(self._patch(pixels) - self.patch)) < STILL**2 * self.contrast).all():
            return True
        landmarker, last = load_landmarker(), self.face.region
        face = landmarker(pixels, last)
        if face and _moved(last, face.region) > 0.15:  # the crop was too far off for a good measure
            face = landmarker(pixels, face.region)
        if not face or _moved(last, face.region) > 0.5 or face.region.side < 0.8 * SMALLEST_FACE:
            return False
        looks = looks_of(face, pixels)
        if difference(looks, self.looks) > SWAP * (1 + 2 * _moved(last, face.region)):
            return False
        self._accept(face, looks, pixels)
        return True

    def is_face(self, detector: FaceDetector, pixels: np.ndarray) -> bool:
        """Landmarks cling to anything, so the detector has its say on a new face and on a doubtful one."""
        if self.trust >= TRUSTED:
            return not self.face.doubtful or detector.confirms(pixels, self.face.region)
        self.trust += 1 if detector.confirms(pixels, self.face.region) else -1
        return self.trust > 0

    def note(self, time: float) -> None:
        self.rows.extend([time, *(getattr(self.face, name) for name in MEASURES)])

    def finish(self) -> Iterator[Track]:
        """The track, moved from the times of the video's frames onto even ones."""
        times, *columns = np.reshape(self.rows, (-1, 1 + len(MEASURES))).T
        if self.trust >= TRUSTED:
            even = (self.first + np.arange(len(times))) / FACE_RATE
            values = np.stack([np.interp(even, times, column) for column in columns], axis=1, dtype=np.float32)
            looks = np.where(self.counts > 0, self.sums / self.counts.clip(1), np.nan)
            yield Track(Trace(self.first, values), looks, self.straying / self.measured, self.entry, self.face.region)


class Search:
    """Runs the detector once a second, at cuts and when a face is lost, but not on a picture that it knows."""

    def __init__(self) -> None:
        self.detector = FaceDetector()
        self.previous = self.searched = np.zeros((0, 0), np.int16)
        self.change, self.tick, self.turn, self.repeats = 0.0, 0, 0, 0

    def __call__(self, frame: Frame, pixels: Callable[[], np.ndarray], tick: int, lost: bool) -> list[Region]:
        thumbnail = frame.pixels(THUMBNAIL, "gray").astype(np.int16)
        change = _changed(thumbnail, self.previous)
        cut = change > CUT + 3 * self.change
        self.previous, self.change = thumbnail, change
        if not (cut or lost or tick - self.tick >= FACE_RATE):
            return []
        self.repeats = 0 if lost or _changed(thumbnail, self.searched) else self.repeats + 1
        if self.repeats >= len(SEARCH_SIZES):
            return []
        self.tick, self.turn = tick, 0 if cut else self.turn + 1
        self.searched = self.searched if self.repeats else thumbnail
        longest = min(SEARCH_SIZES[self.turn % len(SEARCH_SIZES)], max(pixels().shape))
        found = self.detector(pixels(), longest)
        if cut and longest > 640:
            found += self.detector(pixels(), 320)
        return [region for region in found if region.side >= SMALLEST_FACE]


def track_faces(
    video: VideoReader, threads: int = 1, progress: Callable[[float, float | None], None] | None = None
) -> Iterator[Track]:
    """Each unbroken view of a face, as it ends. The number of threads changes nothing in it."""
    search, followers = Search(), list[Follower]()
    with ThreadPoolExecutor(threads) as pool:
        for time, frame in video.sampled(FACE_RATE):
            tick, pixels = round(time * FACE_RATE), cache(partial(frame.pixels, LONGEST))
            taken = max(frame.start, time - 0.5 / FACE_RATE)
            found = list(pool.map(partial(Follower.follow, pixels=pixels()), followers)) if followers else []
            before, followers = followers, []
            for follower, followed in zip(before, found, strict=True):
                if (
                    followed
                    and follower.is_face(search.detector, pixels())
                    and _is_new(follower.face.region, followers)
                ):
                    follower.note(taken)
                    followers.append(follower)
                else:
                    yield from follower.finish()
            for region in search(frame, pixels, tick, lost=len(followers) < len(before)):
                if _is_new(region, followers) and search.detector.confirms(pixels(), region):
                    new = load_landmarker().settled(pixels(), region)
                    if new and not new.doubtful and _is_new(new.region, followers):
                        followers.append(Follower(new, pixels(), tick, taken))
            if progress and tick % FACE_RATE == 0:
                progress(video.duration, video.expected_duration)
    for follower in followers:
        yield from follower.finish()


def _is_new(region: Region, followers: list[Follower]) -> bool:
    return not any(follower.face.region.holds(region) for follower in followers)


def _moved(one: Region, other: Region) -> float:
    """The shift and growth between two regions, in face sizes."""
    return float(np.linalg.norm([one.x - other.x, one.y - other.y, one.side - other.side]) / one.side)


def _by_part(values: np.ndarray) -> np.ndarray:
    """Means over a patch's thirds each way, so that the mouth alone can count as movement."""
    return values.reshape(3, PATCH // 3, 3, PATCH // 3).mean((1, 3))


def _changed(thumbnail: np.ndarray, other: np.ndarray) -> float:
    return float((np.abs(thumbnail - other) > CHANGED).mean()) if thumbnail.shape == other.shape else 1.0
