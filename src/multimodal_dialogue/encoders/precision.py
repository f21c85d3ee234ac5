"""The number format in which a frozen encoder runs."""

from typing import Any

import torch


def prefers_bfloat16(device: torch.device | str) -> bool:
    """Whether this is a CPU with bfloat16 arithmetic, which is then several times faster."""
    return torch.device(device).type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def place(model: Any, device: torch.device | str) -> None:
    """Move a frozen model, into the format that is fastest there."""
    with torch.inference_mode(False):  # weights made in inference mode would be unusable outside it
        model.to(device, torch.bfloat16 if prefers_bfloat16(device) else torch.float32)
