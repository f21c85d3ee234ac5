"""The features of a user's annotated recordings, extracted once."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import PartialState

from ..batches.records import digest
from ..encoders.segmentation import FRAME_RATE
from ..errors import InputError
from ..models.mixer import DialogueEventProcessor, MixerForDialogueEvents
from ..models.mixer.listener_windows import LISTENER_STREAMS, RATES, Features, Stretch
from ..models.mixer.processing_mixer import BLOCK_SECONDS
from ..models.mixer.spurt_windows import SpurtWindows
from ..people.channels import channel_count
from ..pipelines.conversation import Analysis
from ..recording import Recording
from ..timeline import Word
from ..turns import Spurt
from .feature_cache import cached_features, fingerprint
from .own_labels import Row, given_of


@dataclass(eq=False)
class Encoded:
    """A row of `load_annotated` with its features.

    Attributes:
        key: All that the features depend on.
        spurts: What the pipeline reads in place of the mixed sound, given separate channels or a full transcript.
    """

    row: Row
    key: Any
    features: Features
    spurts: SpurtWindows | None

    def blocks(self, streams: Sequence[str]) -> Iterator[Features]:
        """As the processor streams them."""
        for start in range(0, -(-len(self.features["activity"]) // FRAME_RATE), BLOCK_SECONDS):
            yield {name: self.features[name][start * RATES[name] :][: BLOCK_SECONDS * RATES[name]] for name in streams}

    def cut(self, stream: str, start: int, seconds: int) -> np.ndarray:
        """Outside the recording it is zero."""
        values, rate = np.asarray(self.features[stream]), RATES[stream]
        part = np.zeros((seconds * rate, *values.shape[1:]), np.float32)
        own = np.array(values[max(start, 0) * rate : max(start + seconds, 0) * rate])
        torch.from_numpy(part[max(-start, 0) * rate :][: len(own)]).copy_(torch.from_numpy(own))  # numpy is slower
        return part

    def stretch(self, start: int, seconds: int, streams: Sequence[str]) -> Stretch:
        frames = np.arange(start * FRAME_RATE, (start + seconds) * FRAME_RATE)
        inside = ((frames >= 0) & (frames < len(self.features["activity"]))).astype(np.float32)
        return Stretch(start, {name: self.cut(name, start, seconds) for name in streams}, inside)

    @cached_property
    def bounds(self) -> np.ndarray:
        return np.reshape([(event["start"], event["end"]) for event in self.row["events"]], (-1, 2))

    def events_in(self, stretch: Stretch) -> list[dict[str, Any]]:
        near = (self.bounds[:, 0] < stretch.start + stretch.seconds + 1) & (self.bounds[:, 1] > stretch.start - 1)
        return [self.row["events"][index] for index in np.flatnonzero(near)]

    def slot_at(self, start: float) -> int:
        """The slot whose voice rises most at an onset."""
        activity, frame = self.features["activity"], min(round(start * FRAME_RATE), len(self.features["activity"]) - 1)
        before = activity[max(frame - FRAME_RATE, 0) : max(frame - FRAME_RATE // 5, 1)].mean(0, dtype=np.float32)
        return int((activity[frame : frame + FRAME_RATE].max(0) * (1.01 - before)).argmax())


def encode_recordings(
    rows: Sequence[Row],
    model: MixerForDialogueEvents,
    processor: DialogueEventProcessor,
    cache: Path,
    processes: PartialState,
) -> list[Encoded]:
    """The features are extracted again when a file, an encoder or a setting of the processor changes."""
    encoders = fingerprint(processor.to_dict(), processor.encoders.segmentation.state_dict())

    def extract(index: int) -> Iterator[Features]:
        recording = Recording.from_input(given_of(rows[index]))
        if not (recording.audio or recording.tracks):
            raise InputError(f"{recording.name} has no audio track, and fine-tuning learns from sound.")
        yield from processor.encode(recording.mixed(), LISTENER_STREAMS, sound=True)
        plain = (
            recording.audio and channel_count(recording.audio) < 2 and not (recording.transcript or recording.tracks)
        )
        if read := None if plain else Analysis(recording, model, processor).spoken().windows:
            yield {"spurts": np.frombuffer(json.dumps(list(map(astuple, read.spurts))).encode(), np.uint8)}

    keys = [(encoders, row["content"], [digest(Path(path)) for path in row["transcript"]]) for row in rows]
    encoded = []
    for row, key, features in zip(rows, keys, cached_features(cache, keys, extract, processes), strict=True):
        stored = json.loads(features.pop("spurts").tobytes()) if "spurts" in features else []
        spurts = [Spurt(start, end, name, tuple(Word(*word) for word in words)) for start, end, name, words in stored]
        windows = SpurtWindows(spurts, processor.encoders.part("words")) if spurts else None
        encoded.append(Encoded(row, key, features, windows))
    return encoded
