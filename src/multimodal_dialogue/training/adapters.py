"""LoRA adapters for both model families: adding, saving and loading them. `merge_and_unload()` merges them."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from torch import nn
from transformers import AutoConfig, AutoModel

from ..checkpoints import checkpoint
from ..data.feature_cache import fingerprint
from ..errors import InputError
from ..versions import CHECKPOINT_VERSION, check_version

TUNED = "tuned_model.json"


def with_lora(model: Any, rank: int = 8, within: Sequence[str] | None = None, new: Sequence[str] = ()) -> Any:
    """The model as a `peft` model, in which only the adapters and the `new` modules train.

    Args:
        within: Adapt the linear layers that have one of these as a part of their name. By default, all.
        new: The names of modules that have no weights to start from, and so train in full.
    """
    from peft import LoraConfig, get_peft_model  # slow to import

    targets = [
        name
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear)
        and (within is None or set(within) & set(name.split(".")))
        and not any(f"{name}.".startswith(f"{other}.") for other in new)
    ]
    adapted = get_peft_model(model, LoraConfig(r=rank, lora_alpha=rank, target_modules=targets, modules_to_save=[*new]))
    adapted.peft_config["default"].base_model_name_or_path = None  # it may be a path on this machine
    return adapted


def save_adapter(model: Any, start: Any, folder: str | os.PathLike) -> None:
    """Save `peft`'s files, and beside them the labels and thresholds, and a digest of the starting weights."""
    named, model.get_base_model().name_or_path = model.get_base_model().name_or_path, ""
    model.save_pretrained(folder, save_embedding_layers=False)
    model.get_base_model().name_or_path = named
    Path(folder, "README.md").unlink(missing_ok=True)  # an empty form
    config = json.loads(model.config.to_json_string())
    tuned = {"format_version": CHECKPOINT_VERSION, "start": fingerprint(start.state_dict()), "config": config}
    Path(folder, TUNED).write_text(json.dumps(tuned, indent=2), encoding="utf-8")


def load_adapter(adapter: str | os.PathLike, start: str | os.PathLike | None = None) -> Any:
    """A `peft` model from an adapter's folder.

    Args:
        start: The checkpoint that it was trained from; by default the shipped one.
    """
    from peft import PeftModel

    if not (path := Path(adapter, TUNED)).is_file() or not Path(adapter, "adapter_model.safetensors").is_file():
        raise InputError(f"{adapter} is not an adapter's folder: it lacks {TUNED} or adapter_model.safetensors.")
    tuned = json.loads(path.read_bytes())
    check_version(str(path), tuned.get("format_version"), CHECKPOINT_VERSION)
    start = start or checkpoint("style" if tuned["config"]["model_type"] == "tnve" else "events")
    weights = AutoModel.from_pretrained(start).state_dict()
    if fingerprint(weights) != tuned["start"]:
        raise InputError(f"{adapter} was trained from other weights than {start}; pass its starting checkpoint.")
    model = AutoModel.from_config(AutoConfig.for_model(**tuned["config"]))
    shapes = {name: values.shape for name, values in model.state_dict().items()}
    model.load_state_dict({name: one for name, one in weights.items() if one.shape == shapes.get(name)}, strict=False)
    return PeftModel.from_pretrained(model, os.fspath(adapter)).eval()
