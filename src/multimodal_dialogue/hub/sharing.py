"""A model, its processor and its card as one folder, and as one commit."""

import copy
import os
import tempfile
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi
from huggingface_hub.errors import HFValidationError
from huggingface_hub.utils import validate_repo_id

from ..errors import InputError
from .model_card import encoders_of, model_card


def save_checkpoint(model: Any, processor: Any, folder: str | os.PathLike, **kwargs: Any) -> None:
    """Save both. A model with LoRA adapters is saved with those merged in, and stays as it is."""
    _plain(model).save_pretrained(folder, **kwargs)
    processor.save_pretrained(folder)


def push_checkpoint(
    model: Any,
    processor: Any,
    repo_id: str,
    *,
    commit_message: str | None = None,
    private: bool | None = None,
    token: str | bool | None = None,
    license: str | None = None,
    notes: str = "",
    **upload: Any,
) -> Any:
    """Upload the model, the processor and a generated card in one commit, creating the repository if need be.

    Args:
        license: The Hub's name for the licence that you grant, such as `apache-2.0`.
        notes: Markdown to end the card with.
        upload: For `HfApi.upload_folder`, such as `revision` or `create_pr`.
    """
    if processor is None:
        raise InputError("A model cannot be used without its processor; pass processor= to the trainer.")
    for role, source in encoders_of(processor).items():
        if not _is_hub_id(source):
            raise InputError(f"The {role} encoder is the local folder {source}; push it first, and name it by its id.")
    hub, model = HfApi(token=token), _plain(model)
    repo_id = hub.create_repo(repo_id, private=private, exist_ok=True).repo_id
    if private and not hub.model_info(repo_id).private:
        raise InputError(f"{repo_id} exists and is public; make it private on the Hub, or choose another name.")
    if upload.get("revision") and not (upload.get("create_pr") or upload["revision"].startswith("refs/pr/")):
        hub.create_branch(repo_id, branch=upload["revision"], exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        save_checkpoint(model, processor, folder)
        Path(folder, "README.md").write_text(model_card(model, processor, repo_id, license, notes), encoding="utf-8")
        message = commit_message or "Upload the model, its processor and its card"
        return hub.upload_folder(repo_id=repo_id, folder_path=folder, commit_message=message, **upload)


def _is_hub_id(source: str) -> bool:
    try:
        validate_repo_id(source)
    except HFValidationError:
        return False
    return not Path(source).exists()


def _plain(model: Any) -> Any:
    if not hasattr(model, "merge_and_unload"):
        return model
    return copy.deepcopy(model).merge_and_unload()


class Shareable:
    """For a pipeline whose checkpoint is a model and its processor: it loads, saves and pushes just those.

    The inherited methods drop the processor, and save a local path and our source files.
    """

    _load_processor: Any = True
    _load_image_processor: Any = False
    _load_video_processor: Any = False
    _load_feature_extractor: Any = False
    _load_tokenizer: Any = False

    model: Any
    processor: Any

    def save_pretrained(self, save_directory: str | os.PathLike, **kwargs: Any) -> None:
        save_checkpoint(self.model, self.processor, save_directory, **kwargs)

    def push_to_hub(self, repo_id: str, **kwargs: Any) -> Any:
        """See [`push_checkpoint`]."""
        return push_checkpoint(self.model, self.processor, repo_id, **kwargs)
