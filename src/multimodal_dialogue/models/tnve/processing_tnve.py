"""From a conversation to TNvE's inputs."""

import copy
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from transformers import BatchFeature

from ...encoders.alignment import AlignmentModel
from ...encoders.shot_encoders import SharedEncoder
from ...encoders.style_encoders import StyleEncoders
from ...errors import InputError
from ...media.shots import shot_pictures, shot_sounds
from ...timeline import Progress, Span, Utterance
from ...versions import CHECKPOINT_VERSION, check_version
from ..mixer.processing_mixer import SEGMENTATION
from ..pretrained import CheckpointProcessor
from .configuration_tnve import MODALITIES, checked_modalities
from .conversation import Conversation
from .passages import Passage, divide, included, words_of
from .presets import ENCODER_PRESETS, WHISPER

logger = logging.getLogger(__name__)

SUBFOLDER = "alignment"
SHARED_SPACES = (None, "alignment", "external")

Features = dict[str, np.ndarray]


class TNvEProcessor(CheckpointProcessor):
    """Cuts a conversation into shots, finds each one's words, and encodes its words, sound and pictures.

    Args:
        modalities: What to encode.
        specific_encoders: For each modality, its encoder's Hub `repo_id` and `revision`. Text may list the `layers` to
            read, and video the `frames` a shot. A modality left out takes the default preset's.
        whisper, segmentation: The same for the models that transcribe, and that find where there is a voice.
        shared_space: Where invariant features come from: the `alignment` saved with the processor, an `external`
            encoder (see `use_shared_encoder`), or `None` before training.
        max_shots: More shots than this in a passage are merged (the paper's N_s).
        passage_seconds: About how long a passage lasts.
        weigh_words: Whether a shot's text counts by its number of words. The paper counts all shots alike.
        english: Whether the text encoder reads English only. Whisper then translates other languages.
    """

    __slots__ = ("encoders",)  # keeps them out of `__dict__`, which is copied and saved

    def __init__(
        self,
        modalities: Sequence[str] = MODALITIES,
        specific_encoders: dict[str, dict[str, Any]] | None = None,
        whisper: dict[str, str] | None = None,
        segmentation: dict[str, str] | None = None,
        shared_space: str | None = None,
        max_shots: int = 15,
        passage_seconds: float = 120.0,
        weigh_words: bool = True,
        english: bool = True,
        format_version: int = CHECKPOINT_VERSION,
    ) -> None:
        check_version("This processor", format_version, CHECKPOINT_VERSION)
        if shared_space not in SHARED_SPACES:
            raise ValueError(f"`shared_space` must be one of {SHARED_SPACES}, not {shared_space!r}.")
        if max_shots < 1 or passage_seconds < 1:
            raise ValueError("`max_shots` and `passage_seconds` must be 1 or more.")
        super().__init__()
        self.modalities = checked_modalities(modalities)
        sources = ENCODER_PRESETS["default"]["specific_encoders"] | (specific_encoders or {})
        self.specific_encoders = {name: copy.deepcopy(sources[name]) for name in self.modalities}
        self.whisper = dict(whisper or WHISPER)
        self.segmentation = dict(segmentation or SEGMENTATION)
        self.shared_space = shared_space
        self.max_shots = max_shots
        self.passage_seconds = passage_seconds
        self.weigh_words = weigh_words
        self.english = english
        self.format_version = format_version
        self.encoders = StyleEncoders(self.specific_encoders, self.whisper, self.segmentation)

    @classmethod
    def from_preset(cls, name: str, **changes: Any) -> "TNvEProcessor":
        """`default` has small encoders, and `paper` those of the paper's kinds and sizes."""
        if name not in ENCODER_PRESETS:
            raise InputError(f"The encoder preset must be one of {list(ENCODER_PRESETS)}, not {name!r}.")
        return cls(**ENCODER_PRESETS[name] | changes)

    def use_alignment(self, alignment: AlignmentModel) -> None:
        """Derive invariant features from the specific ones. The alignment is then saved with the processor."""
        self.shared_space, self.encoders.alignment, self.encoders.shared = "alignment", alignment, None

    def use_shared_encoder(self, encoder: SharedEncoder) -> None:
        """Take invariant features from the caller's encoder. It is not saved, so plug it in again after loading."""
        if self.shared_space == "alignment":
            raise InputError("This checkpoint learned its own shared space; train a new one with the shared encoder.")
        self.shared_space, self.encoders.shared = "external", encoder

    def transcribe(
        self, conversation: Conversation, language: str | None = None, progress: Progress | None = None
    ) -> list[Utterance]:
        utterances, languages, audio = [], set(), conversation.audio
        for clip in self.encoders.voices.transcriber.stream(
            conversation.sound(), self.encoders.device, language, self.english
        ):
            utterances += clip.utterances
            languages |= {clip.language or "en"} - {"en"}
            if progress and audio:
                progress(audio.duration, audio.expected_duration)
        if languages and self.english:
            codes = ", ".join(sorted(languages))
            logger.warning(
                "%s has speech that is not English (%s); it is read in translation.", conversation.name, codes
            )
        return utterances

    def divide(self, conversation: Conversation, detect_cuts: bool = True, whole: bool = False) -> list[Passage]:
        """The passages and their shots, with the words of `conversation.utterances`. `whole` makes it one passage."""
        cuts, duration = conversation.cuts(detect_cuts), conversation.duration()
        if (conversation.audio or conversation.video) and cuts and cuts[-1] > duration:
            raise InputError(
                f"{conversation.name} ends at {duration:.1f} s, before its shots do; give them in seconds."
            )
        words = words_of(conversation.utterances or (), conversation.exclude)
        heard = conversation.audio or conversation.video
        left = included(Span(0.0 if heard or not words else words[0].start, duration), conversation.exclude)
        span = Span(left[0].start, left[-1].end) if left else Span(0.0, duration)
        return divide(words, cuts, span, self.max_shots, None if whole else self.passage_seconds, conversation.exclude)

    def encode(
        self, conversation: Conversation, passages: Sequence[Passage], modalities: Sequence[str] | None = None
    ) -> Iterator[Features]:
        """Stream each passage's features, a row for each shot. A modality that a passage lacks is left out."""
        if self.shared_space == "external" and self.encoders.shared is None:
            raise InputError(
                "This checkpoint was trained with a shared encoder of its own; pass it as shared_encoder=."
            )
        shots = [shot for passage in passages for shot in passage]
        sources: dict[str, Iterator[Any]] = {"text": (shot.text for shot in shots)}
        if conversation.audio:
            sources["audio"] = (sound if sound.any() else () for sound in shot_sounds(conversation.sound(), shots))
        if conversation.video and "video" in self.modalities:
            stretches = (included(shot, conversation.exclude) for shot in shots)
            count = self.specific_encoders["video"].get("frames", 2)
            sources["video"] = shot_pictures(conversation.video, stretches, count)
        for passage in passages:
            features = {}
            for name in (name for name in modalities or self.modalities if name in sources):
                items = list(islice(sources[name], len(passage)))
                mask = np.array([len(item) > 0 for item in items])
                if mask.any():
                    for kind, rows in self.encoders.encode(name, [item for item in items if len(item)]).items():
                        features[f"{name}_{kind}"] = np.zeros((len(items), rows.shape[1]), np.float32)
                        features[f"{name}_{kind}"][mask] = rows
                    weights = [len(item.split()) for item in items] if name == "text" and self.weigh_words else mask
                    features[f"{name}_mask"] = np.array(weights, np.float32)
            yield features

    def read(self, given: Any, language: str | None = None) -> Conversation:
        """A conversation with its words: the caller's, or else Whisper's."""
        conversation = Conversation.from_input(given)
        if conversation.utterances is None and conversation.audio and "text" in self.modalities:
            conversation.utterances = self.transcribe(conversation, language)
        return conversation

    def __call__(self, conversation: Any, language: str | None = None, return_tensors: str = "pt") -> BatchFeature:
        """All of a conversation's passages at once, for `model(**inputs)`. The pipeline streams them instead.

        Returns:
            `<modality>_invariant` and `<modality>_specific` of shape `(passages, max_shots, size)`, and
            `<modality>_mask` of shape `(passages, max_shots)`.
        """
        conversation = self.read(conversation, language)
        rows = list(self.encode(conversation, self.divide(conversation)))
        if not any(rows):
            raise InputError(f"{conversation.name} holds no {' or '.join(self.modalities)} to encode.")
        return BatchFeature(padded(rows, self.max_shots), tensor_type=return_tensors)

    def load_parts(self, load: Callable[[Any, str], Any]) -> None:
        if self.shared_space == "alignment":
            self.use_alignment(load(AlignmentModel, SUBFOLDER))

    def save_pretrained(self, save_directory: str | os.PathLike, push_to_hub: bool = False, **kwargs: Any) -> Any:
        if self.encoders.alignment is not None:
            self.encoders.alignment.save_pretrained(Path(save_directory, SUBFOLDER))
        return super().save_pretrained(os.fspath(save_directory), push_to_hub, **kwargs)


def padded(rows: Sequence[Features], shots: int) -> Features:
    """Stack examples to `(examples, shots, ...)`, with zeros for the shots and modalities that one lacks."""
    stacked: Features = {}
    for index, row in enumerate(rows):
        for name, values in row.items():
            if name not in stacked:
                stacked[name] = np.zeros((len(rows), shots, *values.shape[1:]), np.float32)
            stacked[name][index, : len(values)] = values
    return stacked
