"""The speaker model that ours learns from: LSTMs in the form of Wan et al. (2018), as Resemblyzer has them."""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn import functional

from ..encoders.voices import BANDS

SETTLED = 60  # frames after which its answer counts


class VoiceTeacher(nn.Module):
    """
    Args:
        weights: A safetensors file with its `lstm.*` and `linear.*` tensors.
    """

    def __init__(self, weights: Path) -> None:
        super().__init__()
        self.lstm = nn.LSTM(BANDS, 256, 3, batch_first=True)
        self.linear = nn.Linear(256, 256)
        stored = load_file(weights)
        self.load_state_dict({name: stored[name] for name in self.state_dict()})

    @torch.inference_mode()
    def embed(self, levels: np.ndarray) -> np.ndarray:
        with torch.autocast("cpu"):
            output = self.linear(self.lstm(torch.from_numpy(levels).exp())[0][:, SETTLED:].mean(1))
        return functional.normalize(output.float().relu()).numpy()
