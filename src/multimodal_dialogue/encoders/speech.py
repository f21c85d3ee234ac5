"""What the sound is like: the encoder of a Whisper model."""

from typing import Any

import numpy as np
import torch
from torch.nn import functional
from transformers import AutoFeatureExtractor, AutoModel

from ..media.audio import SAMPLE_RATE

SPEECH_RATE = 5  # feature vectors a second
WHISPER_RATE = 50
EARLY_LAYERS = 2  # they still hear sounds other than speech, which the last layer has mostly dropped
BACKGROUND_FRAMES = 180 * SPEECH_RATE


class SpeechEncoder:
    """A frozen Whisper encoder, named by Hub id and commit."""

    def __init__(self, repo_id: str, revision: str) -> None:
        self.extractor = AutoFeatureExtractor.from_pretrained(repo_id, revision=revision)
        self.model = AutoModel.from_pretrained(repo_id, revision=revision, use_safetensors=True).get_encoder()

    @torch.no_grad()
    def last_layer(self, block: np.ndarray) -> np.ndarray:
        """The features of up to 30 s, shape `(frames, size)` at `SPEECH_RATE`."""
        return _pooled(self.model(self._spectra(block)).last_hidden_state, block)

    @torch.no_grad()
    def early_layers(self, block: np.ndarray) -> np.ndarray:
        """The first layers' features of up to 30 s, shape `(frames, layers, size)`, for half the work of them all."""
        model, layers = self.model, []
        hidden = functional.gelu(model.conv2(functional.gelu(model.conv1(self._spectra(block))))).mT
        hidden = hidden + model.embed_positions.weight
        for layer in model.layers[:EARLY_LAYERS]:
            layers.append(_pooled(hidden := layer(hidden, None), block))
        return np.stack(layers, axis=1)

    def _spectra(self, block: np.ndarray) -> torch.Tensor:
        return whisper_spectra(self.extractor, block).to(self.model.device, self.model.dtype)


def whisper_spectra(extractor: Any, sound: np.ndarray) -> torch.Tensor:
    """Whisper's input for up to 30 s of sound, brought to one level."""
    level = sound * (0.5 / (np.abs(sound).max() + 1e-9))
    return extractor(level, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features


def _pooled(hidden: torch.Tensor, block: np.ndarray) -> np.ndarray:
    pooled = functional.avg_pool1d(hidden[0].T.float(), WHISPER_RATE // SPEECH_RATE).T
    return pooled[: -(-len(block) * SPEECH_RATE // SAMPLE_RATE)].cpu().numpy()


class Background:
    """Measures features against those of the last few minutes, so that the room and the microphone drop out."""

    def __init__(self) -> None:
        self.recent = list[np.ndarray]()

    def without(self, features: np.ndarray) -> np.ndarray:
        """From `(frames, layers, size)` to `(frames, layers * size)`."""
        self.recent = [recent := np.concatenate([*self.recent, features])[-BACKGROUND_FRAMES:]]
        spread = np.sqrt(recent.var(0).mean(1, keepdims=True))
        return ((features - recent.mean(0)) / (spread + 0.02)).reshape(len(features), -1)
