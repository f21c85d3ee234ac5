"""The Transformer of "Towards Dialogue Modeling Beyond Text" (Wu et al. 2023, sections 3.3 and 4.1)."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import initialization

from ..mixer.modeling_mixer import DialogueEventOutput, check_shape
from ..pretrained import CheckpointModel
from .configuration_transformer import PAPER_TOKENS, DialogueTransformerConfig


def sinusoids(tokens: int, width: int, device: torch.device) -> Tensor:
    angles = torch.arange(tokens, device=device)[:, None] * 1e4 ** -(torch.arange(0, width, 2, device=device) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)[:, :width]


class ModalityEncoder(nn.Module):
    """One modality's tokens to one vector: any convolutions, positions, a Transformer encoder, and the mean."""

    def __init__(self, config: DialogueTransformerConfig, size: int, conv_sizes: list[int]) -> None:
        super().__init__()
        self.width = width = conv_sizes[-1] if conv_sizes else config.hidden_size
        self.shape = config.conv_kernel, config.conv_stride, config.conv_kernel // 2
        self.convolutions = nn.ModuleList(nn.Conv1d(a, b, *self.shape) for a, b in pairwise([size, *conv_sizes]))
        self.projection = nn.Identity() if conv_sizes or size == width else nn.Linear(size, width)
        self.dropout = nn.Dropout(config.position_dropout)
        sizes = width, config.num_attention_heads, config.intermediate_ratio * width
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(*sizes, config.dropout, batch_first=True)
            for _ in range(config.num_hidden_layers)
        )

    def forward(self, features: Tensor, mask: Tensor) -> Tensor:
        hidden = features * mask[..., None]
        for convolution in self.convolutions:
            hidden = functional.relu(convolution(hidden.mT)).mT
            mask = functional.max_pool1d(mask, *self.shape)
        hidden = self.projection(hidden)
        hidden = self.dropout(hidden + sinusoids(hidden.shape[1], self.width, hidden.device).to(hidden.dtype))
        padding = (mask == 0) & mask.any(1, keepdim=True)  # a window with no tokens must still attend to something
        for layer in self.layers:
            hidden = layer(hidden, src_key_padding_mask=padding)
        return (hidden * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)


class TransformerForDialogueEvents(CheckpointModel):
    """Scores the events of one window. An absent modality counts as a vector of zeros."""

    config_class = DialogueTransformerConfig
    config: DialogueTransformerConfig
    main_input_name = "audio"
    accepts_loss_kwargs = False

    def __init__(self, config: DialogueTransformerConfig) -> None:
        super().__init__(config)
        self.streams = {name: config.streams[name] for name in PAPER_TOKENS if name in (config.streams or {})}  # type: ignore[index]
        encoders = {
            name: ModalityEncoder(config, stream["size"], [*config.conv_sizes] if name == "audio" else [])
            for name, stream in self.streams.items()
        }
        self.encoders, self.widths = nn.ModuleDict(encoders), {name: one.width for name, one in encoders.items()}
        sizes = [sum(self.widths.values()), *config.classifier_sizes, 2 * len(config.labels)]
        self.linears = nn.ModuleList(nn.Linear(a, b) for a, b in pairwise(sizes))
        self.post_init()

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, nn.Linear | nn.Conv1d):  # with the usual 0.02, little gets through a stack of ReLUs
            initialization.normal_(module.weight, std=module.weight[0].numel() ** -0.5)

    def forward(
        self,
        audio: Tensor | None = None,
        text: Tensor | None = None,
        video: Tensor | None = None,
        audio_mask: Tensor | None = None,
        text_mask: Tensor | None = None,
        video_mask: Tensor | None = None,
        labels: Tensor | None = None,
    ) -> DialogueEventOutput:
        """
        Args:
            audio, text, video: Shape `(batch, tokens, size)`, as the config lists them.
            audio_mask, text_mask, video_mask: Shape `(batch, tokens)`; 0 marks an absent token.
            labels: Whether each label occurs in the window, shape `(batch, labels)`.

        Returns:
            As `logits`, the difference of each label's two scores. Its sigmoid is the paper's softmax.
        """
        given = {"audio": (audio, audio_mask), "text": (text, text_mask), "video": (video, video_mask)}
        vectors = {}
        for name, (features, mask) in given.items():
            if features is None:
                continue
            if name not in self.streams:
                raise ValueError(f"This model has no {name} stream; it reads {list(self.streams)}.")
            check_shape(name, features, self.streams[name]["tokens"], self.streams[name]["size"])
            mask = torch.ones_like(features[..., 0]) if mask is None else mask
            vectors[name] = self.encoders[name](features.to(self.dtype), mask.to(self.dtype))
        if not vectors:
            raise ValueError(f"Pass at least one of the streams {list(self.streams)}.")
        some = next(iter(vectors.values()))
        hidden = torch.cat([vectors.get(name, some.new_zeros(len(some), w)) for name, w in self.widths.items()], dim=1)
        for index, linear in enumerate(self.linears):
            hidden = linear(functional.relu(hidden) if index else hidden)
        logits = hidden.unflatten(1, (-1, 2)).diff()[..., 0]
        loss = None if labels is None else functional.binary_cross_entropy_with_logits(logits.float(), labels.float())
        return DialogueEventOutput(loss=loss, logits=logits)
