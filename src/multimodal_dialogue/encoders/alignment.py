"""A shared space for text, audio and video, learned without labels from what coincides in a shot."""

from collections.abc import Mapping
from itertools import combinations

import torch
from huggingface_hub.dataclasses import strict
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedConfig, PreTrainedModel


@strict
class AlignmentConfig(PreTrainedConfig):
    """
    Args:
        sizes: The width of each modality's features.
        hidden_size: The width of the shared space.
        temperature: Divides the cosines in the contrastive loss.
    """

    model_type = "dialogue-alignment"

    sizes: dict[str, int] | None = None
    hidden_size: int = 128
    temperature: float = 0.2


class AlignmentModel(PreTrainedModel):
    """A linear map from each modality's features into one space."""

    config_class = AlignmentConfig

    def __init__(self, config: AlignmentConfig) -> None:
        super().__init__(config)
        sizes = config.sizes or {}
        self.projections = nn.ModuleDict({name: nn.Linear(size, config.hidden_size) for name, size in sizes.items()})
        self.post_init()

    def forward(self, modality: str, features: Tensor) -> Tensor:
        return self.projections[modality](features)

    def contrastive_loss(self, shared: Mapping[str, Tensor], present: Mapping[str, Tensor]) -> Tensor:
        """Symmetric InfoNCE over each pair of modalities, on the shots that have both."""
        losses = []
        for first, second in combinations(shared, 2):
            both = present[first] & present[second]
            ours, theirs = (functional.normalize(shared[name][both], dim=-1) for name in (first, second))
            scores = ours @ theirs.T / self.config.temperature
            losses += [-(scores.log_softmax(side).diagonal().sum() / len(both)) for side in (0, 1)]
        return torch.stack(losses).mean()
