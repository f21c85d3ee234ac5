"""Which views of a face are one person."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..encoders.face_traces import Trace, frames_of
from .face_tracks import Track
from .looks import difference

# Different people who sat still before one backdrop looked 10 and more apart. Those who move vary more themselves.
ALIKE, LEAST_ALIKE = 6.5, 14.0
BLINK = 3  # frames; a face that is lost for no longer, as at the bottom of a deep nod, stays in view
VIEWS = 8  # looks kept of each person, whom the camera may show in several ways


@dataclass
class Person:
    last: Track
    views: list[Track] = field(default_factory=list)
    runs: list[list[Trace]] = field(default_factory=list)

    def add(self, track: Track) -> None:
        gap = track.trace.first - self.last.trace.stop
        if self.runs and gap <= BLINK and self.last.exit.holds(track.entry):
            self.runs[-1].append(track.trace)
        else:
            self.runs.append([track.trace])
        self.last = track
        self.views = sorted([*self.views, track], key=lambda view: -len(view.trace.values))[:VIEWS]

    def gain(self, track: Track) -> float:
        """Above zero if the track may be theirs. Of two who look the same, the nearer gains more."""
        if track.trace.first < self.last.trace.stop:
            return 0.0
        views, place = [*self.views, self.last], self.last.exit
        unlike = difference(track.looks, np.stack([view.looks for view in views]))
        limits = np.minimum([ALIKE + (track.spread + view.spread) / 2 for view in views], LEAST_ALIKE)
        distance = np.hypot(place.x - track.entry.x, place.y - track.entry.y) / place.side
        return float(LEAST_ALIKE - unlike.min() + 2 / (1 + distance)) if (unlike < limits).any() else 0.0


def link_tracks(tracks: Iterable[Track]) -> list[list[Trace]]:
    """Each person's traces. People come in order of first sight, and in reading order within one picture.

    Faces that are in view at once are never one person, however alike.
    """
    people: list[Person] = []
    for _, group in groupby(sorted(tracks, key=lambda track: track.trace.first), lambda track: track.trace.first):
        new = _reading_order(list(group))
        gains = np.array([[person.gain(track) for person in people] for track in new])
        pairs = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
        known = {row: people[column] for row, column in pairs if gains[row, column] > 0}
        for row, track in enumerate(new):
            if row not in known:
                people.append(Person(track))
            known.get(row, people[-1]).add(track)
    return [[_bridged(run) for run in person.runs] for person in people]


def _bridged(traces: list[Trace]) -> Trace:
    frames, values = frames_of(traces), np.concatenate([trace.values for trace in traces])
    every = np.arange(frames[0], frames[-1] + 1)
    return Trace(traces[0].first, np.stack([np.interp(every, frames, one) for one in values.T], 1, dtype=np.float32))


def _reading_order(tracks: list[Track]) -> list[Track]:
    rows: list[list[Track]] = []
    for track in sorted(tracks, key=lambda track: track.entry.y):
        if not rows or track.entry.y - rows[-1][0].entry.y > 0.8 * max(track.entry.side, rows[-1][0].entry.side):
            rows.append([])
        rows[-1].append(track)
    return [track for row in rows for track in sorted(row, key=lambda track: track.entry.x)]
