"""Whose voice a piece of talk is: a small speaker model, trained with the event model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from huggingface_hub.dataclasses import strict
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedConfig, PreTrainedModel
from transformers.audio_utils import mel_filter_bank
from transformers.utils import ModelOutput

from ..media.audio import SAMPLE_RATE
from .batching import in_even_batches

BAND_RATE, BANDS, TRANSFORM = 100, 40, 400
HOP = SAMPLE_RATE // BAND_RATE
FRAMES, FRAMES_PER_TOKEN = 160, 4
LOUDNESS = 0.02  # the mean power of a band, as the model's teacher expects it


@cache
def _filters() -> Tensor:
    bank = mel_filter_bank(TRANSFORM // 2 + 1, BANDS, 0, SAMPLE_RATE / 2, SAMPLE_RATE, "slaney", "slaney")
    return torch.from_numpy(bank).float()


def band_powers(samples: np.ndarray) -> np.ndarray:
    """Shape `(frames, BANDS)` at `BAND_RATE`."""
    margin = (TRANSFORM - HOP) // 2
    sound = functional.pad(torch.tensor(samples), (margin, margin + -len(samples) % HOP))
    window, parts = torch.hann_window(TRANSFORM), sound.unfold(0, TRANSFORM, HOP).split(500)  # these fit the cache
    spectra = (torch.fft.rfft(frames * window) for frames in parts)
    return torch.cat([(part.real.square() + part.imag.square()) @ _filters() for part in spectra]).numpy()


def voice_input(piece: np.ndarray) -> np.ndarray:
    """The log of a piece's band powers: without pauses, at a fixed loudness, and cut or repeated to `FRAMES`."""
    power = piece.mean(1)
    kept = piece[power >= 1e-3 * power.max()][:FRAMES]
    return np.resize(np.log(kept * (LOUDNESS / (kept.mean() + 1e-20)) + 1e-7), (FRAMES, BANDS))


@strict
class VoiceConfig(PreTrainedConfig):
    """Sizes of the speaker model."""

    model_type = "dialogue-voice"

    hidden_size: int = 128
    num_hidden_layers: int = 2
    embedding_size: int = 256


@dataclass
class VoiceOutput(ModelOutput):
    """`embeddings` are unit vectors, shape `(pieces, embedding_size)`."""

    loss: Tensor | None = None
    embeddings: Tensor | None = None


def _mlp(width: int, inner: int, output: int) -> nn.Module:
    return nn.Sequential(nn.LayerNorm(width), nn.Linear(width, inner), nn.GELU(), nn.Linear(inner, output))


class VoiceModel(PreTrainedModel):
    """Reads each 40 ms by itself, and pools those with attention."""

    config_class = VoiceConfig
    main_input_name = "levels"
    accepts_loss_kwargs = False

    def __init__(self, config: VoiceConfig) -> None:
        super().__init__(config)
        width = config.hidden_size
        self.entry = nn.Linear(2 * BANDS * FRAMES_PER_TOKEN, width)
        self.layers = nn.ModuleList(_mlp(width, 2 * width, width) for _ in range(config.num_hidden_layers))
        self.norm = nn.LayerNorm(width)
        self.values, self.attention = nn.Linear(width, 3 * width), nn.Linear(width, 1)
        self.head = _mlp(3 * width, 3 * width, config.embedding_size)
        self.post_init()

    def forward(self, levels: Tensor, labels: Tensor | None = None) -> VoiceOutput:
        """
        Args:
            levels: From `voice_input`, shape `(pieces, FRAMES, BANDS)`.
            labels: The embeddings to come near.
        """
        # The logarithm shows the weak bands, and the root the strong ones.
        both = torch.cat([(levels.clamp(min=-11) + 6) / 3, 2 * (0.4 * levels).exp() - 0.3], dim=-1)
        hidden = self.entry(both.unflatten(1, (-1, FRAMES_PER_TOKEN)).flatten(2))
        for layer in self.layers:
            hidden = hidden + layer(hidden)
        hidden = self.norm(hidden)
        pooled = (self.values(hidden).relu() * self.attention(hidden).softmax(1)).sum(1)
        embeddings = functional.normalize(self.head(pooled).float())
        loss = None if labels is None else 1 - functional.cosine_similarity(embeddings, labels).mean()
        return VoiceOutput(loss=loss, embeddings=embeddings)

    def embed(self, pieces: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The embeddings of pieces of band powers, each of any length."""
        levels = np.array([*map(voice_input, pieces)], np.float32)
        return in_even_batches(lambda batch: self(torch.from_numpy(batch).to(self.device)).embeddings, levels)
