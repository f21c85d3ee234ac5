"""The loaded encoders of one processor."""

from functools import cached_property
from typing import Any

import numpy as np
import torch

from ..errors import InputError
from ..process import allow_forks
from .precision import prefers_bfloat16
from .segmentation import SegmentationModel
from .speech import SpeechEncoder
from .transcriber import Transcriber


class LoadedEncoders:
    """Loads each encoder on first use, and runs it on `device`.

    Attributes:
        parts: The small models that came with the checkpoint. A `segmentation` there replaces the one named.
    """

    def __init__(
        self, segmentation: dict[str, str], speech: dict[str, str], transcriber: dict[str, str] | None = None
    ) -> None:
        self.segmentation_source, self.speech_source, self.transcriber_source = (
            segmentation,
            speech,
            transcriber or speech,
        )
        allow_forks()
        self.parts: dict[str, Any] = {}
        self.device = torch.device("cpu")

    def part(self, name: str) -> Any:
        if name not in self.parts:
            raise InputError(f"This checkpoint's processor has no {name} model.")
        return self.parts[name].to(self.device).eval()

    @property
    def segmentation(self) -> SegmentationModel:
        if "segmentation" not in self.parts:
            self.parts["segmentation"] = SegmentationModel.from_onnx(**self.segmentation_source)
        return self.part("segmentation")

    @cached_property
    def transcriber(self) -> Transcriber:
        return Transcriber(**self.transcriber_source, segment=self.segment)

    @cached_property
    def speech(self) -> SpeechEncoder:
        return SpeechEncoder(**self.speech_source)

    def segment(self, chunks: np.ndarray) -> np.ndarray:
        """Activity `(batch, frames, slots)` of chunks `(batch, samples)`."""
        model = self.segmentation
        # The model normalises its input, but not fully when that is very quiet.
        level = chunks / (np.abs(chunks).max(1, keepdims=True) + 1e-9)
        with torch.inference_mode(), torch.autocast("cpu", enabled=prefers_bfloat16(self.device)):
            return model(torch.from_numpy(level).to(self.device)).activity.cpu().numpy()
