"""From a recording to the Mixer's inputs."""

import copy
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from pathlib import Path
from typing import Any

import numpy as np
from transformers import BatchFeature, ProcessorMixin

from ...encoders.loaded import LoadedEncoders
from ...encoders.segmentation import CHUNK_SECONDS, SegmentationModel
from ...errors import InputError
from ...media.audio import in_blocks
from ...media.echo import without_echo
from ...media.recording import Recording
from ...people.slots import track_slots
from ...versions import CHECKPOINT_VERSION, check_version
from ...windows import window_ends
from .listener_windows import RATES, Features, every_listener, stretches

SEGMENTATION = {
    "repo_id": "onnx-community/pyannote-segmentation-3.0",
    "revision": "733a93b6473d019a773298e08cefa686894b1854",
}
SPEECH = {"repo_id": "openai/whisper-tiny", "revision": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"}
SUBFOLDER = "segmentation"
BLOCK_SECONDS = 120
HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "token", "revision")


class DialogueEventProcessor(ProcessorMixin):
    """Encodes a recording once, as a stream, and slices the paper's windows from the features.

    Args:
        segmentation: Hub `repo_id` and `revision` of the model that finds who speaks when.
        adapted_segmentation: Whether the checkpoint holds a fine-tuned copy of that model, to be used in its place.
        speech_encoder: Hub `repo_id` and `revision` of the Whisper model behind the `audio` stream.
        streams: The streams to compute: `activity`, and optionally `audio`.
        chunk_step: Seconds from one 10 s chunk of the segmentation model to the next.
        cancel_echo: Whether to take a voice's own echo out first.
    """

    __slots__ = ("encoders",)  # keeps them out of `__dict__`, which is copied and saved

    def __init__(
        self,
        segmentation: dict[str, str] | None = None,
        adapted_segmentation: bool = False,
        speech_encoder: dict[str, str] | None = None,
        streams: Sequence[str] = ("activity",),
        chunk_step: float = 2.5,
        cancel_echo: bool = True,
        format_version: int = CHECKPOINT_VERSION,
    ) -> None:
        check_version("This processor", format_version, CHECKPOINT_VERSION)
        if not 0.1 <= chunk_step <= CHUNK_SECONDS / 2:
            raise ValueError(f"`chunk_step` must be from 0.1 to {CHUNK_SECONDS / 2} s, not {chunk_step}.")
        super().__init__()
        self.segmentation = dict(segmentation or SEGMENTATION)
        self.adapted_segmentation = adapted_segmentation
        self.speech_encoder = dict(speech_encoder or SPEECH)
        self.streams = self.checked_streams(streams)
        self.chunk_step = chunk_step
        self.cancel_echo = cancel_echo
        self.format_version = format_version
        self.encoders = LoadedEncoders(self.segmentation, self.speech_encoder)

    @staticmethod
    def checked_streams(streams: Sequence[str]) -> list[str]:
        if "activity" not in streams or set(streams) - set(RATES):
            raise ValueError(f'`streams` must be ["activity"] or ["activity", "audio"], not {streams!r}.')
        return [name for name in RATES if name in streams]

    def use_segmentation(self, model: SegmentationModel) -> None:
        """Find who speaks when with a fine-tuned model, which is then saved with the processor."""
        self.adapted_segmentation, self.encoders.segmentation = True, model

    def encode(
        self, audio: Iterable[np.ndarray], streams: Sequence[str] | None = None, batch_size: int = 16
    ) -> Iterator[Features]:
        """Stream the features of consecutive pieces of mono 16 kHz audio, in blocks of whole seconds."""
        streams = self.checked_streams(streams or self.streams)
        audio = without_echo(audio) if self.cancel_echo else audio
        copies = tee(audio) if "audio" in streams else [audio]  # `tee` holds on to dozens of spent blocks
        sources = {"activity": track_slots(copies[0], self.encoders.segment, self.chunk_step, batch_size)}
        if "audio" in streams:
            sources["audio"] = self.encoders.speech.encode(copies[1], self.encoders.device)
        for blocks in zip(*(in_blocks(sources[name], BLOCK_SECONDS * RATES[name]) for name in streams), strict=True):
            yield dict(zip(streams, blocks, strict=True))

    def __call__(
        self, recording: Any, streams: Sequence[str] | None = None, return_tensors: str = "pt"
    ) -> BatchFeature:
        """All of a recording's windows at once, for `model(**inputs)`. The pipeline streams them instead.

        Returns:
            Each stream with shape `(seconds * 3, tokens, size)`. Row `3 * (k - 1) + slot` is the window `[k - 5, k)`
            from the side of one of the three speaker slots.
        """
        given = Recording.from_input(recording)
        if given.exclude:
            raise InputError('The processor gives every window; pass "exclude" to the pipeline.')
        audio = given.audio
        parts = [part.inputs(*every_listener(part.window_ends)) for part in stretches(self.encode(audio, streams))]
        if not parts:
            raise InputError(f"{audio.name} has no samples.")
        rows = len(every_listener(window_ends(audio.duration))[0])
        joined = {name: np.concatenate([part[name] for part in parts])[:rows] for name in parts[0]}
        return BatchFeature(joined, tensor_type=return_tensors)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike, *args: Any, **kwargs: Any) -> Any:
        name, hub = pretrained_model_name_or_path, {key: kwargs[key] for key in HUB_OPTIONS if key in kwargs}
        folder = kwargs.get("subfolder") or ""
        if not cls.get_processor_dict(name, subfolder=folder, **hub)[0]:
            raise OSError(f"{name} has no processor_config.json; save the processor beside the model.")
        processor = super().from_pretrained(name, *args, **kwargs)
        if processor.adapted_segmentation:
            subfolder = f"{folder}/{SUBFOLDER}".lstrip("/")
            processor.use_segmentation(
                SegmentationModel.from_pretrained(
                    name, subfolder=subfolder, dtype="float32", use_safetensors=True, **hub
                )
            )
        return processor

    def save_pretrained(self, save_directory: str | os.PathLike, push_to_hub: bool = False, **kwargs: Any) -> Any:
        if self.adapted_segmentation:
            copy.deepcopy(self.encoders.segmentation).half().save_pretrained(Path(save_directory, SUBFOLDER))
        return super().save_pretrained(os.fspath(save_directory), push_to_hub, **kwargs)
