"""Laying decoded frames on the clock that their time stamps give."""

from collections import deque
from collections.abc import Iterable, Iterator

from av import AudioFrame

TOLERANCE = 0.06  # time stamps jitter; only a larger step is a gap
RESET = 1.0  # a larger step backwards is a new clock, as in joined files
LOOK_AHEAD = 64  # frames within which a corrupt time stamp gives itself away


def on_clock(frames: Iterable[AudioFrame], origin: float) -> Iterator[tuple[float, AudioFrame]]:
    """Each frame to play, with the seconds of silence that come before it.

    Args:
        origin: The time stamp of the recording's time zero.
    """
    accepted = origin
    for frame, lead, later_lead in _leads(frames):
        gap = lead - accepted
        if abs(gap) <= TOLERANCE or abs(later_lead - accepted) <= TOLERANCE:  # on time, or back on time soon
            yield 0.0, frame
        elif gap < -RESET:
            accepted = lead
            yield 0.0, frame
        elif gap < 0:  # its time is already filled
            accepted -= frame.samples / frame.sample_rate
        else:
            accepted = lead
            yield gap, frame


def _leads(frames: Iterable[AudioFrame]) -> Iterator[tuple[AudioFrame, float, float]]:
    """Each frame, how far its stamp is ahead of the sound decoded before it, and the same for a later frame."""
    held: deque[tuple[AudioFrame, float]] = deque()
    decoded = lead = 0.0
    for frame in frames:
        lead = lead if frame.time is None else frame.time - decoded
        decoded += frame.samples / frame.sample_rate
        held.append((frame, lead))
        if len(held) > LOOK_AHEAD:
            yield *held.popleft(), lead
    yield from ((*entry, lead) for entry in held)
