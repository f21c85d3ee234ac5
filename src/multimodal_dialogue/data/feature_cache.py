"""Features of whole recordings: extracted once, kept on disk and memory-mapped."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
from accelerate import PartialState
from rich.progress import track
from torch import Tensor

from ..versions import FEATURES_VERSION, check_version

Blocks = Iterable[Mapping[str, np.ndarray]]


def fingerprint(*parts: Any) -> str:
    """Of settings, and of the weights in any state dicts among them."""

    def plain(value: Any) -> str:
        if isinstance(value, Tensor):
            return hashlib.sha256(value.detach().float().cpu().contiguous().numpy().data).hexdigest()
        return str(value)

    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=plain).encode()).hexdigest()[:16]


def cached_features(
    cache: Path, keys: Sequence[Any], extract: Callable[[int], Blocks], processes: PartialState
) -> list[dict[str, np.ndarray]]:
    """Each recording's arrays by name. The processes share the work of those that are missing.

    Args:
        keys: For each recording, all that its features depend on.
        extract: Streams the features of the recording with this index.
    """
    folders = [cache / fingerprint(FEATURES_VERSION, key) for key in keys]
    own = list(enumerate(folders))[processes.process_index :: processes.num_processes]
    missing = [(index, folder) for index, folder in own if not folder.exists()]
    for index, folder in track(missing, "Extracting features", disable=not (missing and processes.is_main_process)):
        _write(folder, extract(index))
    processes.wait_for_everyone()
    return [_read(folder) for folder in folders]


def _write(folder: Path, blocks: Blocks) -> None:
    """Whole or not at all, and a block at a time."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    unfinished, forms = Path(tempfile.mkdtemp(".unfinished", dir=folder.parent)), dict[str, Any]()
    try:
        with ExitStack() as stack:
            files = {}
            for name, values in (item for block in blocks for item in block.items()):
                values = values.astype(np.float16) if values.dtype == np.float32 else values
                if name not in files:
                    files[name] = stack.enter_context((unfinished / name).open("wb"))
                    forms[name] = {"dtype": values.dtype.str, "shape": [0, *values.shape[1:]]}
                files[name].write(values.tobytes())
                forms[name]["shape"][0] += len(values)
        (unfinished / "format.json").write_text(json.dumps({"format_version": FEATURES_VERSION, "arrays": forms}))
        with suppress(*[OSError] * folder.exists()):  # a copy of the recording was quicker
            unfinished.rename(folder)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


def _read(folder: Path) -> dict[str, np.ndarray]:
    stored = json.loads((folder / "format.json").read_bytes())
    check_version(str(folder), stored["format_version"], FEATURES_VERSION)
    return {
        name: np.memmap(folder / name, mode="r", **form) if all(form["shape"]) else np.zeros(**form)
        for name, form in stored["arrays"].items()
    }
