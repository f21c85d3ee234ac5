"""The `Trainer` for dialogue event models."""

from collections.abc import Sequence
from typing import Any

import datasets
import torch
from torch.nn import functional

from ..data.window_examples import collate_windows
from ..pipelines.decoding import input_kind
from .calibration import fit_calibrations, store
from .loss_parts import LossPartsTrainer


class DialogueEventTrainer(LossPartsTrainer):
    """Trains on [`WindowExamples`], logs each part of the loss, and calibrates the result.

    Rare onsets count `config.positive_weight` times in the loss, which `calibrate` then corrects for. An `unscored`
    overlap is no target for listening and a light, soft one for interruption. An interruption of unknown type trains
    detection and leaves the type alone.

    Args:
        guide: A model whose scores are targets too, as far as a batch's `guide_weights` say. They are shaped like
            `frame_logits`. That keeps what the annotations do not cover from being forgotten.
    """

    def __init__(self, *args: Any, guide: Any = None, **kwargs: Any) -> None:
        super().__init__(*args, **{"data_collator": collate_windows, **kwargs})
        self.guide = guide and guide.eval()

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        weights = inputs.pop("guide_weights", None)
        loss, outputs = super().compute_loss(model, inputs, return_outputs=True)
        if weights is not None and self.guide is not None:
            with torch.no_grad():
                former = self.guide(**{name: one for name, one in inputs.items() if "label" not in name})
            window_weights = self.model.config.window_weight * weights.mean(1)
            loss = loss + _straying(outputs.frame_logits, former.frame_logits, weights)
            loss = loss + _straying(outputs.logits, former.logits, window_weights)
        return (loss, outputs) if return_outputs else loss

    def calibrate(self, features: datasets.Dataset, streams: Sequence[str] = ("activity",)) -> None:
        """Fit scores and thresholds on held-out scenes, and store them in the model's config."""
        store(self.model.config, input_kind(streams), fit_calibrations(self.model.eval(), features, streams))


def _straying(logits: torch.Tensor, former: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    known = (..., slice(former.shape[-1]))
    targets = former.float().sigmoid()
    losses = functional.binary_cross_entropy_with_logits(logits[known].float(), targets, reduction="none")
    return (losses * weights[known]).sum(-1).mean()
