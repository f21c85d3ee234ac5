"""Annotated recordings as the events paper's examples: 5 s windows, as many with an event as without."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from torch.utils.data import Dataset

from ..batches.records import digest
from ..metrics.matching import family_windows
from ..models.transformer.processing_paper import Features, PaperProcessor, paper_windows
from ..recording import Recording
from ..timeline import INTERRUPTION, UNSCORED, family_of
from ..windows import WINDOW_SECONDS, window_ends
from .feature_cache import cached_features
from .own_labels import Row, given_of, is_annotated, within


def of_label(row: Row, label: str) -> list[dict[str, Any]]:
    """`interruption` stands for those of any type."""
    return [event for event in row["events"] if label in (event["label"], family_of(event["label"]))]


@dataclass
class EncodedWindows:
    """A row of `load_annotated` with its features, and the `key` that those depend on."""

    row: Row
    key: list[Any]
    features: Features

    def serves(self, config: Any) -> bool:
        """Whether it has something that the model reads, and was coded for the model's label."""
        return bool(set(config.streams) & set(self.features)) and family_of(config.labels[0]) in self.row["coded"]

    def as_scored(self, events: Iterable[dict[str, Any]], label: str) -> list[dict[str, Any]]:
        """With this label's events named `event`. For one type, an interruption of unknown type is `unscored`."""
        unknown = (UNSCORED, INTERRUPTION) if family_of(label) == INTERRUPTION else (UNSCORED,)
        events = within(events, self.row)
        own = [event | {"label": "event"} for event in of_label({"events": events}, label)]
        return own + [e | {"label": UNSCORED} for e in events if e["label"] in unknown and e["label"] != label]

    def windows(self, label: str) -> tuple[np.ndarray, np.ndarray]:
        """The ends of the windows without the label, and of those with it."""
        ends, events = window_ends(self.row["duration"]), self.as_scored(self.row["events"], label)
        positive, unsure = (family_windows(events, name, ends) for name in ("event", UNSCORED))
        moments = (ends[:, None] - np.arange(WINDOW_SECONDS) - 0.5).clip(0, self.row["duration"] - 1e-3)
        return ends[is_annotated(self.row, moments).all(1) & ~positive & ~unsure], ends[positive]


def encode_windows(
    rows: Sequence[Row], processor: PaperProcessor, cache: Path, processes: PartialState
) -> list[EncodedWindows]:
    """Each modality is kept apart, so a changed encoder or transcript redoes only its own."""
    recordings = [Recording.from_input(given_of(row)) for row in rows]
    jobs = [(index, name) for index, one in enumerate(recordings) for name in processor.modalities_of(one)]

    def key(row: Row, name: str) -> Any:
        source = processor.sources[name]
        local = sorted(Path(source["repo_id"]).glob("*.*"))
        files = [*local, *map(Path, row["transcript"] if name == "text" else ())]
        return name, source, row["content"], list(map(digest, files))

    def extract(job: int) -> Iterator[Features]:
        return processor.encode(recordings[jobs[job][0]], jobs[job][1])

    keys, encoded = [key(rows[index], name) for index, name in jobs], [EncodedWindows(row, [], {}) for row in rows]
    for (index, _), own, features in zip(jobs, keys, cached_features(cache, keys, extract, processes), strict=True):
        encoded[index].key.append(own)
        encoded[index].features |= features
    return encoded


class BalancedWindows(Dataset):
    """Each example is the place of one window, and `collate` cuts a batch of them from the features."""

    def __init__(self, recordings: Sequence[EncodedWindows], config: Any, size: int, seed: int) -> None:
        self.recordings = [one for one in recordings if one.serves(config)]
        self.streams, self.size = config.streams, size
        ends = [one.windows(config.labels[0]) for one in self.recordings]
        pools = [[(index, end, kind) for index, own in enumerate(ends) for end in own[kind]] for kind in (0, 1)]
        self.is_possible, rng = all(pools), np.random.default_rng([seed, 13])
        self.drawn = [np.array(pool)[rng.integers(len(pool), size=size // 2 + 1)] for pool in pools if pool]

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> np.ndarray:
        return self.drawn[index % 2][index // 2]

    def collate(self, examples: Sequence[np.ndarray]) -> dict[str, torch.Tensor]:
        indices, ends, kinds = np.transpose(examples)
        batch = {"labels": torch.tensor(kinds[:, None], dtype=torch.float32)}
        for name, stream in self.streams.items():
            batch[name] = torch.zeros(len(ends), stream["tokens"], stream["size"], dtype=torch.float16)
            batch[f"{name}_mask"] = torch.zeros(len(ends), stream["tokens"], dtype=torch.bool)
        for index in np.unique(indices):
            features = self.recordings[index].features
            own = {name: rows for name, rows in features.items() if name.removesuffix("_places") in self.streams}
            for name, values in paper_windows(own, ends[indices == index]).items():
                batch[name][np.flatnonzero(indices == index)] = values
        return batch
