"""Following faces through a video: detection now and then, and landmarks in between."""

from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import islice, starmap

import numpy as np

from ..encoders.face_traces import FACE_RATE, MEASURES, Trace
from ..encoders.faces import Face, FaceDetector, Region, load_landmarker
from ..media.video import VideoReader
from ..parallel import start
from ..timeline import Progress
from .face_following import Sighting
from .face_search import Picture, Search
from .looks import difference

TRUSTED = 5  # frames; a face that is confirmed in fewer is a passer-by or a mistake
AHEAD = 3  # pictures in which the workers follow each face before it is known to be wanted, so that none of them waits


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
        self.stop, self.seen = self.first, Sighting.first(face, picture.pixels)
        self.sums, self.counts = np.zeros_like(self.seen.looks), np.zeros_like(self.seen.looks)
        self.glances, self.straying, self.coming = 0, 0.0, deque[Future[Sighting | None]]()
        self._remember(self.seen.looks)
        self.note(picture.time)

    @property
    def face(self) -> Face:
        return self.seen.face

    def _remember(self, looks: np.ndarray) -> None:
        self.sums += np.nan_to_num(looks)
        self.counts += ~np.isnan(looks)
        self.glances += 1
        self.straying += float(difference(looks, self.sums / self.counts.clip(1)))

    def look_ahead(self, upcoming: Iterable[Picture]) -> None:
        """Have the face followed through those of the next pictures that are new to it."""

        def followed(step: tuple[Future[Sighting | None] | None, np.ndarray]) -> Sighting | None:
            before = step[0].result() if step[0] else self.seen
            return before and before.followed(step[1])

        for picture in islice(upcoming, len(self.coming), None):
            self.coming.append(start(followed, (self.coming[-1] if self.coming else None, picture.pixels)))

    def follow(self) -> bool:
        """Move on to the next picture. False if the face is gone."""
        if seen := self.coming.popleft().result():
            self.seen = seen
            if seen.glanced:
                self._remember(seen.looks)
        return bool(seen)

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


def track_faces(video: VideoReader, progress: Progress | None = None) -> Iterator[Track]:
    """Each unbroken view of a face, as it ends. The number of threads changes nothing in it."""
    pictures = starmap(Picture, video.sampled(FACE_RATE))
    upcoming, search, followers = deque(islice(pictures, AHEAD - 1)), Search(), list[Follower]()
    while upcoming:
        upcoming.extend(islice(pictures, 1))
        if followers and upcoming[0].tick > followers[0].stop:  # the video has a hole
            yield from (track for follower in followers for track in follower.finish())
            followers = []
        for follower in followers:
            follower.look_ahead(upcoming)
        picture, former, followers = upcoming.popleft(), followers, []
        for follower in former:
            found = follower.follow() and _is_new(follower.face.region, followers)
            if found and follower.is_face(search.detector, picture.pixels):
                follower.note(picture.time)
                followers.append(follower)
            else:
                yield from follower.finish()
        lost = [one.face.region for one in former if one not in followers and one.trust >= TRUSTED]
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
