"""The number format in which a frozen encoder runs."""

from typing import Any

import torch


def place(model: Any, device: torch.device | str) -> None:
    """Move a frozen model. On a CPU with bfloat16 arithmetic it takes that format, which is several times faster."""
    native = torch.device(device).type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
    with torch.inference_mode(False):  # weights made in inference mode would be unusable outside it
        model.to(device, torch.bfloat16 if native else torch.float32)
