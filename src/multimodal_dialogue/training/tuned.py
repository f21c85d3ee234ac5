"""The result of fine-tuning either model family."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..hub.model_card import markdown_table
from .adapters import save_adapter
from .stages import processes


def check_settings(tuning: Any, *counts: str) -> None:
    """Refuse, before any work, what either family cannot be fine-tuned with. `counts` name more whole numbers."""
    names = ("steps", "batch_size", *counts)
    if min(getattr(tuning, name) for name in names) < 1 or tuning.lora < 0:
        raise InputError(f"Each of {', '.join(names)} must be 1 or more, and lora 0 or more.")
    if tuning.model and Path(tuning.model).resolve() == Path(tuning.output_dir, "checkpoint").resolve():
        raise InputError(f"The result would overwrite {tuning.model}, which it starts from; choose another output_dir.")


@dataclass
class Tuned:
    """Printing it shows its figures beside the starting model's.

    Attributes:
        pipeline: With the new model, any adapters merged in. Its `push_to_hub` publishes it.
        before, after: The figures of the starting model and of the new one, on held-out recordings.
    """

    pipeline: Any
    before: dict[str, Any]
    after: dict[str, Any]

    @staticmethod
    def way(lora: int) -> str:
        return f"with LoRA of rank {lora}" if lora else "in full"

    def saved(self, folder: Path, provenance: dict[str, Any], adapted: Any, start: Any) -> "Tuned":
        """Record what the model card will say, and write `checkpoint`, and `adapter` if there is one."""
        for model in filter(None, (self.pipeline.model, adapted)):
            model.config.provenance = provenance
        if processes().is_main_process:
            self.pipeline.save_pretrained(folder / "checkpoint")
            if adapted:
                save_adapter(adapted, start, folder / "adapter")
        processes().wait_for_everyone()
        return self

    def __str__(self) -> str:
        known = self.pipeline.model.config.provenance
        if not known["figures"]:
            return "No recording was held out, so there are no figures."
        return f"{markdown_table(known['figures'])}\n\n{known['method']}"
