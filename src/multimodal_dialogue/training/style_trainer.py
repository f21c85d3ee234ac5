"""The `Trainer` for TNvE."""

from collections import defaultdict
from typing import Any

import numpy as np
import torch
from transformers import EvalPrediction, Trainer

from ..metrics.style import figures

LOSS_PARTS = ("task_loss", "diff_loss", "recon_loss")


def _collate(batch: Any) -> Any:
    """[`StyleExamples`] hands over whole batches."""
    return batch if isinstance(batch, dict) else torch.utils.data.default_collate(batch)


def _validation_figures(prediction: EvalPrediction) -> dict[str, float]:
    logits: Any = prediction.predictions
    confusion = np.zeros((logits.shape[1],) * 2, int)
    np.add.at(confusion, (prediction.label_ids, logits.argmax(1)), 1)
    return {name: float(value) for name, value in figures(confusion).items()}


class StyleTrainer(Trainer):
    """Trains one stage on [`StyleExamples`], logs each part of the loss, and validates with the paper's six figures.

    Args:
        stage: 1 trains the selection and the classifier on invariant features. 2 trains all but the selection.
    """

    model: Any

    def __init__(self, model: Any, *args: Any, stage: int = 2, **kwargs: Any) -> None:
        model.set_stage(stage)
        super().__init__(model, *args, **{"data_collator": _collate, "compute_metrics": _validation_figures, **kwargs})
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

    def floating_point_ops(self, inputs: Any) -> int:
        return 0  # the inherited estimate is for language models, and counts the parameters at every step
