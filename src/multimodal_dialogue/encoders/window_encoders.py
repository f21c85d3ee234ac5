"""The events paper's three frozen encoders (section 3.2), or any Hub model of the same kind."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional
from transformers import AutoImageProcessor, AutoTokenizer

from ..errors import InputError
from ..media.audio import SAMPLE_RATE, in_blocks
from ..windows import WINDOW_SECONDS
from .precision import place
from .shot_encoders import load_frozen

WAVE_RATE = 50
HOP, FIELD = SAMPLE_RATE // WAVE_RATE, 400  # samples


def _array(features: torch.Tensor) -> np.ndarray:
    return features.float().cpu().numpy()


class WaveEncoder:
    """The latent convolutional features of wav2vec 2.0, or of a model built like it, such as HuBERT or WavLM."""

    def __init__(self, device: torch.device, repo_id: str, revision: str | None = None) -> None:
        model, self.device = load_frozen(repo_id, revision), device
        if np.prod(getattr(model.config, "conv_stride", 0)) != HOP:
            raise InputError(f"{repo_id} is not a speech model like wav2vec 2.0, with {WAVE_RATE} frames a second.")
        self.layers = model.feature_extractor
        place(self.layers, device)

    def encode(self, pieces: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Stream features `(frames, size)` at `WAVE_RATE`. Each 5 s are normalised and encoded once."""
        for block in in_blocks(pieces, WINDOW_SECONDS * SAMPLE_RATE):
            sound = np.pad((block - block.mean()) / (block.std() + 1e-7), (0, -len(block) % HOP + FIELD - HOP))
            with torch.inference_mode():
                hidden = self.layers(torch.from_numpy(sound)[None].to(next(self.layers.parameters())))[0].T
            yield _array(functional.layer_norm(hidden.float(), hidden.shape[1:]))


class TokenEncoder:
    """The last hidden states of a language model, such as OPT."""

    def __init__(self, device: torch.device, repo_id: str, revision: str | None = None) -> None:
        self.model = load_frozen(repo_id, revision)
        self.splitter = AutoTokenizer.from_pretrained(repo_id, revision=revision)
        place(self.model, device)

    def encode(self, texts: Sequence[str], most: int) -> list[np.ndarray]:
        """Shape `(tokens, size)` for each text, with up to `most` tokens. An empty text has none."""
        splitter: Any = self.splitter
        ids: list[Any] = [splitter(text, truncation=True, max_length=most).input_ids if text else [] for text in texts]
        mask = np.arange(max(1, *map(len, ids))) < np.array([[max(len(own), 1)] for own in ids])
        padded = torch.tensor([own + [0] * (mask.shape[1] - len(own)) for own in ids], device=self.model.device)
        with torch.inference_mode():
            hidden = self.model(padded, attention_mask=torch.from_numpy(mask).to(padded)).last_hidden_state
        return [rows[: len(own)] for rows, own in zip(_array(hidden), ids, strict=True)]


class FrameEncoder:
    """CLIP's embedding of a picture, or the first token of another vision model, such as DINOv2."""

    def __init__(self, device: torch.device, repo_id: str, revision: str | None = None) -> None:
        self.model = load_frozen(repo_id, revision)
        self.preparer = AutoImageProcessor.from_pretrained(repo_id, revision=revision, backend="pil")
        place(self.model, device)

    def encode(self, pictures: Sequence[np.ndarray]) -> np.ndarray:
        pixels = self.preparer(list(pictures), return_tensors="pt", input_data_format="channels_last").pixel_values
        pixels = pixels.to(self.model.device, self.model.dtype)
        with torch.inference_mode():
            if hasattr(self.model, "get_image_features"):
                return _array(self.model.get_image_features(pixel_values=pixels).pooler_output)
            return _array(self.model(pixel_values=pixels).last_hidden_state[:, 0])


class WindowEncoders:
    """Loads each modality's encoder on first use, on `device`."""

    def __init__(self, sources: dict[str, dict[str, str]]) -> None:
        self.sources, self.device, self.loaded = sources, torch.device("cpu"), dict[Any, Any]()

    def __getitem__(self, modality: str) -> Any:
        if (modality, self.device) not in self.loaded:
            kind: Any = {"audio": WaveEncoder, "text": TokenEncoder, "video": FrameEncoder}[modality]
            self.loaded[modality, self.device] = kind(self.device, **self.sources[modality])
        return self.loaded[modality, self.device]
