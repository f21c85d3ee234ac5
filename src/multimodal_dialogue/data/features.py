"""Scenes passed through the processor once, and kept as a memory-mapped dataset."""

import json
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import datasets
import numpy as np
from accelerate import PartialState
from rich.progress import track
from scipy.optimize import linear_sum_assignment
from torch.utils.data import DataLoader

from ..encoders.segmentation import FRAME_RATE, SLOTS
from ..models.mixer import DialogueEventProcessor
from ..timeline import Event
from ..versions import FEATURES_VERSION, check_version
from .scenes import Scene, Scenes

SCENE_SECONDS = 30
SHARD = 120
NEAR = 1.5  # seconds around an onset that decide which slot its speaker has

EVENT = {"label": "string", "start": "float64", "end": "float64", "slot": "int8", "likely": "bool"}
COLUMNS = datasets.Features(
    {
        "duration": datasets.Value("float64"),
        "activity": datasets.List(datasets.Value("float16")),
        "audio": datasets.List(datasets.Value("float16")),
        "audio_size": datasets.Value("int32"),
        "events": datasets.List({name: datasets.Value(kind) for name, kind in EVENT.items()}),
    }
)


def slot_of(event: Event, talk: dict[str, np.ndarray], activity: np.ndarray) -> int:
    """The slot that follows an event's speaker at its onset, or an idle one if the speaker was not heard."""
    times = np.arange(len(activity)) / FRAME_RATE
    weight = np.exp(-np.square((times - max(event.start, 0) - 0.3) / NEAR))
    people = np.stack([np.resize(frames, len(activity)) for frames in talk.values()])
    fit = np.einsum("pt,t,ts->ps", people, weight, activity)
    speaker = list(talk).index(event.speaker or "")
    fit[speaker] += fit.max() + 1  # with more people than slots, this one still gets a slot
    rows, slots = linear_sum_assignment(fit, maximize=True)
    return int(slots[list(rows).index(speaker)])


def encode_scene(scene: Scene, processor: DialogueEventProcessor, streams: Sequence[str]) -> dict[str, Any]:
    """One row of the dataset. Features are stored flat."""
    blocks = list(processor.encode([scene.audio], streams))
    features = {name: np.concatenate([block[name] for block in blocks]) for name in streams}
    audio, talk = features.get("audio", np.zeros((0, 0))), scene.talk()
    events = [
        {
            "label": event.label,
            "start": event.start,
            "end": event.end,
            "slot": slot_of(event, talk, features["activity"]),
            "likely": event.likely_interruption,
        }
        for event in scene.events
    ]
    return {
        "duration": scene.span.duration,
        "activity": features["activity"].astype(np.float16).ravel(),
        "audio": audio.astype(np.float16).ravel(),
        "audio_size": audio.shape[1],
        "events": events,
    }


def read_row(dataset: datasets.Dataset, index: int) -> tuple[dict[str, np.ndarray], list[dict[str, Any]]]:
    """A row's features, by stream, and its events."""
    row = dataset.data.slice(index, 1)
    features = {"activity": row["activity"][0].values.to_numpy().reshape(-1, SLOTS)}
    if size := row["audio_size"][0].as_py():
        features["audio"] = row["audio"][0].values.to_numpy().reshape(-1, size)
    return features, row["events"][0].as_py()


def _make_scene(scenes: Scenes, seed: int, index: int) -> Scene:
    return scenes.scene([seed, 2, index], SCENE_SECONDS)


def extract_features(
    scenes: Scenes,
    processor: DialogueEventProcessor,
    folder: Path,
    hours: float,
    audio_every: int = 1,
    seed: int = 0,
    workers: int = 0,
    processes: PartialState | None = None,
) -> datasets.Dataset:
    """Encode `hours` of scenes into `folder`. Finished shards are kept, so a stopped run resumes.

    Args:
        audio_every: One scene in this many also gets the costly `audio` stream.
        processes: Those that share the work.
    """
    count = max(round(hours * 3600 / SCENE_SECONDS), 1)
    parts = (range(first, min(first + SHARD, count)) for first in range(0, count, SHARD))
    shards = {folder / f"{part.start:06}-{part.stop:06}": part for part in parts}
    own = list(shards)[processes.process_index :: processes.num_processes] if processes else shards
    missing = {path: shards[path] for path in own if not path.exists()}
    wanted: Any = [index for indices in missing.values() for index in indices]
    made = iter(DataLoader(wanted, None, num_workers=workers, collate_fn=partial(_make_scene, scenes, seed)))
    for path, indices in track(missing.items(), f"Encoding {folder.name} scenes", disable=not missing):
        rows = [encode_scene(next(made), processor, ["activity"] + ["audio"] * (i % audio_every == 0)) for i in indices]
        unfinished = path.with_suffix(".unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        datasets.Dataset.from_list(rows, COLUMNS).save_to_disk(unfinished)
        (unfinished / "format.json").write_text(json.dumps({"format_version": FEATURES_VERSION}))
        unfinished.rename(path)
    if processes:
        processes.wait_for_everyone()
    return datasets.concatenate_datasets([load_shard(path) for path in shards])


def load_shard(path: Path) -> datasets.Dataset:
    check_version(str(path), json.loads((path / "format.json").read_bytes())["format_version"], FEATURES_VERSION)
    return datasets.Dataset.load_from_disk(path)
