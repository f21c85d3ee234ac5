"""The features and labels of clips, as padded tensors that are stored as a `datasets` dataset."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import torch
from torch import Tensor

from ..errors import InputError
from ..models.tnve.configuration_tnve import MODALITIES, STYLES
from ..models.tnve.modeling_tnve import KINDS
from ..models.tnve.processing_tnve import padded
from ..versions import FEATURES_VERSION, check_version
from .feature_cache import fingerprint
from .style_clips import filled_splits, split_named

FEATURES = [f"{name}_{kind}" for name in MODALITIES for kind in (*KINDS, "mask")]


@dataclass(frozen=True, eq=False)
class StyleExamples(torch.utils.data.Dataset):
    """
    Attributes:
        features: The model's inputs, each of shape `(clips, shots, ...)`.
        labels: An index into `label_names` for each clip.
    """

    features: dict[str, Tensor]
    labels: Tensor
    label_names: list[str]
    names: list[str]
    splits: list[str]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: Any) -> dict[str, Tensor]:
        return {name: values[index] for name, values in self.features.items()} | {"labels": self.labels[index]}

    def __getitems__(self, indices: Sequence[int]) -> dict[str, Tensor]:
        """A whole batch at once, which needs no collating. `index_select` is several times faster than indexing."""
        rows = torch.tensor(indices, dtype=torch.long)
        return {
            name: values.index_select(0, rows) for name, values in (self.features | {"labels": self.labels}).items()
        }

    @property
    def modalities(self) -> list[str]:
        return [name for name in MODALITIES if f"{name}_mask" in self.features]

    def split(self, name: str) -> "StyleExamples":
        rows = [index for index, split in enumerate(self.splits) if split == name]
        features = self.__getitems__(rows)
        labels = features.pop("labels")
        return StyleExamples(features, labels, self.label_names, [self.names[i] for i in rows], [name] * len(rows))

    def only(self, keys: Iterable[str]) -> "StyleExamples":
        return replace(self, features={key: self.features[key] for key in keys if key in self.features})

    def shots(self, key: str) -> Tensor:
        """The rows of one feature for every shot that is present, shape `(shots, size)`."""
        present = (self.features[f"{key.split('_')[0]}_mask"].flatten() > 0).nonzero()[:, 0]
        return self.features[key].flatten(0, 1).index_select(0, present)

    def fingerprint(self) -> str:
        return fingerprint(self.label_names, self.splits, self.labels, self.features)

    @classmethod
    def from_rows(cls, rows: Iterable[Mapping[str, Any]], source: str = "The features") -> "StyleExamples":
        """Rows hold a `label`, perhaps an `id` and a `split`, and any of the model's inputs without the batch axis."""
        features, names, labels, splits = [], [], [], []
        shapes: dict[str, tuple[int, ...]] = {}
        for number, row in enumerate(rows, 1):
            where = f"{source}, row {number}"
            if row.get("label") is None:
                raise InputError(f"{where} has no label.")
            features.append(_checked_features(row, shapes, where))
            names.append(str(row.get("id", number)))
            labels.append(str(row["label"]))
            splits.append(split_named(row.get("split"), where))
        if not shapes:
            raise InputError(f"{source} has no clip with features such as text_specific or video_invariant.")
        if len(set(labels)) < 2:
            raise InputError(f"{source} has only the label {labels[0]!r}; training needs two or more.")
        known = sorted(set(labels), key=lambda label: (STYLES.index(label) if label in STYLES else len(STYLES), label))
        stacked = padded(features, max(len(values) for row in features for values in row.values()))
        tensors = {key: torch.from_numpy(stacked[key]) for key in FEATURES if key in stacked}
        ids = torch.tensor([known.index(label) for label in labels])
        return cls(tensors, ids, known, names, filled_splits(names, labels, splits))

    @classmethod
    def load(cls, path: Path) -> "StyleExamples":
        """Read a folder from `save`, or from `save_to_disk` of a `Dataset` or a `DatasetDict` of splits."""
        if (path / "format.json").is_file():
            check_version(
                str(path), json.loads((path / "format.json").read_bytes())["format_version"], FEATURES_VERSION
            )
        try:
            stored = datasets.load_from_disk(path)
        except FileNotFoundError as error:
            raise InputError(f"{path} is not a dataset that was written by save_to_disk.") from error
        parts = stored.items() if isinstance(stored, dict) else [(None, stored)]
        return cls.from_rows((row for split, part in parts for row in _rows(part, split)), str(path))

    def save(self, path: Path) -> None:
        columns: dict[str, Any] = {key: values.numpy() for key, values in self.features.items()}
        kinds: dict[str, Any] = dict.fromkeys(("id", "label", "split"), datasets.Value("string"))
        for key, values in columns.items():
            mask = datasets.List(datasets.Value("float32"))
            kinds[key] = mask if values.ndim == 2 else datasets.Array2D(values.shape[1:], "float32")
        columns |= {"id": self.names, "label": [self.label_names[i] for i in self.labels], "split": self.splits}
        datasets.Dataset.from_dict(columns, datasets.Features(kinds)).save_to_disk(path)
        (path / "format.json").write_text(json.dumps({"format_version": FEATURES_VERSION}))


def _rows(dataset: datasets.Dataset, split: str | None) -> Iterable[dict[str, Any]]:
    classes = getattr(dataset.features.get("label"), "names", None)
    for row in dataset.with_format("numpy", [key for key in FEATURES if key in dataset.features], True):
        yield (
            {"split": split}
            | row
            | ({"label": classes[row["label"]] if row["label"] >= 0 else None} if classes else {})
        )


def _checked_features(row: Mapping[str, Any], shapes: dict[str, tuple[int, ...]], where: str) -> dict[str, np.ndarray]:
    """A row's features with a mask for each modality. `shapes` holds the width that each had in earlier rows."""
    checked: dict[str, np.ndarray] = {}
    for name in MODALITIES:
        keys = [key for kind in KINDS if np.ndim(row.get(key := f"{name}_{kind}", 0)) and len(row[key])]
        for key in keys:
            values = np.array(row[key], np.float32)
            given = row.get(f"{name}_mask", 0)
            mask = checked.setdefault(
                f"{name}_mask", np.array(given if np.ndim(given) else [1] * len(values), np.float32)
            )
            if values.ndim != 2 or values.shape != (*mask.shape, *shapes.setdefault(key, values.shape[1:])):
                raise InputError(f"{where}: {key} must have shape (shots, size) like the others, not {values.shape}.")
            if not np.isfinite(values[mask > 0]).all():
                raise InputError(f"{where}: {key} has NaN or infinite values; mark a missing shot in {name}_mask.")
            checked[key] = np.where(mask[:, None] > 0, values, 0)
    return checked
