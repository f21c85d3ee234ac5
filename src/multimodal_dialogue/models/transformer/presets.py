"""The events paper's encoders and its two models, at full size and small."""

from collections.abc import Sequence
from typing import Any

from ...errors import InputError
from ..mixer import MixerConfig
from .configuration_transformer import PAPER_TOKENS, PAPER_WIDTH, DialogueTransformerConfig

ENCODERS = {
    # The paper names the families and a width of 512. These are the members that have it.
    "paper": {
        "audio": {"repo_id": "facebook/wav2vec2-large-960h"},
        "text": {"repo_id": "facebook/opt-350m"},
        "video": {"repo_id": "openai/clip-vit-base-patch32"},
    },
    "small": {
        "audio": {"repo_id": "facebook/wav2vec2-base-960h", "revision": "22aad52d435eb6dbaf354bdad9b0da84ce7d6156"},
        "text": {"repo_id": "distilbert/distilgpt2", "revision": "2290a62682d06624634c1f46a6ad5be0f47f38aa"},
        "video": {"repo_id": "facebook/dinov2-small", "revision": "ed25f3a31f01632728cabb09d1542f84ab7b0056"},
    },
}
SIZES: dict[str, dict[str, dict[str, Any]]] = {
    "paper": {
        "mixer": {"hidden_size": 512, "num_hidden_layers": 24, "token_mlp_size": 512, "channel_mlp_size": 1024},
        "transformer": {},
    },
    "small": {
        "mixer": {"hidden_size": 32, "num_hidden_layers": 2, "token_mlp_size": 32, "channel_mlp_size": 64},
        "transformer": {
            "hidden_size": 32,
            "conv_sizes": [32, 32, 32, 32],
            "num_attention_heads": 2,
            "classifier_sizes": [64, 32, 32],
        },
    },
}


def preset(presets: dict[str, Any], name: str) -> Any:
    if name not in presets:
        raise InputError(f"There is no preset {name!r}; choose from {list(presets)}.")
    return presets[name]


def paper_config(
    architecture: str, labels: Sequence[str], widths: dict[str, int] | None = None, size: str = "paper"
) -> MixerConfig | DialogueTransformerConfig:
    """The config of the paper's `mixer` or `transformer`, for `AutoModel.from_config`.

    Args:
        widths: The modalities to read, and the width of each one's features. By default all three, at 512.
    """
    widths = widths or dict.fromkeys(PAPER_TOKENS, PAPER_WIDTH)
    streams = {name: {"tokens": PAPER_TOKENS[name], "size": width} for name, width in widths.items()}
    fields = preset(preset(SIZES, size), architecture) | {"id2label": dict(enumerate(labels))}
    if architecture == "transformer":
        return DialogueTransformerConfig(streams=streams, **fields)
    untimed = {name: stream | {"timed": 0} for name, stream in streams.items()}
    return MixerConfig(streams=untimed, dropout=0.1, window_weight=1.0, **fields)
