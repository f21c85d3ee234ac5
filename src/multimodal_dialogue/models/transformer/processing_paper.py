"""From a recording to the inputs of the events paper's own models."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import Any

import numpy as np
import torch
from transformers import BatchFeature

from ...encoders.window_encoders import WindowEncoders
from ...errors import InputError
from ...media.video import VideoReader, has_video
from ...people.script import words_of
from ...recording import Recording
from ...timeline import Word
from ...versions import CHECKPOINT_VERSION, check_version
from ...windows import WINDOW_SECONDS, window_ends
from ..pretrained import CheckpointProcessor
from .configuration_transformer import PAPER_TOKENS
from .presets import ENCODERS, preset

BATCH = 32
PICTURE_SIDE = 640

Features = dict[str, np.ndarray]


class PaperProcessor(CheckpointProcessor):
    """Encodes a recording's sound, words and pictures, for windows of 250, 70 and 12 tokens.

    Args:
        sources: For each modality to encode, its encoder's Hub `repo_id`, and perhaps a `revision`.
    """

    __slots__ = ("encoders",)  # keeps them out of `__dict__`, which is copied and saved

    def __init__(
        self, sources: Mapping[str, Mapping[str, str]] | None = None, format_version: int = CHECKPOINT_VERSION
    ) -> None:
        check_version("This processor", format_version, CHECKPOINT_VERSION)
        super().__init__()
        self.sources = {name: dict(source) for name, source in (sources or ENCODERS["paper"]).items()}
        if set(self.sources) - set(PAPER_TOKENS):
            raise InputError(f"There are encoders for {list(PAPER_TOKENS)}, not for {list(self.sources)}.")
        self.format_version = format_version
        self.encoders = WindowEncoders(self.sources)

    @classmethod
    def from_preset(cls, name: str, **repo_ids: str) -> "PaperProcessor":
        """`paper` or `small`. `audio=`, `text=` and `video=` name other encoders of the same kinds."""
        return cls(preset(ENCODERS, name) | {modality: {"repo_id": one} for modality, one in repo_ids.items()})

    def modalities_of(self, recording: Recording) -> list[str]:
        """Those that it has, and that there is an encoder for."""
        has = {
            "audio": recording.audio or recording.tracks,
            "text": recording.transcript and any(said.text for said in recording.transcript.utterances),
            "video": recording.media is not None and has_video(recording.media),
        }
        return [name for name in PAPER_TOKENS if has[name] and name in self.sources]

    def encode(self, recording: Recording, modality: str) -> Iterator[Features]:
        """Stream a modality's rows, for `paper_windows`. Text and video say which window or moment each row is of."""
        encoder = self.encoders[modality]
        if modality == "audio":
            yield from ({"audio": rows} for rows in encoder.encode(recording.mixed()))
        elif modality == "text" and recording.transcript:
            texts = window_texts([word for word in words_of(recording.transcript.utterances) if word.text])
            for batch in _batches((end, text) for end, text in enumerate(texts, 1) if text):
                rows = encoder.encode([text for _, text in batch], PAPER_TOKENS["text"])
                places = np.repeat([end for end, _ in batch], list(map(len, rows)))
                yield {"text": np.concatenate(rows), "text_places": places}
        elif recording.media is not None:
            rate = PAPER_TOKENS["video"] / WINDOW_SECONDS
            frames = VideoReader(recording.media).sampled(rate)
            for batch in _batches((round(time * rate), frame.pixels(PICTURE_SIDE)) for time, frame in frames):
                ticks, pictures = zip(*batch, strict=True)
                yield {"video": encoder.encode(pictures), "video_places": np.array(ticks)}

    def __call__(self, recording: Any, return_tensors: str = "pt") -> BatchFeature:
        """All of a recording's windows at once, for `model(**inputs)`. Row `k - 1` is the window `[k - 5, k)`."""
        features = self.features(Recording.from_input(recording))
        return BatchFeature(paper_windows(features, window_ends(encoded_seconds(features))), return_tensors)

    def features(self, recording: Recording, modalities: Iterable[str] = PAPER_TOKENS) -> Features:
        """A whole recording's rows, in memory: about 0.4 GB an hour."""
        parts: dict[str, list[np.ndarray]] = {}
        for modality in (name for name in self.modalities_of(recording) if name in modalities):
            for name, rows in (item for block in self.encode(recording, modality) for item in block.items()):
                parts.setdefault(name, []).append(rows.astype(np.float16) if name == modality else rows)
        if not parts:
            wanted = " or ".join(name for name in self.sources if name in modalities) or "input"
            raise InputError(f"{recording.name} has no {wanted} that this model can read.")
        return {name: np.concatenate(own) for name, own in parts.items()}


def _batches(items: Iterable[Any]) -> Iterator[list[Any]]:
    remaining = iter(items)
    return iter(lambda: list(islice(remaining, BATCH)), [])


def window_texts(words: Sequence[Word]) -> Iterator[str]:
    """The words that overlap each window, marked by speaker as in the paper's table 2: `(s1) so (s2) yeah`."""
    ordered = sorted(words, key=lambda word: word.start)
    starts, ends = np.array([(word.start, word.end) for word in ordered]).T
    reach = np.maximum.accumulate(ends)
    for end in window_ends(reach[-1] + WINDOW_SECONDS):
        near = ordered[np.searchsorted(reach, end - WINDOW_SECONDS) : np.searchsorted(starts, end)]
        own = [word for word in near if word.end > end - WINDOW_SECONDS]
        people = list(dict.fromkeys(word.speaker for word in own))
        turns = groupby(own, key=lambda word: word.speaker)
        yield " ".join(f"(s{people.index(name) + 1}) {' '.join(word.text for word in said)}" for name, said in turns)


def encoded_seconds(features: Features) -> float:
    """How long the sound or the video lasts, or else the words."""
    counts = {"audio": len(features.get("audio", ())), "video": int(features.get("video_places", [-1])[-1]) + 1}
    seconds = max(count * WINDOW_SECONDS / PAPER_TOKENS[name] for name, count in counts.items())
    return seconds or float(features["text_places"][-1] - WINDOW_SECONDS + 1)


def paper_windows(features: Features, ends: np.ndarray) -> dict[str, torch.Tensor]:
    """Each modality's tokens and mask for the windows that end at these whole seconds."""
    windows: dict[str, torch.Tensor] = {}
    for name in (name for name in PAPER_TOKENS if name in features):
        rows, places, count = np.asarray(features[name]), features.get(f"{name}_places"), PAPER_TOKENS[name]
        wanted = -(-(ends[:, None] - WINDOW_SECONDS) * count // WINDOW_SECONDS) + np.arange(count)
        if places is None:
            indices, mask = wanted, (wanted >= 0) & (wanted < len(rows))
        else:
            wanted = ends[:, None] if name == "text" else wanted
            indices = np.searchsorted(places, wanted) + np.arange(count) * (name == "text")
            mask = (indices < len(rows)) & (places[indices.clip(max=len(rows) - 1)] == wanted)
        tokens = rows[indices.clip(0, len(rows) - 1)]
        tokens[~mask] = 0
        windows |= {name: torch.from_numpy(tokens), f"{name}_mask": torch.from_numpy(mask)}
    return windows
