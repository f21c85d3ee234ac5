"""`push_to_hub` for our trainers."""

import copy
from pathlib import Path
from typing import Any

from transformers import Trainer

from ..hub import push_checkpoint
from ..hub.model_card import history


class SharingTrainer(Trainer):
    """Pushes the model with its processor and a card, in one commit.

    The inherited method uploads the whole output folder, with the training arguments and their local paths.

    Args:
        processor: What made the model's features.
    """

    model: Any
    optimizer: Any

    def __init__(self, *args: Any, processor: Any = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.processor = processor

    def push_to_hub(self, commit_message: str | None = None, repo_id: str | None = None, **kwargs: Any) -> Any:  # type: ignore[override]
        """To `repo_id`, or else the arguments' `hub_model_id`. [`push_checkpoint`] takes the other keywords."""
        if not self.is_world_process_zero():
            return None
        args = self.args
        options: dict[str, Any] = {"private": args.hub_private_repo, "token": args.hub_token}
        options |= {"revision": args.hub_revision} | kwargs
        options.pop("blocking", None)
        name = repo_id or args.hub_model_id or Path(args.output_dir or "").absolute().name
        return push_checkpoint(self._as_trained(), self.processor, name, commit_message=commit_message, **options)

    def _as_trained(self) -> Any:
        """The model, or once it has trained here, a copy that no longer claims the figures of its former weights."""
        if not (steps := self.state.global_step):
            return self.model
        model = copy.deepcopy(self.model)
        earlier = history(model)
        told = f"It was trained for {steps}{' more' * bool(earlier)} steps, on data that was not recorded."
        model.config.provenance = {"data": [*earlier, told]}
        return model

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        """A model is not ready to share before it is calibrated, so nothing is pushed along the way."""

    def _clip_grad_norm(self, model: Any) -> Any:
        # The inherited method goes through every module twice, which is much of a step where few of them train.
        trained = [parameter for group in self.optimizer.param_groups for parameter in group["params"]]
        return self.accelerator.clip_grad_norm_(trained, self.args.max_grad_norm)

    def floating_point_ops(self, inputs: Any) -> int:
        return 0  # the inherited estimate is for language models, and counts the parameters at every step
