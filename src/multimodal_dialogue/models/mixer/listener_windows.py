"""Slicing the model's inputs out of a recording's features: a window, as one listener stands in it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...encoders.segmentation import FRAME_RATE, SLOTS
from ...encoders.speech import SPEECH_RATE
from ...windows import WINDOW_SECONDS

Features = dict[str, np.ndarray]  # per stream, a row for each of its frames

RATES = {"activity": FRAME_RATE, "audio": SPEECH_RATE, "sound": SPEECH_RATE}
LISTENER_STREAMS = ("activity", "audio")  # `sound` is for the labels that need no listener
FRAMES_PER_TOKEN = 5
BEFORE = WINDOW_SECONDS - 1  # the first window starts this long before the recording
AFTER = 2  # extra windows at the end, which have the last onsets near their middle
AUDIBLE = 0.05


@dataclass(frozen=True)
class Stretch:
    """Features from `start` on. Outside the recording they are zero, and `inside` says so for each activity frame."""

    start: int
    features: Features
    inside: np.ndarray

    @classmethod
    def around(cls, features: Features) -> "Stretch":
        """A whole recording that is held in memory."""
        return next(stretches([features]))

    @property
    def seconds(self) -> int:
        return len(self.inside) // FRAME_RATE

    @property
    def window_ends(self) -> np.ndarray:
        return self.start + np.arange(WINDOW_SECONDS, self.seconds + 1)

    def _rows(self, values: np.ndarray, rate: int, ends: np.ndarray) -> np.ndarray:
        first = np.rint((ends - WINDOW_SECONDS - self.start) * rate).astype(int)
        return values[first[:, None] + np.arange(WINDOW_SECONDS * rate)]

    def exchanges(self, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The windows and listeners that can hold an event: both the listener and someone else may be heard.

        Returns:
            A window end and a slot for each.
        """
        heard = self._rows(self.features["activity"], FRAME_RATE, ends).max(1) > AUDIBLE
        windows, slots = np.nonzero(heard & (heard.sum(1, keepdims=True) > 1))
        return ends[windows], slots

    def inputs(self, ends: np.ndarray, slots: np.ndarray) -> Features:
        """The streams of each window, with the activity as its listener's against everyone else's.

        An activity frame holds the listener, the other who talks most in the window, the rest, and whether the frame
        is inside the recording. That is the same for any number of people.
        """
        inputs = {name: self._rows(values, RATES[name], ends) for name, values in self.features.items()}
        activity, rows = inputs["activity"].astype(np.float32), np.arange(len(slots))
        talk = activity.sum(1)
        talk[rows, slots] = np.inf
        ranked = np.take_along_axis(activity, np.argsort(-talk, axis=1, kind="stable")[:, None], axis=2)
        channels = [ranked[..., 0], ranked[..., 1], ranked[..., 2:].max(-1, initial=0)]
        # The root spreads out small chances, which are all that a quiet "mm" may leave.
        view = np.stack([*np.sqrt(channels), self._rows(self.inside, FRAME_RATE, ends)], axis=-1)
        tokens = WINDOW_SECONDS * FRAME_RATE // FRAMES_PER_TOKEN
        return inputs | {"activity": view.reshape(len(slots), tokens, FRAMES_PER_TOKEN * view.shape[-1])}


def every_listener(ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.repeat(ends, SLOTS), np.tile(np.arange(SLOTS), len(ends))


def stretches(blocks: Iterable[Features]) -> Iterator[Stretch]:
    """Give each block the seconds before it, so that every window lies in exactly one stretch.

    Args:
        blocks: Consecutive features. All but the last span whole seconds.
    """
    previous: Stretch | None = None
    for block, following in pairwise(_then_none(blocks)):
        assert block is not None
        frames = len(block["activity"])
        seconds = -(-frames // FRAME_RATE) + (AFTER if following is None else 0)
        features = {
            name: _extended(previous.features[name] if previous else None, values, RATES[name], seconds)
            for name, values in block.items()
        }
        inside = _extended(previous.inside if previous else None, np.ones(frames, np.float32), FRAME_RATE, seconds)
        previous = Stretch(previous.start + previous.seconds - BEFORE if previous else -BEFORE, features, inside)
        yield previous


def _then_none(blocks: Iterable[Features]) -> Iterator[Features | None]:
    yield from blocks
    yield None


def _extended(earlier: np.ndarray | None, values: np.ndarray, rate: int, seconds: int) -> np.ndarray:
    extended = np.zeros(((BEFORE + seconds) * rate, *values.shape[1:]), np.float32)
    if earlier is not None:
        extended[: BEFORE * rate] = earlier[-BEFORE * rate :]
    extended[BEFORE * rate :][: len(values)] = values
    return extended
