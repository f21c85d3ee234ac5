"""Running the model over a recording's windows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch

from ..encoders.segmentation import FRAME_RATE, SLOTS
from ..models.mixer import MixerForDialogueEvents
from ..models.mixer.listener_windows import BEFORE, Features, stretches
from ..models.mixer.modeling_mixer import NEVER
from ..process import release_memory
from ..windows import WINDOW_SECONDS


@dataclass(frozen=True)
class Scores:
    """All that decoding needs of a recording: under 1 kB a second.

    Attributes:
        activity: Shape `(frames, slots)` at `FRAME_RATE`.
        onsets: Logits of shape `(frames, slots, labels)` at `onset_rate`.
        windows: Logits of shape `(windows, slots, labels)`.
    """

    activity: np.ndarray
    onsets: np.ndarray
    onset_rate: int
    windows: np.ndarray


def frame_weights(frames: int) -> np.ndarray:
    """How far to trust each frame of a window: most in the middle, which has seen what led up and what followed."""
    return np.sin(np.pi * (np.arange(frames, dtype=np.float32) + 0.5) / frames) ** 2


@torch.inference_mode()
def score_features(model: MixerForDialogueEvents, blocks: Iterable[Features]) -> Scores:
    """Score every window, and average each frame over the five windows that hold it."""
    frames, labels = model.config.num_frames, len(model.config.labels)
    rate, trust = frames // WINDOW_SECONDS, frame_weights(frames)[:, None]
    activity, windows = [np.zeros((0, SLOTS), np.float16)], [np.zeros((0, SLOTS, labels), np.float16)]
    sums = np.zeros((BEFORE * rate, SLOTS, labels + 1), np.float32)  # the last column sums the weights
    onsets = []

    def settle(part: np.ndarray) -> None:
        onsets.append(np.where(part[..., -1:] > 0, part[..., :-1] / (part[..., -1:] + 1e-9), NEVER).astype(np.float16))

    for stretch in stretches(blocks):
        new = slice(BEFORE * FRAME_RATE, None)
        activity.append(stretch.features["activity"][new][stretch.inside[new] > 0].astype(np.float16))
        windows.append(np.full((len(stretch.window_ends), SLOTS, labels), NEVER, np.float16))
        sums = np.pad(sums, ((0, stretch.seconds * rate - len(sums)), (0, 0), (0, 0)))
        ends, slots = stretch.exchanges(stretch.window_ends)
        if len(ends):
            inputs = stretch.inputs(ends, slots)
            output = model(**{name: torch.from_numpy(values).to(model.device) for name, values in inputs.items()})
            index = ends - stretch.window_ends[0]
            windows[-1][index, slots] = output.logits.float().cpu().numpy()
            weighted = np.pad(output.frame_logits.float().cpu().numpy(), ((0, 0), (0, 0), (0, 1)), constant_values=1)
            np.add.at(sums, (index[:, None] * rate + np.arange(frames), slots[:, None]), weighted * trust)
        settle(sums[: -BEFORE * rate])
        sums = sums[-BEFORE * rate :]
        if stretch.start > 0:  # a short clip has nothing to gain
            release_memory()
    settle(sums)
    heard = np.concatenate(activity)
    return Scores(
        activity=heard,
        onsets=np.concatenate(onsets)[BEFORE * rate :][: len(heard) * rate // FRAME_RATE],
        onset_rate=rate,
        windows=np.concatenate(windows)[: -(-len(heard) // FRAME_RATE)],
    )
