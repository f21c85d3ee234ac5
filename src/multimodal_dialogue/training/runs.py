"""What every recipe needs: settings that explain themselves, its processes, and a trainer that logs loss parts."""

from collections import defaultdict
from dataclasses import field
from datetime import timedelta
from typing import Any

import torch
from accelerate import PartialState
from transformers import Trainer


def setting(default: Any, explanation: str) -> Any:
    return field(default=default, metadata={"help": explanation})


def processes() -> PartialState:
    """The processes of this run. They may wait a long time for one that prepares data."""
    return PartialState(cpu=not torch.cuda.is_available(), timeout=timedelta(days=1))


class LossPartsTrainer(Trainer):
    """Logs the mean of each of the model's outputs whose name ends in `_loss`."""

    model: Any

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
