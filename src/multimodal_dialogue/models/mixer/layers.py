"""The layers of which the Mixer is built."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration_mixer import MixerConfig


class DilatedConvolution(nn.Module):
    """Combines each token with the two that lie `reach` before and after it."""

    def __init__(self, width: int, reach: int) -> None:
        super().__init__()
        self.reach = reach
        self.norm = nn.LayerNorm(width)
        self.taps = nn.Linear(3 * width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        padded = functional.pad(self.norm(hidden), (0, 0, self.reach, self.reach))
        neighbours = [padded[:, tap * self.reach :][:, : hidden.shape[1]] for tap in range(3)]
        return functional.relu(self.taps(torch.cat(neighbours, dim=-1)))


class StreamEmbedding(nn.Module):
    """Brings one stream to the Mixer's width, then applies dropout and layer norm.

    Token mixing has to learn a pattern anew at each place in the window. Convolutions before it learn it once.
    """

    def __init__(self, config: MixerConfig, size: int, convolutions: int) -> None:
        super().__init__()
        width = config.hidden_size
        self.projection = nn.Identity() if size == width else nn.Linear(size, width)
        self.convolutions = nn.ModuleList(DilatedConvolution(width, 2 ** (i % 4)) for i in range(convolutions))
        self.dropout = nn.Dropout(config.dropout)
        self.norm = nn.LayerNorm(config.hidden_size)

    def forward(self, features: Tensor) -> Tensor:
        hidden = self.projection(features)
        for convolution in self.convolutions:
            hidden = hidden + convolution(hidden)
        return self.norm(self.dropout(hidden))


class SoundHead(nn.Module):
    """Says at each token whether one label is under way. It shares no weights, so it can be added without harm."""

    def __init__(self, config: MixerConfig, size: int, convolutions: int) -> None:
        super().__init__()
        self.embedding = StreamEmbedding(config, size, convolutions)
        self.presence = nn.Linear(config.hidden_size, 1)

    def forward(self, sound: Tensor) -> Tensor:
        return self.presence(self.embedding(sound))


class MixerLayer(nn.Module):
    """Token mixing, then channel mixing.

    The token-mixing weights are stored per stream and joined for the streams present. That equals one matrix over all
    tokens with the absent ones masked, but an absent stream costs nothing, and a new stream keeps the old weights.
    """

    def __init__(self, config: MixerConfig, tokens: dict[str, int]) -> None:
        super().__init__()
        width, inner = config.hidden_size, config.token_mlp_size
        self.token_norm = nn.LayerNorm(width)
        self.token_in = nn.ModuleDict({name: nn.Linear(count, inner, bias=False) for name, count in tokens.items()})
        self.token_bias = nn.Parameter(torch.zeros(inner))
        self.token_out = nn.ModuleDict({name: nn.Linear(inner, count) for name, count in tokens.items()})
        self.activation = nn.Sequential(nn.GELU(), nn.Dropout(config.dropout))
        self.channel_norm = nn.LayerNorm(width)
        self.channel_in = nn.Linear(width, config.channel_mlp_size)
        self.channel_out = nn.Linear(config.channel_mlp_size, width)

    def forward(self, hidden: Tensor, mask: Tensor, tokens: dict[str, int]) -> Tensor:
        parts = (self.token_norm(hidden) * mask).mT.split(list(tokens.values()), dim=-1)
        inner = sum((self.token_in[name](part) for name, part in zip(tokens, parts, strict=True)), self.token_bias)
        inner = self.activation(inner)
        hidden = hidden + torch.cat([self.token_out[name](inner) for name in tokens], dim=-1).mT
        return hidden + self.channel_out(self.activation(self.channel_in(self.channel_norm(hidden))))
