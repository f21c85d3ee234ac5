"""Configuration of the Mixer for dialogue events."""

from typing import Any

from huggingface_hub.dataclasses import strict

from ...timeline import COMPETITIVE, COOPERATIVE, CUES, VERBAL_LISTENING, family_of
from ...versions import CHECKPOINT_VERSION, check_version
from ..pretrained import CheckpointConfig

STREAMS = ("activity", "audio", "text", "video")
DEFAULT_STREAMS = {
    "activity": {"tokens": 50, "size": 20, "convolutions": 8},
    "audio": {"tokens": 25, "size": 384, "convolutions": 2},
}


@strict
class MixerConfig(CheckpointConfig):
    """Configuration of [`MixerForDialogueEvents`].

    Args:
        streams: For each of `activity`, `audio`, `text` and `video` that the model reads: its `tokens` per window,
            their `size`, and optionally a number of dilated `convolutions` to pass them through first.
            A stream that is not `hidden_size` wide is projected. `"readout": 1` gives it a layer of its own before the
            heads. `"timed": 0` says that its tokens do not follow the clock, so the onset head passes over them.
        sounds: The labels that fine-tuning added, which come last in `id2label`. Each has a head of its own over the
            `sound` input: its `size`, its `convolutions`, and whether the label is `personal`, that is, has a speaker.
        hidden_size: Width of every token inside the Mixer (the paper's D).
        token_mlp_size: Hidden width of the token-mixing MLP (D_S).
        channel_mlp_size: Hidden width of the channel-mixing MLP (D_C).
        num_frames: Frames per window of the onset head.
        positive_weight: How much more a frame with an onset counts in the loss than one without.
        window_weight: The weight of the window head's loss beside the onset head's.
        calibration: Per kind of input and family of labels, the fields of
            [`~multimodal_dialogue.pipelines.decoding.Calibration`].
    """

    model_type = "dialogue-mixer"

    format_version: int = CHECKPOINT_VERSION
    streams: dict[str, dict[str, int]] | None = None
    sounds: dict[str, dict[str, int]] | None = None
    hidden_size: int = 48
    num_hidden_layers: int = 2
    token_mlp_size: int = 48
    channel_mlp_size: int = 96
    dropout: float | int = 0.0
    num_frames: int = 50
    positive_weight: float | int = 3.0
    window_weight: float | int = 0.1
    calibration: dict[str, dict[str, dict[str, float | int]]] | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        check_version("This checkpoint", self.format_version, CHECKPOINT_VERSION)
        if self.streams is None:
            self.streams = {name: dict(stream) for name, stream in DEFAULT_STREAMS.items()}
        if not self.streams or set(self.streams) - set(STREAMS):
            raise ValueError(f"`streams` takes one or more of {STREAMS}, not {list(self.streams)}.")
        if self.id2label is None and "num_labels" not in kwargs:
            self.id2label = dict(enumerate((COMPETITIVE, COOPERATIVE, VERBAL_LISTENING)))
        super().__post_init__(**kwargs)
        self.label2id = {label: index for index, label in enumerate(self.labels)}

    @property
    def sound_labels(self) -> list[str]:
        return [label for label in self.labels if label in (self.sounds or {})]

    @property
    def families(self) -> dict[str, list[int]]:
        """The label ids of each family. Labels of one family are the types of one kind of event."""
        families: dict[str, list[int]] = {}
        for index, label in enumerate(self.labels):
            families.setdefault(family_of(label), []).append(index)
        return families

    @property
    def spoken_families(self) -> dict[str, list[int]]:
        """Those that begin with a voice: all but the cues that only a face shows, and the `sounds`."""
        return {family: ids for family, ids in self.families.items() if family not in (*CUES, *self.sound_labels)}

    @property
    def spoken_ids(self) -> list[int]:
        return sorted(index for ids in self.spoken_families.values() for index in ids)
