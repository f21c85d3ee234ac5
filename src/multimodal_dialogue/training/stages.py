"""What the stages of a recipe share: their settings, their processes, and resuming."""

import json
from contextlib import suppress
from dataclasses import field
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState
from transformers import Trainer, TrainingArguments

from ..memory import keep_freed_memory


def setting(default: Any, explanation: str) -> Any:
    return field(default=default, metadata={"help": explanation})


def processes() -> PartialState:
    """The processes of this run. They may wait a long time for one that synthesizes voices."""
    return PartialState(cpu=not torch.cuda.is_available(), timeout=timedelta(days=1))


def stage_arguments(folder: Path, steps: int, batch_size: int, rate: float, **more: Any) -> TrainingArguments:
    return TrainingArguments(
        str(folder),
        max_steps=steps,
        per_device_train_batch_size=batch_size,
        learning_rate=rate,
        warmup_steps=steps // 40,
        logging_steps=max(steps // 20, 1),
        save_steps=max(steps // 10, 1),
        save_total_limit=1,
        dataloader_pin_memory=torch.cuda.is_available(),
        use_cpu=not torch.cuda.is_available(),
        remove_unused_columns=False,
        ddp_find_unused_parameters=True,
        report_to="none",
        **more,
    )


def resume(trainer: Trainer) -> None:
    """Train, from the last saved step if there is one."""
    keep_freed_memory()
    trainer.train(resume_from_checkpoint=last_whole_checkpoint(Path(trainer.args.output_dir or "")))
    trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False)  # so that it scores as it will once loaded


def last_whole_checkpoint(folder: Path) -> str | None:
    """A run that is killed while saving leaves a checkpoint without the state, which is written last."""
    steps = []
    for path in folder.glob("checkpoint-*/trainer_state.json"):
        with suppress(ValueError):
            steps.append(json.loads(path.read_bytes())["global_step"])
    return str(folder / f"checkpoint-{max(steps)}") if steps else None
