"""From a recording to the Mixer's inputs."""

import copy
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from transformers import BatchFeature, PreTrainedModel

from ...encoders.loaded import LoadedEncoders
from ...encoders.segmentation import CHUNK_SECONDS, SegmentationModel
from ...encoders.speech import Background
from ...encoders.voices import BAND_RATE, VoiceModel, band_powers
from ...encoders.words import WordTagger
from ...errors import InputError
from ...media.audio import in_blocks
from ...media.echo import cancel_echo, with_context
from ...parallel import CPU, in_parallel
from ...people.pieces import Pieces, find_pieces
from ...people.slots import track_slots
from ...recording import Recording
from ...versions import CHECKPOINT_VERSION, check_version
from ...windows import window_ends
from ..pretrained import CheckpointProcessor
from .listener_windows import LISTENER_STREAMS, RATES, Features, every_listener, stretches

SEGMENTATION = {
    "repo_id": "onnx-community/pyannote-segmentation-3.0",
    "revision": "733a93b6473d019a773298e08cefa686894b1854",
}
SPEECH = {"repo_id": "openai/whisper-tiny", "revision": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"}
TRANSCRIBER = {"repo_id": "openai/whisper-base", "revision": "e37978b90ca9030d5170a5c07aadb050351a65bb"}
PARTS: dict[str, type[PreTrainedModel]] = {"segmentation": SegmentationModel, "voices": VoiceModel, "words": WordTagger}
BLOCK_SECONDS = 120


class DialogueEventProcessor(CheckpointProcessor):
    """Encodes a recording once, as a stream, and slices the paper's windows from the features.

    Args:
        segmentation: Hub `repo_id` and `revision` of the model that finds who speaks when.
        parts: The small models in the checkpoint's subfolders: a fine-tuned `segmentation` to use in that one's place,
            `voices` to tell speakers apart, and the tagger of `words`.
        speech_encoder: Hub `repo_id` and `revision` of the Whisper model behind the `audio` stream.
        transcriber: The same for the Whisper model that `transcribe=True` runs.
        streams: The streams to compute: `activity`, and optionally `audio`.
        chunk_step: Seconds from one 10 s chunk of the segmentation model to the next.
        cancel_echo: Whether to take a voice's own echo out first.
    """

    __slots__ = ("encoders",)  # keeps them out of `__dict__`, which is copied and saved

    def __init__(
        self,
        segmentation: dict[str, str] | None = None,
        parts: Sequence[str] = (),
        speech_encoder: dict[str, str] | None = None,
        transcriber: dict[str, str] | None = None,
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
        self.parts = list(parts)
        self.speech_encoder = dict(speech_encoder or SPEECH)
        self.transcriber = dict(transcriber or TRANSCRIBER)
        self.streams = self.checked_streams(streams)
        self.chunk_step = chunk_step
        self.cancel_echo = cancel_echo
        self.format_version = format_version
        self.encoders = LoadedEncoders(self.segmentation, self.speech_encoder, self.transcriber)

    @staticmethod
    def checked_streams(streams: Sequence[str]) -> list[str]:
        if "activity" not in streams or set(streams) - set(LISTENER_STREAMS):
            raise ValueError(f'`streams` must be ["activity"] or ["activity", "audio"], not {streams!r}.')
        return [name for name in LISTENER_STREAMS if name in streams]

    def adopt(self, **parts: PreTrainedModel) -> None:
        """Use these `PARTS`, at the half precision in which they are then saved with the processor."""
        self.parts = [name for name in PARTS if name in (*self.parts, *parts)]
        self.encoders.parts |= {name: model.half().float().eval() for name, model in parts.items()}

    def encode(
        self,
        audio: Iterable[np.ndarray],
        streams: Sequence[str] | None = None,
        batch_size: int = 16,
        pieces: Pieces | None = None,
        sound: bool = False,
    ) -> Iterator[Features]:
        """Stream the features of consecutive mono 16 kHz audio, in blocks of whole seconds.

        Args:
            pieces: Where to add the pieces of talk to, with their voices.
            sound: Whether to add the `sound` features, for the labels that fine-tuning added.
        """
        encoders, background = self.encoders, Background()
        spoken = "audio" in self.checked_streams(streams or self.streams)
        voices = encoders.part("voices") if pieces and "voices" in self.parts else None
        extractors: dict[str, Callable[[np.ndarray], np.ndarray]] = {"bands": band_powers} if voices else {}
        extractors |= {"audio": encoders.speech.last_layer} if spoken else {}
        extractors |= {"sound": encoders.speech.early_layers} if sound else {}
        held, rates = {name: deque[np.ndarray]() for name in extractors}, RATES | {"bands": BAND_RATE}

        def extracted(part: tuple[np.ndarray, int]) -> tuple[np.ndarray, Features]:
            context, size = part
            block = (cancel_echo(context) if self.cancel_echo else context)[-size:]
            return block, {name: extract(block) for name, extract in extractors.items()}

        def passing() -> Iterator[np.ndarray]:
            """The segmentation reads ahead, so the other features are kept until its own are ready."""
            for block, features in in_parallel(
                extracted, with_context(audio), encoders.device if spoken or sound else CPU
            ):
                for name, values in features.items():
                    held[name].append(background.without(values) if name == "sound" else values)
                yield block

        def joined() -> Iterator[Features]:
            rows = {"activity": track_slots(passing(), encoders.segment, self.chunk_step, batch_size)}
            rows |= {name: _emptying(queue) for name, queue in held.items()}
            for blocks in zip(
                *(in_blocks(own, BLOCK_SECONDS * rates[name]) for name, own in rows.items()), strict=True
            ):
                yield dict(zip(rows, blocks, strict=True))

        def with_pieces(block: tuple[int, Features]) -> tuple[Features, Any]:
            number, features = block
            start = number * BLOCK_SECONDS
            return features, voices and find_pieces(features["activity"], features.pop("bands"), start, voices.embed)

        for features, found in in_parallel(with_pieces, enumerate(joined()), encoders.device):
            if pieces and found:
                pieces.add(*found)
            yield features

    def __call__(
        self, recording: Any, streams: Sequence[str] | None = None, return_tensors: str = "pt"
    ) -> BatchFeature:
        """All of a recording's windows at once, for `model(**inputs)`. The pipeline streams them instead.

        Returns:
            Each stream with shape `(seconds * 3, tokens, size)`. Row `3 * (k - 1) + slot` is the window `[k - 5, k)`
            from the side of one of the three speaker slots.
        """
        given = Recording.from_input(recording)
        if given.exclude or given.tracks or given.transcript or not given.audio:
            raise InputError(f"The processor gives every window of one mixed sound; pass {given.name} to the pipeline.")
        audio = given.audio
        parts = [part.inputs(*every_listener(part.window_ends)) for part in stretches(self.encode(audio, streams))]
        if not parts:
            raise InputError(f"{audio.name} has no samples.")
        rows = len(every_listener(window_ends(audio.duration))[0])
        joined = {name: np.concatenate([part[name] for part in parts])[:rows] for name in parts[0]}
        return BatchFeature(joined, tensor_type=return_tensors)

    def load_parts(self, load: Callable[[type[PreTrainedModel], str], Any]) -> None:
        self.adopt(**{part: load(PARTS[part], part) for part in self.parts})

    def save_pretrained(self, save_directory: str | os.PathLike, push_to_hub: bool = False, **kwargs: Any) -> Any:
        for part in self.parts:
            copy.deepcopy(self.encoders.parts[part]).half().save_pretrained(Path(save_directory, part))
        return super().save_pretrained(os.fspath(save_directory), push_to_hub, **kwargs)


def _emptying(queue: deque[np.ndarray]) -> Iterator[np.ndarray]:
    while queue:
        yield queue.popleft()
