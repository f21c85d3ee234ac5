"""What every checkpoint of this package shares: it loads whole or not at all, and with or without our import."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from transformers import PreTrainedConfig, PreTrainedModel, ProcessorMixin

from ..errors import InputError

HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "token", "revision")
MODULE = "multimodal_dialogue_classes"
# The classes of each model type: config, model and processor.
CLASSES = {
    "dialogue-mixer": ("MixerConfig", "MixerForDialogueEvents", "DialogueEventProcessor"),
    "dialogue-transformer": ("DialogueTransformerConfig", "TransformerForDialogueEvents", "PaperProcessor"),
    "tnve": ("TNvEConfig", "TNvEForStyleClassification", "TNvEProcessor"),
}


def _write_module(folder: str | os.PathLike, names: tuple[str, str, str]) -> dict[str, str]:
    """Save the one-line module through which the Auto classes import the package, and return its `auto_map`."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, f"{MODULE}.py").write_text("from multimodal_dialogue import *  # noqa: F403\n", encoding="utf-8")
    autos = ("AutoConfig", "AutoModel", "AutoProcessor")
    return {auto: f"{MODULE}.{name}" for auto, name in zip(autos, names, strict=True)}


class Installed:
    """A class that `trust_remote_code=True` finds in the installed package."""

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Do nothing. Otherwise saving would copy our source files into the checkpoint, where they go stale."""


class CheckpointConfig(Installed, PreTrainedConfig):
    """Loads through `trust_remote_code=True` too.

    Args:
        provenance: What fine-tuning recorded for the model card: counts and figures, never a path or a text.
    """

    provenance: dict[str, Any] | None = None

    @property
    def labels(self) -> list[str]:
        return [label for _, label in sorted((self.id2label or {}).items())]

    def save_pretrained(self, save_directory: str | os.PathLike, push_to_hub: bool = False, **kwargs: Any) -> None:
        self.auto_map = _write_module(save_directory, CLASSES[self.model_type])
        super().save_pretrained(save_directory, push_to_hub, **kwargs)


def load_whole(load: Any, name: Any, *args: Any, **kwargs: Any) -> Any:
    """Call a `from_pretrained`, and raise where it would fill in random weights or pass over saved ones."""
    wanted = kwargs.pop("output_loading_info", False)
    if kwargs.pop("ignore_mismatched_sizes", False):  # the caller wants new layers, to train them
        return load(name, *args, **kwargs, output_loading_info=wanted, ignore_mismatched_sizes=True)
    options = {"use_safetensors": True, "output_loading_info": True, "ignore_mismatched_sizes": True}
    model, info = load(name, *args, **kwargs | options)
    where = "/".join(filter(None, [str(name), kwargs.get("subfolder")]))
    for key, saved, expected in sorted(info["mismatched_keys"])[:1]:
        raise InputError(
            f"{where} has a feature width or size in config.json that does not fit its weights: "
            f"{key} is {tuple(saved)}, and the config needs {tuple(expected)}."
        )
    for kind, problem in (("missing_keys", "lack"), ("unexpected_keys", "have no place for")):
        if keys := sorted(info[kind]):
            raise InputError(
                f"The weights and config.json of {where} do not belong together: they {problem} {keys[0]}."
            )
    return (model, info) if wanted else model


class CheckpointModel(Installed, PreTrainedModel):
    """Never falls back to random weights, unless `ignore_mismatched_sizes=True` asks for them."""

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        return load_whole(super().from_pretrained, pretrained_model_name_or_path, *args, **kwargs)


class CheckpointProcessor(Installed, ProcessorMixin):
    """Never falls back to default settings, and loads the small models in the checkpoint's subfolders."""

    def load_parts(self, load: Callable[[type[PreTrainedModel], str], Any]) -> None:
        """`load` takes a model's class and its subfolder."""

    def save_pretrained(self, save_directory: str | os.PathLike, push_to_hub: bool = False, **kwargs: Any) -> Any:
        names = next(names for names in CLASSES.values() if names[2] in (one.__name__ for one in type(self).mro()))
        self.auto_map = {"AutoProcessor": _write_module(save_directory, names)["AutoProcessor"]}
        try:
            return super().save_pretrained(os.fspath(save_directory), push_to_hub, **kwargs)
        finally:
            del self.auto_map  # the settings key the caches of features

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike, *args: Any, **kwargs: Any) -> Any:
        name, hub = pretrained_model_name_or_path, {key: kwargs[key] for key in HUB_OPTIONS if key in kwargs}
        folder = kwargs.get("subfolder") or ""
        if not cls.get_processor_dict(name, subfolder=folder, **hub)[0]:
            raise OSError(f"{name} has no processor_config.json; save the processor beside the model.")

        def load(kind: Any, part: str) -> Any:
            where = {"subfolder": f"{folder}/{part}".lstrip("/"), **hub}
            if not kind.config_class.get_config_dict(name, **where)[0]:
                raise OSError(f"{name} has no {part}/config.json; copy the checkpoint with all its subfolders.")
            return load_whole(kind.from_pretrained, name, dtype="float32", **where)

        processor: Any = super().from_pretrained(name, *args, **kwargs)
        processor.load_parts(load)
        return processor
