"""The loaded encoders of one processor."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from ..errors import InputError
from ..parallel import allow_forks, start, worker_count
from .precision import prefers_bfloat16
from .segmentation import SegmentationModel
from .speech import SpeechEncoder
from .transcriber import Transcriber

FEWEST_CHUNKS = 3  # for one worker; the LSTMs take as long for fewer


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
        model, device = self.parts[name], torch.empty(0, device=self.device).device  # with its index
        return model if model.device == device and not model.training else model.to(device).eval()  # it may be in use

    @property
    def segmentation(self) -> SegmentationModel:
        if "segmentation" not in self.parts:
            self.parts["segmentation"] = SegmentationModel.from_onnx(**self.segmentation_source)
        return self.part("segmentation")

    @cached_property
    def transcriber(self) -> Transcriber:
        return Transcriber(self.segment, **self.transcriber_source)

    @cached_property
    def _speech(self) -> SpeechEncoder:
        return SpeechEncoder(**self.speech_source)

    @property
    def speech(self) -> SpeechEncoder:
        self._speech.model.to(self.device)
        return self._speech

    def segment(self, chunks: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
        """The activity `(frames, slots)` of each of these chunks of one length. The workers begin at once."""
        model, device = self.segmentation, self.device

        def run(indices: np.ndarray) -> np.ndarray:
            sound = np.stack([chunks[index] for index in indices])
            for row in sound:  # the model normalises its input, but not fully when that is very quiet
                row /= np.abs(row).max() + 1e-9
            with torch.inference_mode(), torch.autocast("cpu", enabled=prefers_bfloat16(device)):
                return model(torch.from_numpy(sound).to(device)).activity.cpu().numpy()

        parts = min(worker_count(device), -(-len(chunks) // FEWEST_CHUNKS))
        begun = [start(run, part, device) for part in np.array_split(np.arange(len(chunks)), parts)] if parts else []
        return (activity for part in begun for activity in part.result())
