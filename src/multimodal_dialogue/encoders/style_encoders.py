"""The loaded encoders of one style processor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ..errors import InputError
from .alignment import AlignmentModel
from .loaded import LoadedEncoders
from .shot_encoders import SharedEncoder, ShotEncoder, load_shot_encoder


class StyleEncoders:
    """Loads each encoder on first use, and runs it on `device`.

    Attributes:
        specific: The loaded encoder of each modality. Assign to it to use one that is not on the Hub.
        shared: The caller's encoder into the shared space, if any. Otherwise `alignment` leads there.
    """

    def __init__(self, sources: dict[str, dict[str, Any]], whisper: dict[str, str], voices: dict[str, str]) -> None:
        self.sources, self.voices = sources, LoadedEncoders(voices, whisper)
        self.specific: dict[str, ShotEncoder] = {}
        self.shared: SharedEncoder | None = None
        self.alignment: AlignmentModel | None = None

    @property
    def device(self) -> torch.device:
        return self.voices.device

    @device.setter
    def device(self, device: torch.device) -> None:
        self.voices.device = device

    def loaded(self, modality: str) -> ShotEncoder:
        if modality not in self.specific:
            self.specific[modality] = load_shot_encoder(modality, self.sources[modality])
        return self.specific[modality]

    def encode(self, modality: str, shots: Sequence[Any]) -> dict[str, np.ndarray]:
        """The `specific` features of shots that are not empty, and the `invariant` ones if there is a shared space."""
        features = {"specific": self.loaded(modality)(shots, self.device)}
        with torch.no_grad():
            if self.shared is not None:
                shared = torch.as_tensor(self.shared(modality, shots)).float().cpu()
                if shared.ndim != 2 or len(shared) != len(shots) or not shared.isfinite().all():
                    raise InputError(
                        f"The shared encoder must give a row of finite numbers for each of {len(shots)} {modality} "
                        f"shots, but gave shape {tuple(shared.shape)}."
                    )
                features["invariant"] = shared.numpy()
            elif self.alignment is not None:
                features["invariant"] = self.alignment(modality, torch.as_tensor(features["specific"]).float()).numpy()
        return features
