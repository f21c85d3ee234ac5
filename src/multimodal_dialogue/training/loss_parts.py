"""A `Trainer` that logs each part of the loss."""

from collections import defaultdict
from typing import Any

import torch

from .shared_trainer import SharingTrainer


class LossPartsTrainer(SharingTrainer):
    """Logs the mean of each of the model's outputs whose name ends in `_loss`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.loss_parts: dict[str, list[torch.Tensor]] = defaultdict(list)

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        outputs = model(**inputs)
        for name, value in outputs.items() if model.training else ():
            if name.endswith("_loss"):
                self.loss_parts[name].append(value.detach())
        return (outputs.loss, outputs) if return_outputs else outputs.loss

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if "loss" in logs:
            logs |= {name: torch.stack(values).mean().item() for name, values in self.loss_parts.items()}
            self.loss_parts.clear()
        super().log(logs, start_time)
