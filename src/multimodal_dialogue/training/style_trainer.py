"""The `Trainer` for TNvE."""

from typing import Any

import numpy as np
import torch
from transformers import EvalPrediction

from ..metrics.style import figures
from .loss_parts import LossPartsTrainer

TIE_BREAK = 1e-4  # a few validation clips give many checkpoints the same F1; the lower loss then wins


def _collate(batch: Any) -> Any:
    """[`StyleExamples`] hands over whole batches."""
    return batch if isinstance(batch, dict) else torch.utils.data.default_collate(batch)


def _validation_figures(prediction: EvalPrediction) -> dict[str, float]:
    logits: Any = prediction.predictions
    confusion = np.zeros((logits.shape[1],) * 2, int)
    np.add.at(confusion, (prediction.label_ids, logits.argmax(1)), 1)
    scores = {name: float(value) for name, value in figures(confusion).items()}
    task_loss = torch.nn.functional.cross_entropy(torch.tensor(logits).float(), torch.tensor(prediction.label_ids))
    return scores | {"merit": scores["f1"] - TIE_BREAK * task_loss.item()}


class StyleTrainer(LossPartsTrainer):
    """Trains one stage on [`StyleExamples`], logs each part of the loss, and validates with the paper's six figures.

    Args:
        stage: 1 trains the selection and the classifier on invariant features. 2 trains all but the selection.
    """

    def __init__(self, model: Any, *args: Any, stage: int = 2, **kwargs: Any) -> None:
        model.set_stage(stage)
        super().__init__(model, *args, **{"data_collator": _collate, "compute_metrics": _validation_figures, **kwargs})

    def _get_grad_norm(self, model: Any, grad_norm: Any = None) -> Any:
        return grad_norm  # without clipping, it would be computed at every step only to be logged
