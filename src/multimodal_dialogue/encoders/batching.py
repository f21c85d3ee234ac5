"""Running a small model over any number of rows."""

from collections.abc import Callable

import numpy as np
import torch

BATCH, MULTIPLE = 32, 8


@torch.inference_mode()
def in_even_batches(run: Callable[[np.ndarray], torch.Tensor], rows: np.ndarray) -> list[np.ndarray]:
    """The output for each row, from batches that are filled up to one of a few sizes.

    torch keeps a kernel for each shape that it meets. Those end up scattered over the heap, where they keep freed
    memory from being used again: with batches of any size, a process grew by 400 MB over ten hours of sound.
    """
    outputs = list[np.ndarray]()
    for first in range(0, len(rows), BATCH):
        batch = rows[first : first + BATCH]
        filled = batch[np.arange(len(batch) + -len(batch) % MULTIPLE) % len(batch)]
        outputs.extend(run(filled)[: len(batch)].float().cpu().numpy())
    return outputs
