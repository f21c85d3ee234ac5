"""Frozen models that give one vector for each shot's words, sound or pictures."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, Protocol

import numpy as np
import torch
from transformers import AutoConfig, AutoFeatureExtractor, AutoModel, AutoTokenizer

from ..media.audio import SAMPLE_RATE, in_blocks
from ..parallel import in_parallel
from .precision import place
from .speech import SPEECH_RATE, SpeechEncoder

SENTENCE_END = re.compile(r"[.?!\u2026]['\"\u2019\u201d)]*$")
LONGEST_SENTENCE = 40  # words
SOUND_BLOCK = 20 * SAMPLE_RATE
SHORTEST_SOUND = SAMPLE_RATE // 10


class SharedEncoder(Protocol):
    """An encoder of all modalities into one space, such as ImageBind."""

    def __call__(self, modality: str, shots: Sequence[Any], /) -> Any:
        """An array or tensor of shape `(len(shots), size)`.

        Args:
            shots: For `text`, strings. For `audio`, mono float32 arrays at 16 kHz. For `video`, lists of RGB arrays of
                shape `(height, width, 3)`. None of them is empty.
        """


ShotEncoder = Callable[[Sequence[Any], torch.device], np.ndarray]


def load_frozen(repo_id: str, revision: str | None) -> Any:
    return AutoModel.from_pretrained(repo_id, revision=revision, use_safetensors=True, dtype="float32")


class TextEncoder:
    """Encodes each sentence, and gives a shot the mean over its words of their sentences' vectors.

    So no sentence is torn by a cut, and none is truncated.

    Args:
        layers: The hidden states to average over tokens and join.
    """

    def __init__(self, repo_id: str, revision: str | None = None, layers: Sequence[int] = (-1,)) -> None:
        self.vocabulary = AutoTokenizer.from_pretrained(repo_id, revision=revision)
        self.model, self.layers = load_frozen(repo_id, revision), layers

    def __call__(self, shots: Sequence[str], device: torch.device) -> np.ndarray:
        sentences: list[list[str]] = [[]]
        members = []
        for index, text in enumerate(shots):
            for word in text.split():
                sentences[-1].append(word)
                members.append((index, len(sentences) - 1))
                if SENTENCE_END.search(word) or len(sentences[-1]) == LONGEST_SENTENCE:
                    sentences.append([])
        vectors = self.encode([" ".join(words) for words in sentences if words], device)
        counts = np.zeros((len(shots), len(vectors)), np.float32)
        np.add.at(counts, tuple(zip(*members, strict=True)), 1)
        return counts / counts.sum(1, keepdims=True) @ vectors

    def encode(self, sentences: Sequence[str], device: torch.device) -> np.ndarray:
        place(self.model, device)
        order, vectors = np.argsort([len(sentence) for sentence in sentences], kind="stable"), []
        # Sentences of about one length go together, so that little is padded.
        for _, alike in groupby(order, lambda index: (len(sentences[index]) // 24).bit_length()):
            batch = [sentences[index] for index in alike]
            tokens = self.vocabulary(batch, padding=True, truncation=True, max_length=256, return_tensors="pt").to(
                device
            )
            with torch.inference_mode():
                states = self.model(**tokens, output_hidden_states=True).hidden_states
            joined, mask = torch.cat([states[layer] for layer in self.layers], -1), tokens.attention_mask[..., None]
            vectors.append(((joined.float() * mask).sum(1) / mask.sum(1)).cpu().numpy())
        return np.concatenate(vectors)[np.argsort(order)]


class WhisperSoundEncoder(SpeechEncoder):
    """Encodes the shots as one stream, since Whisper pads whatever it gets to 30 s."""

    def __call__(self, shots: Sequence[np.ndarray], device: torch.device) -> np.ndarray:
        self.model.to(device)
        blocks = in_blocks(shots, self.extractor.n_samples)
        frames = np.concatenate(list(in_parallel(self.last_layer, blocks, self.model.device)))
        ends = np.cumsum([len(shot) for shot in shots]) * SPEECH_RATE / SAMPLE_RATE
        spans = zip(np.r_[0, ends[:-1]].astype(int), np.ceil(ends).astype(int), strict=True)
        return np.stack([frames[first:stop].mean(0) for first, stop in spans])


class WaveEncoder:
    """The mean of the last hidden state of a model that reads raw sound, such as XLS-R."""

    def __init__(self, repo_id: str, revision: str | None = None) -> None:
        self.extractor = AutoFeatureExtractor.from_pretrained(repo_id, revision=revision)
        self.model = load_frozen(repo_id, revision)

    def __call__(self, shots: Sequence[np.ndarray], device: torch.device) -> np.ndarray:
        place(self.model, device)
        blocks = ([self._frames(block, device) for block in in_blocks([shot], SOUND_BLOCK)] for shot in shots)
        return np.stack([np.concatenate(frames).mean(0) for frames in blocks])

    @torch.inference_mode()
    def _frames(self, sound: np.ndarray, device: torch.device) -> np.ndarray:
        sound = np.pad(sound, (0, max(SHORTEST_SOUND - len(sound), 0)))
        inputs = self.extractor(sound, sampling_rate=SAMPLE_RATE, return_tensors="pt").to(device, self.model.dtype)
        return self.model(**inputs).last_hidden_state[0].float().cpu().numpy()


class PictureEncoder:
    """The mean token of a video model such as VideoMAE, or of an image model such as DINOv2 over the shot's frames."""

    def __init__(self, repo_id: str, revision: str | None = None, frames: int = 2) -> None:
        from transformers import AutoImageProcessor  # slow to import, and needed only here

        self.images = AutoImageProcessor.from_pretrained(repo_id, revision=revision, backend="pil")
        self.model = load_frozen(repo_id, revision)
        if getattr(self.model.config, "num_frames", frames) != frames:
            raise ValueError(f"{repo_id} takes {self.model.config.num_frames} `frames` a shot, not {frames}.")

    def __call__(self, shots: Sequence[list[np.ndarray]], device: torch.device) -> np.ndarray:
        place(self.model, device)
        vectors = []
        for pictures in shots:
            pixels = self.images(pictures, return_tensors="pt", input_data_format="channels_last").pixel_values
            with torch.inference_mode():
                hidden = self.model(pixel_values=pixels.to(device, self.model.dtype)).last_hidden_state.float()
            vectors.append(hidden.mean((0, 1) if hidden.ndim == 3 else (0, 2, 3)).cpu().numpy())
        return np.stack(vectors)


def load_shot_encoder(modality: str, source: dict[str, Any]) -> ShotEncoder:
    """The encoder that `source` names by `repo_id` and `revision`, with its other entries as options."""
    if modality != "audio":
        return TextEncoder(**source) if modality == "text" else PictureEncoder(**source)
    source = {"revision": None} | source
    whisper = AutoConfig.from_pretrained(source["repo_id"], revision=source["revision"]).model_type == "whisper"
    return WhisperSoundEncoder(**source) if whisper else WaveEncoder(**source)
