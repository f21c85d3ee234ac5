"""Running the model over a recording's windows."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from ..encoders.batching import in_even_batches
from ..encoders.segmentation import FRAME_RATE, SLOTS
from ..memory import Rows
from ..models.mixer import MixerForDialogueEvents
from ..models.mixer.listener_windows import BEFORE, Features, Stretch, stretches
from ..models.mixer.modeling_mixer import NEVER
from ..parallel import in_parallel
from ..windows import WINDOW_SECONDS


@dataclass(frozen=True)
class Scores:
    """All that decoding needs of a recording: under 1 kB a second.

    Attributes:
        activity: Shape `(frames, slots)` at `FRAME_RATE`.
        onsets: Logits of shape `(frames, slots, labels)` at `onset_rate`, as far as the last label that is spoken.
        windows: Logits of shape `(windows, slots, labels)`.
    """

    activity: np.ndarray
    onsets: np.ndarray
    onset_rate: int
    windows: np.ndarray


def frame_weights(frames: int) -> np.ndarray:
    """How far to trust each frame of a window: most in the middle, which has seen what led up and what followed."""
    return np.sin(np.pi * (np.arange(frames, dtype=np.float32) + 0.5) / frames) ** 2


def score_features(model: MixerForDialogueEvents, blocks: Iterable[Features]) -> Scores:
    """Score every window, and average each frame over the five windows that hold it."""
    frames, labels = model.config.num_frames, max(model.config.spoken_ids, default=-1) + 1
    rate, trust = frames // WINDOW_SECONDS, frame_weights(frames)[:, None]
    activity, onsets, windows = Rows(np.float16, SLOTS), *(Rows(np.float16, SLOTS, labels) for _ in range(2))
    sums = np.zeros((BEFORE * rate, SLOTS, labels + 1), np.float32)  # the last column sums the weights

    def settle(part: np.ndarray) -> None:
        onsets.add(np.where(part[..., -1:] > 0, part[..., :-1] / (part[..., -1:] + 1e-9), NEVER))

    for stretch, ends, slots, logits in in_parallel(partial(_score_stretch, model), stretches(blocks), model.device):
        new = slice(BEFORE * FRAME_RATE, None)
        activity.add(stretch.features["activity"][new][stretch.inside[new] > 0])
        by_window = np.full((len(stretch.window_ends), SLOTS, labels), NEVER)
        sums = np.pad(sums, ((0, stretch.seconds * rate - len(sums)), (0, 0), (0, 0)))
        if len(ends):
            index = ends - stretch.window_ends[0]
            by_window[index, slots] = logits[:, 0, :labels]
            weighted = np.pad(logits[:, 1:, :labels], ((0, 0), (0, 0), (0, 1)), constant_values=1)
            np.add.at(sums, (index[:, None] * rate + np.arange(frames), slots[:, None]), weighted * trust)
        windows.add(by_window)
        settle(sums[: -BEFORE * rate])
        sums = sums[-BEFORE * rate :]
    settle(sums)
    heard = activity.array()
    return Scores(
        activity=heard,
        onsets=onsets.array()[BEFORE * rate :][: len(heard) * rate // FRAME_RATE],
        onset_rate=rate,
        windows=windows.array()[: -(-len(heard) // FRAME_RATE)],
    )


def _score_stretch(
    model: MixerForDialogueEvents, stretch: Stretch
) -> tuple[Stretch, np.ndarray, np.ndarray, np.ndarray]:
    """With the end and slot of each window that can hold an event, and its logits: the window's, then each frame's."""
    ends, slots = stretch.exchanges(stretch.window_ends)

    def run(batch: np.ndarray) -> torch.Tensor:
        inputs = stretch.inputs(ends[batch], slots[batch])
        output = model(**{name: torch.from_numpy(values).to(model.device) for name, values in inputs.items()})
        return torch.cat([output.logits[:, None], output.frame_logits], dim=1)

    return stretch, ends, slots, np.array(in_even_batches(run, np.arange(len(ends))))
