"""Loading a pipeline, with one sentence for a model or a device that cannot be had."""

import os
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from multimodal_dialogue import InputError, checkpoint

TASKS = {"events": "dialogue-event-detection", "style": "speaking-style-classification"}


def load_pipeline(name: str, model: str | None, device: str | None) -> Any:
    transformers.logging.disable_progress_bar()
    model = model or checkpoint(name)
    if device is None and "LOCAL_RANK" in os.environ and (count := torch.cuda.device_count()):
        device = f"cuda:{int(os.environ['LOCAL_RANK']) % count}"
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"The device {device} is not available here.") from error
    try:
        return transformers.pipeline(TASKS[name], model, device=device, trust_remote_code=False)  # type: ignore
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"The model {model} cannot be loaded: {str(error).splitlines()[0]}") from error
