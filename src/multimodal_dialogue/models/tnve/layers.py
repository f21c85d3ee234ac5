"""The parts of TNvE. Features have shape `(batch, shots, size)`, and masks `(batch, shots)`."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration_tnve import TNvEConfig

TINY = 1e-9


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    """The mean over shots, which is zero where there are none."""
    total = weights.sum(1, keepdim=True)
    return ((weights / torch.where(total > 0, total, 1))[:, None] @ values)[:, 0]


def drop_shots(mask: Tensor, chance: float) -> Tensor:
    draws = torch.rand_like(mask) * (mask > 0)
    return mask * (draws >= draws.amax(1, keepdim=True).clamp(max=chance))


class Standardizer(nn.Module):
    """Centres and scales features as their training set suggests. Until it is fitted it changes nothing."""

    mean: Tensor
    scale: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("scale", torch.ones(size))

    def fit(self, rows: Tensor, each_column: bool) -> None:
        """Fit to `(rows, size)`. One scale for all columns keeps the angles of a shared space."""
        if len(rows) > 1:
            self.mean.copy_(rows.mean(0))
            variance = (rows - self.mean).square_().sum(0) / (len(rows) - 1)  # `var` is slow down the columns
            variance = variance if each_column else variance.mean()
            self.scale.copy_(torch.where(variance > TINY, variance.rsqrt(), 1))

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.mean) * self.scale


class ShotSelector(nn.Module):
    """Keeps the shots that the guide attends to most (equations 1 to 4)."""

    def __init__(self, size: int, count: int) -> None:
        super().__init__()
        self.query, self.key, self.count = nn.Linear(size, size), nn.Linear(size, size), count

    def forward(self, guide: Tensor, guide_mask: Tensor, shots: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each shot's attention, whether it is kept, and its weight. With nothing to guide it, all are kept.

        The weights are those of the hard choice, with the gradient of the attention passed straight through.
        """
        present, guided = mask > 0, (guide_mask > 0).any(1, keepdim=True)
        scores = self.query(guide) @ self.key(shots).mT / shots.shape[-1] ** 0.5
        rows = scores.masked_fill(~present[:, None], torch.finfo(scores.dtype).min).softmax(-1)
        attention = weighted_mean(rows, guide_mask) * present
        best = attention.masked_fill(~present, -1).argsort(dim=1, descending=True, stable=True)[:, : self.count]
        kept = present & (torch.zeros_like(present).scatter_(1, best, True) | ~guided)
        return attention, kept, mask * (kept + (attention - attention.detach()))


class Decoupler(nn.Module):
    """Projects specific features beside the invariant ones, and keeps the two apart (equations 5 to 8)."""

    def __init__(self, config: TNvEConfig, size: int) -> None:
        super().__init__()
        self.margin, self.hinge, self.normalize = config.margin, config.hinge, config.normalize_diff
        self.encoder = nn.Linear(size, config.hidden_size)
        self.decoder = nn.Linear(config.hidden_size, size) if config.representations == "both" else None

    def diff_loss(self, invariant: Tensor, decoupled: Tensor, kept: Tensor) -> Tensor:
        """One modality's term of equation 6, shape `(batch,)`."""
        if self.normalize:
            invariant, decoupled = (functional.normalize(part, dim=-1) for part in (invariant, decoupled))
        pairs = kept[:, :, None] & kept[:, None]
        total = ((invariant @ decoupled.mT).abs() * pairs).sum((1, 2))
        return total / pairs.sum((1, 2)).clamp(min=1) if self.normalize else total

    def recon_loss(self, specific: Tensor, decoupled: Tensor, kept: Tensor) -> Tensor:
        """One modality's term of equation 8, as a mean over shots, shape `(batch,)`."""
        assert self.decoder is not None
        shortfall = self.margin - functional.cosine_similarity(specific, self.decoder(decoupled), dim=-1)
        return ((shortfall.relu() if self.hinge else shortfall) * kept).sum(1) / kept.sum(1).clamp(min=1)


class Fusion(nn.Module):
    """Merges one modality's pooled invariant and specific features (equations 9 and 10, or table 4's variants)."""

    def __init__(self, kind: str, size: int) -> None:
        super().__init__()
        self.gate = nn.Linear(2 * size, size) if kind == "gate" else None
        self.concatenates = kind == "concat"

    def forward(self, invariant: Tensor, specific: Tensor) -> Tensor:
        both = torch.cat([invariant, specific], dim=-1)
        if self.gate is None:
            return both if self.concatenates else invariant + specific
        gate = self.gate(both).sigmoid()
        return (1 - gate) * invariant + gate * specific
