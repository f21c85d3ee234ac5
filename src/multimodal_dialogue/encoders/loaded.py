"""The loaded encoders of one processor."""

from functools import cached_property

import numpy as np
import torch

from .segmentation import SegmentationModel
from .speech import SpeechEncoder


class LoadedEncoders:
    """Loads each encoder on first use, and runs it on `device`.

    Assign to `segmentation` to use a model that was adapted from the one named.
    """

    def __init__(self, segmentation: dict[str, str], speech: dict[str, str]) -> None:
        self.segmentation_source, self.speech_source = segmentation, speech
        self.device = torch.device("cpu")

    @cached_property
    def segmentation(self) -> SegmentationModel:
        return SegmentationModel.from_onnx(**self.segmentation_source)

    @cached_property
    def speech(self) -> SpeechEncoder:
        return SpeechEncoder(**self.speech_source)

    def segment(self, chunks: np.ndarray) -> np.ndarray:
        """Activity `(batch, frames, slots)` of chunks `(batch, samples)`."""
        model = self.segmentation.to(self.device).eval()
        # The model normalises its input, but not fully when that is very quiet.
        level = chunks / (np.abs(chunks).max(1, keepdims=True) + 1e-9)
        with torch.inference_mode():
            return model(torch.from_numpy(level).to(self.device)).activity.cpu().numpy()
