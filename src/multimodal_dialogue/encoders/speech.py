"""What the sound is like: the encoder of a Whisper model."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch.nn import functional
from transformers import AutoFeatureExtractor, AutoModel

from ..media.audio import SAMPLE_RATE, in_blocks

SPEECH_RATE = 5  # feature vectors a second
WHISPER_RATE = 50


class SpeechEncoder:
    """A frozen Whisper encoder, named by Hub id and commit."""

    def __init__(self, repo_id: str, revision: str) -> None:
        self.extractor = AutoFeatureExtractor.from_pretrained(repo_id, revision=revision)
        self.model = AutoModel.from_pretrained(repo_id, revision=revision, use_safetensors=True).get_encoder()

    def encode(self, pieces: Iterable[np.ndarray], device: torch.device) -> Iterator[np.ndarray]:
        """Stream features of shape `(frames, size)` at `SPEECH_RATE`."""
        self.model.to(device)
        for block in in_blocks(pieces, self.extractor.n_samples):
            level = block * (0.5 / (np.abs(block).max() + 1e-9))
            spectra = self.extractor(level, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
            with torch.inference_mode():
                hidden = self.model(spectra.to(device, self.model.dtype)).last_hidden_state
            pooled = functional.avg_pool1d(hidden[0].T.float(), WHISPER_RATE // SPEECH_RATE).T
            yield pooled[: -(-len(block) * SPEECH_RATE // SAMPLE_RATE)].cpu().numpy()
