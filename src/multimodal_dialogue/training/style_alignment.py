"""Learning the shared space from the training clips' own shots."""

from dataclasses import replace

import torch
from torch import Tensor

from ..data.style_examples import StyleExamples
from ..encoders.alignment import AlignmentConfig, AlignmentModel
from ..errors import InputError
from ..models.tnve.layers import Standardizer

STEPS, BATCH, RATE = 200, 256, 2e-3


def fit_alignment(examples: StyleExamples, size: int, seed: int = 0) -> AlignmentModel:
    """No label is read.

    The first modality, normally text, anchors the space with its principal components, as images anchor ImageBind's.
    The others are drawn to it and to each other by the contrastive loss. Vectors come out about one unit long.
    """
    if lacking := [name for name in examples.modalities if f"{name}_specific" not in examples.features]:
        raise InputError(f"The features need either {lacking[0]}_specific, or invariant features for every modality.")
    present = {name: examples.features[f"{name}_mask"].flatten() > 0 for name in examples.modalities}
    scalers, rows = {}, {}
    for name in present:
        rows[name] = examples.features[f"{name}_specific"].flatten(0, 1)
        scalers[name] = Standardizer(rows[name].shape[1])
        scalers[name].fit(rows[name][present[name]], each_column=True)
        rows[name] = scalers[name](rows[name])

    torch.manual_seed(seed)
    model = AlignmentModel(AlignmentConfig(sizes={name: rows[name].shape[1] for name in rows}, hidden_size=size))
    anchor, *others = rows
    layers: dict[str, torch.nn.Linear] = dict(model.projections.items())  # type: ignore[arg-type]
    layers[anchor].requires_grad_(False).weight.copy_(_components(rows[anchor][present[anchor]], size))
    if others:
        optimizer = torch.optim.AdamW([layers[name].weight for name in others], RATE, weight_decay=0.1)
        shots = torch.stack(list(present.values())).any(0).nonzero()[:, 0]
        for _ in range(STEPS):
            batch = shots[torch.randperm(len(shots))[:BATCH]]
            shared = {name: model(name, rows[name][batch]) for name in rows}
            model.contrastive_loss(shared, {name: present[name][batch] for name in rows}).backward()
            optimizer.step()
            optimizer.zero_grad()

    model.requires_grad_(False)
    for name, layer in layers.items():  # fold the standardising in
        length = layer(rows[name][present[name]]).norm(dim=1).mean().nan_to_num(1)
        layer.weight *= scalers[name].scale / (length if length > 0 else 1)
        layer.bias.copy_(-layer.weight @ scalers[name].mean)
    return model.eval()


def aligned(examples: StyleExamples, alignment: AlignmentModel) -> StyleExamples:
    """The examples with invariant features."""
    invariant = {
        f"{name}_invariant": alignment(name, examples.features[f"{name}_specific"]) for name in examples.modalities
    }
    return replace(examples, features=examples.features | invariant)


def _components(rows: Tensor, count: int) -> Tensor:
    """The leading principal directions as rows, then zeros if there are too few."""
    directions = torch.linalg.eigh((rows.T @ rows).double()).eigenvectors.flip(1).T[:count].float()
    return torch.nn.functional.pad(directions, (0, 0, 0, count - len(directions)))
