"""Configuration of the Transformer for dialogue events."""

from typing import Any

from huggingface_hub.dataclasses import strict

from ...timeline import VERBAL_LISTENING
from ...versions import CHECKPOINT_VERSION, check_version
from ..pretrained import CheckpointConfig

PAPER_TOKENS = {"audio": 250, "text": 70, "video": 12}
PAPER_WIDTH = 512


@strict
class DialogueTransformerConfig(CheckpointConfig):
    """Configuration of [`TransformerForDialogueEvents`]. The defaults are the paper's, where it gives them.

    Args:
        streams: For each of `audio`, `text` and `video` that the model reads: its `tokens` per window and their `size`.
        hidden_size: The width of the text and video encoders. A stream of another size is projected.
        conv_sizes: The channels of the convolutions over audio. The last is the width of its encoder.
        conv_kernel, conv_stride, intermediate_ratio: Not given in the paper. The last is the width of an encoder's
            feed-forward layer over its own.
        classifier_sizes: The hidden linear layers. One more gives two scores for each label.
    """

    model_type = "dialogue-transformer"

    format_version: int = CHECKPOINT_VERSION
    streams: dict[str, dict[str, int]] | None = None
    hidden_size: int = PAPER_WIDTH
    conv_sizes: list[int] | tuple[int, ...] = (512, 128, 128, 256)
    conv_kernel: int = 3
    conv_stride: int = 2
    num_hidden_layers: int = 2
    num_attention_heads: int = 8
    intermediate_ratio: int = 4
    position_dropout: float | int = 0.05
    dropout: float | int = 0.1
    classifier_sizes: list[int] | tuple[int, ...] = (1024, 512, 512)
    calibration: dict[str, dict[str, dict[str, float | int]]] | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        check_version("This checkpoint", self.format_version, CHECKPOINT_VERSION)
        if self.streams is None:
            self.streams = {name: {"tokens": tokens, "size": PAPER_WIDTH} for name, tokens in PAPER_TOKENS.items()}
        if not self.streams or set(self.streams) - set(PAPER_TOKENS):
            raise ValueError(f"`streams` takes one or more of {list(PAPER_TOKENS)}, not {list(self.streams)}.")
        if self.id2label is None and "num_labels" not in kwargs:
            self.id2label = {0: VERBAL_LISTENING}
        super().__post_init__(**kwargs)
        self.label2id = {label: index for index, label in enumerate(self.labels)}
