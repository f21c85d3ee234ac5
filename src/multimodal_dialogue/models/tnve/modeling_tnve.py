"""TNvE, from "Text-Guided Nonverbal Enhancement Based on Modality-Invariant and -Specific Representations for Video
Speaking Style Recognition" (Zhang, Ren and Wu 2025)."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import initialization
from transformers.utils import ModelOutput

from ...errors import InputError
from ..pretrained import CheckpointModel
from .configuration_tnve import MODALITIES, TNvEConfig
from .layers import Decoupler, Fusion, ShotSelector, Standardizer, drop_shots, weighted_mean

KINDS = ("invariant", "specific")


@dataclass
class TNvEOutput(ModelOutput):
    """
    Attributes:
        loss: The weighted sum of the three parts that follow the logits (equation 12).
        logits: Shape `(batch, labels)`. They are all zero for an example with no shot at all.
        attentions: For audio and video, the guide's attention to each shot (equation 4), shape `(batch, shots)`.
        selected_shots: For each modality, whether each shot was kept, of the same shape.
        pooled: `<modality>_invariant` (the paper's c^m) and `<modality>_specific` (u^m), shape `(batch, hidden_size)`.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    task_loss: Tensor | None = None
    diff_loss: Tensor | None = None
    recon_loss: Tensor | None = None
    attentions: dict[str, Tensor] | None = None
    selected_shots: dict[str, Tensor] | None = None
    pooled: dict[str, Tensor] | None = None


class TNvEForStyleClassification(CheckpointModel):
    """Classifies a scene from the invariant and specific features of its shots."""

    config_class = TNvEConfig
    config: TNvEConfig
    main_input_name = "text_invariant"
    accepts_loss_kwargs = False

    def __init__(self, config: TNvEConfig) -> None:
        super().__init__(config)
        width, sizes, counts = config.hidden_size, config.specific_sizes or {}, config.selected_shots or {}
        both = config.representations == "both"
        projected = {"both": config.modalities, "specific": config.inputs, "invariant": []}[config.representations]
        self.sizes = {f"{name}_invariant": width for name in config.inputs if config.representations != "specific"}
        self.sizes |= {f"{name}_specific": sizes[name] for name in projected}
        self.standardizers = nn.ModuleDict({name: Standardizer(size) for name, size in self.sizes.items()})
        self.selectors = nn.ModuleDict({name: ShotSelector(width, counts[name]) for name in config.selected_modalities})
        self.decouplers: Any = nn.ModuleDict({name: Decoupler(config, sizes[name]) for name in projected})
        self.fusions = nn.ModuleDict({name: Fusion(config.fusion, width) for name in config.modalities if both})
        self.classifier = nn.Linear(width * (2 if both and config.fusion == "concat" else 1), len(config.labels))
        self.post_init()

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, ShotSelector):  # begin with the shots nearest to the guide in the shared space
            for layer in (module.query, module.key):
                initialization.copy_(layer.weight, torch.eye(layer.in_features) * layer.in_features**-0.25)

    def set_stage(self, stage: int) -> None:
        """Freeze what a stage of training leaves alone: decoupling and fusion in 1, and the selection in 2."""
        self.config.stage = stage
        selects_on_specific = self.config.representations == "specific"
        self.selectors.requires_grad_(stage == 1)
        self.decouplers.requires_grad_(stage == 2 or selects_on_specific)
        self.fusions.requires_grad_(stage == 2)

    def forward(
        self,
        text_invariant: Tensor | None = None,
        text_specific: Tensor | None = None,
        text_mask: Tensor | None = None,
        audio_invariant: Tensor | None = None,
        audio_specific: Tensor | None = None,
        audio_mask: Tensor | None = None,
        video_invariant: Tensor | None = None,
        video_specific: Tensor | None = None,
        video_mask: Tensor | None = None,
        labels: Tensor | None = None,
    ) -> TNvEOutput:
        """
        Args:
            text_invariant, audio_invariant, video_invariant: The paper's C^m, shape `(batch, shots, hidden_size)`.
                Any modality may be absent, and one that the config leaves out is passed over.
            text_specific, audio_specific, video_specific: P^m, shape `(batch, shots, specific_sizes[m])`.
            text_mask, audio_mask, video_mask: Shape `(batch, shots)`. 0 marks a padded or missing shot, and any other
                value is the shot's weight in means over shots.
            labels: Label ids `(batch,)`, or a distribution over the labels `(batch, labels)`.
        """
        config = self.config
        given = (
            (text_invariant, text_specific, text_mask),
            (audio_invariant, audio_specific, audio_mask),
            (video_invariant, video_specific, video_mask),
        )
        features, masks = self._checked(dict(zip(MODALITIES, given, strict=True)))
        if self.training and config.shot_dropout:
            masks = {name: drop_shots(mask, config.shot_dropout) for name, mask in masks.items()}
        decouples = config.representations == "both" and config.stage == 2
        encoded = {
            name: decoupler.encoder(features[f"{name}_specific"])
            for name, decoupler in self.decouplers.items()
            if name in masks and (decouples or config.representations == "specific")
        }
        first = "specific" if config.representations == "specific" else "invariant"
        shots = {name: encoded[name] if first == "specific" else features[f"{name}_invariant"] for name in masks}

        pooled: dict[str, Tensor] = {}
        attentions, kept, fused, diffs, recons = {}, {}, [], [], []
        for name in (name for name in config.modalities if name in masks):
            kept[name], weights = masks[name] > 0, masks[name]
            if name in self.selectors and config.guide in masks:
                guide = shots[config.guide], masks[config.guide]
                attentions[name], kept[name], weights = self.selectors[name](*guide, shots[name], weights)
            parts = {first: shots[name]} | ({"specific": encoded[name]} if decouples else {})
            pooled |= {f"{name}_{kind}": weighted_mean(part, weights) for kind, part in parts.items()}
            means = [functional.dropout(pooled[f"{name}_{kind}"], config.dropout, self.training) for kind in parts]
            fused.append(self.fusions[name](*means) if decouples else means[0])
            if decouples and labels is not None:
                diffs.append(self.decouplers[name].diff_loss(shots[name], encoded[name], kept[name]))
                recons.append(self.decouplers[name].recon_loss(features[f"{name}_specific"], encoded[name], kept[name]))

        present = torch.stack([chosen.any(1) for chosen in kept.values()]).sum(0)
        total = torch.stack(fused).sum(0)
        total = functional.pad(total, (0, self.classifier.in_features - total.shape[1]))  # `concat` in stage 1
        logits = self.classifier(total) * (present > 0)[:, None]

        losses = {}
        if labels is not None:
            task_loss = functional.cross_entropy(logits.float(), labels, label_smoothing=config.label_smoothing)
            losses = {"loss": task_loss, "task_loss": task_loss}
            for name, terms in (("diff", diffs), ("recon", recons)):
                if terms:
                    losses[f"{name}_loss"] = part = (torch.stack(terms).sum(0) / present.clamp(min=1)).mean()
                    losses["loss"] = losses["loss"] + getattr(config, f"{name}_weight") * part
        return TNvEOutput(logits=logits, attentions=attentions, selected_shots=kept, pooled=pooled, **losses)

    def _checked(self, given: dict[str, tuple[Tensor | None, ...]]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """The features that the model reads, standardised and with their padding cleared, and each modality's mask."""
        features, masks = {}, {}
        for name, (*both, mask) in given.items():
            wanted = {
                key: part for kind, part in zip(KINDS, both, strict=True) if (key := f"{name}_{kind}") in self.sizes
            }
            if all(part is None for part in wanted.values()):
                continue
            if self.config.stage == 1 and self.config.representations == "both":
                wanted.pop(f"{name}_specific", None)
            for key, part in wanted.items():
                if part is None or part.ndim != 3 or part.shape[-1] != self.sizes[key]:
                    raise InputError(
                        f"This model takes `{key}` of shape (batch, shots, {self.sizes[key]}), but got "
                        f"{None if part is None else tuple(part.shape)}; use the encoders that it was trained with."
                    )
                masks[name] = (torch.ones_like(part[..., 0]) if mask is None else mask).to(self.classifier.weight)
                scaled = self.standardizers[key](part.to(masks[name].dtype))
                features[key] = torch.where(masks[name][..., None] > 0, scaled, 0)
        if not set(masks) & set(self.config.modalities):
            raise InputError(f"This model needs the features of at least one of {self.config.modalities}.")
        return features, masks
