"""What is kept of a face: a few numbers for each tenth of a second."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..timeline import Span

FACE_RATE = 10
MEASURES = ("pitch", "yaw", "roll", "x", "y", "size", "smile", "mouth")  # as `faces.Face` defines them
PITCH, YAW, ROLL, X, Y, SIZE, SMILE, MOUTH = range(len(MEASURES))


@dataclass(frozen=True)
class Trace:
    """One unbroken view of a face: `values` has a row of `MEASURES` for each frame from number `first` on."""

    first: int
    values: np.ndarray

    @property
    def stop(self) -> int:
        return self.first + len(self.values)

    @property
    def span(self) -> Span:
        return Span(self.first / FACE_RATE, self.stop / FACE_RATE)


def frames_of(traces: Iterable[Trace]) -> np.ndarray:
    return np.concatenate([np.arange(trace.first, trace.stop) for trace in traces])


def frames_in(spans: Iterable[Span], count: int) -> np.ndarray:
    """Whether each of the first `count` frames lies in any of the spans."""
    inside = np.zeros(count, bool)
    for span in spans:
        first, stop = np.rint(np.clip([span.start * FACE_RATE, span.end * FACE_RATE], 0, count)).astype(int)
        inside[first:stop] = True
    return inside
