"""The `Trainer` for dialogue event models."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import datasets
import torch
from transformers import Trainer

from ..data.window_examples import collate_windows
from ..pipelines.decoding import input_kind
from .calibration import fit_calibrations, store

LOSS_PARTS = ("window_loss", "onset_loss", "type_loss")


class DialogueEventTrainer(Trainer):
    """Trains on [`WindowExamples`], logs each part of the loss, and calibrates the result.

    Rare onsets count `config.positive_weight` times in the loss, which `calibrate` then corrects for. An `unscored`
    overlap is no target for listening and a light, soft one for interruption. An interruption of unknown type trains
    detection and leaves the type alone.
    """

    model: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{"data_collator": collate_windows, **kwargs})
        self.loss_parts: dict[str, list[torch.Tensor]] = defaultdict(list)

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        outputs = model(**inputs)
        for name in LOSS_PARTS:
            if model.training and name in outputs:
                self.loss_parts[name].append(outputs[name].detach())
        return (outputs.loss, outputs) if return_outputs else outputs.loss

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if "loss" in logs:
            logs |= {name: torch.stack(values).mean().item() for name, values in self.loss_parts.items()}
            self.loss_parts.clear()
        super().log(logs, start_time)

    def calibrate(self, features: datasets.Dataset, streams: Sequence[str] = ("activity",)) -> None:
        """Fit scores and thresholds on held-out scenes, and store them in the model's config."""
        store(self.model.config, input_kind(streams), fit_calibrations(self.model.eval(), features, streams))
