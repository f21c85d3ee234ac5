"""Feature datasets as training examples for the Mixer."""

from collections.abc import Sequence
from typing import Any

import datasets
import numpy as np
import torch
from torch.utils.data import Dataset

from ..encoders.segmentation import FRAME_RATE
from ..models.mixer import MixerConfig
from ..models.mixer.listener_windows import Stretch
from ..pipelines.scoring import frame_weights
from ..timeline import INTERRUPTION, UNSCORED, Span
from ..windows import WINDOW_SECONDS, label_windows
from .features import read_row

ONSET_FLAT, ONSET_REACH = 0.15, 0.35  # a frame's target is 1 this near an onset, and falls to 0 by that far
UNSCORED_REACH = 0.5
LIKELY_TARGET = 0.88  # the share of such overlaps that a person labelled as interruptions
LIKELY_WEIGHT = 0.1
AUDIO_ALONE = 0.1


def window_targets(
    events: Sequence[dict[str, Any]], ends: np.ndarray, slots: np.ndarray, config: MixerConfig
) -> dict[str, np.ndarray]:
    """The model's four label arguments for windows that end at `ends`.

    Args:
        slots: Each window's listener, or -1 for anyone.
    """
    frames, shape = config.num_frames, (len(ends), len(config.labels))
    times = ends[:, None] + WINDOW_SECONDS * ((np.arange(frames) + 0.5) / frames - 1)
    labels, weights = np.zeros(shape, np.float32), np.ones(shape, np.float32)
    frame_labels = np.zeros((len(ends), frames, len(config.labels)), np.float32)
    frame_label_weights = np.ones_like(frame_labels)
    ids_of = config.families | {label: [index] for index, label in enumerate(config.labels)}
    for event in sorted(events, key=lambda event: event["label"] != UNSCORED):  # scored events have the last word
        own = (slots == event["slot"]) | (slots < 0)
        inside = own & label_windows([Span(event["start"], event["end"])], ends)
        distance = np.where(own[:, None], np.abs(times - event["start"]), np.inf)
        ids, share = ids_of.get(event["label"], []), np.zeros(len(config.labels), np.float32)
        if event["label"] == UNSCORED:
            soft = ids_of.get(INTERRUPTION, []) if event["likely"] else []
            share[soft] = LIKELY_TARGET / max(len(soft), 1)
            weights[inside] = frame_label_weights[distance < UNSCORED_REACH] = LIKELY_WEIGHT * (share > 0)
        elif ids:
            share[ids] = 1 / len(ids)
            weights[inside] = frame_label_weights[distance < ONSET_REACH] = 1
        closeness = np.clip((ONSET_REACH - distance) / (ONSET_REACH - ONSET_FLAT), 0, 1)
        labels = np.maximum(labels, inside[:, None] * share)
        frame_labels = np.maximum(frame_labels, closeness[..., None] * share, dtype=np.float32)
    return {
        "labels": labels,
        "label_weights": weights,
        "frame_labels": frame_labels,
        "frame_label_weights": frame_label_weights * (2 * frame_weights(frames)[:, None]),
    }


class WindowExamples(Dataset):
    """Each example is a few windows of one scene, cut at any frame, with streams dropped at random."""

    def __init__(self, features: datasets.Dataset, config: MixerConfig, size: int, seed: int, windows: int = 8) -> None:
        self.features, self.config, self.size, self.seed, self.windows = features, config, size, seed, windows

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> dict[str, np.ndarray]:
        rng = np.random.default_rng([self.seed, 3, index])
        features, events = read_row(self.features, int(rng.integers(len(self.features))))
        stretch = Stretch.around({name: features[name] for name in features if name in (self.config.streams or {})})
        first, last = stretch.window_ends[[0, -1]] * FRAME_RATE
        drawn = rng.integers(first, last + 1, self.windows) / FRAME_RATE
        ends, slots = stretch.exchanges(drawn)
        if not len(ends):  # the pipeline would not ask, but the model should still know that nothing happens
            ends, slots = drawn[:1], np.zeros(1, int)
        chosen = rng.permutation(len(ends))[: max(len(ends) // 2, 1)]
        ends, slots = ends[chosen], slots[chosen]
        inputs = stretch.inputs(ends, slots)
        alone = (rng.random(len(ends)) < AUDIO_ALONE) & ("audio" in inputs)
        targets = window_targets(events, ends, np.where(alone, -1, slots), self.config)
        return inputs | targets | {"activity_mask": np.repeat(~alone[:, None], inputs["activity"].shape[1], 1)}


def collate_rows(examples: Sequence[dict[str, np.ndarray]]) -> dict[str, torch.Tensor]:
    """Join examples that each hold several rows."""
    return {name: torch.from_numpy(np.concatenate([example[name] for example in examples])) for name in examples[0]}


def collate_windows(examples: Sequence[dict[str, np.ndarray]]) -> dict[str, torch.Tensor]:
    """Join examples. The `audio` stream is masked for those that have none."""
    batch = {name: np.concatenate([e[name] for e in examples]) for name in examples[0] if name != "audio"}
    if shape := next((example["audio"].shape[1:] for example in examples if "audio" in example), None):
        has = np.concatenate([np.full(len(example["activity"]), "audio" in example) for example in examples])
        batch["audio"] = np.zeros((len(has), *shape), np.float32)
        batch["audio"][has] = np.concatenate([example["audio"] for example in examples if "audio" in example])
        batch["audio_mask"] = np.repeat(has[:, None], shape[0], 1)
    return {name: torch.from_numpy(values) for name, values in batch.items()}
