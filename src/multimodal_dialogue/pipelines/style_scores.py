"""From TNvE's outputs to the scores of passages and of the whole, and the weight of each shot."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ..models.tnve.passages import Passage

ENOUGH_WORDS = 40  # fewer are less evidence than the model's scores would claim


class StyleScores(list[dict[str, Any]]):
    """A conversation's `{"label", "score"}` dicts, best first.

    Attributes:
        passages: The timeline: `start`, `end`, `words`, `label`, `score` and `scores` of each passage.
    """

    def __init__(self, scores: Iterable[dict[str, Any]] = (), passages: Iterable[dict[str, Any]] = ()) -> None:
        super().__init__(scores)
        self.passages = list(passages)


@dataclass
class Verdict:
    """The chance of each label for one passage, `None` if it holds nothing to judge, and what explains each shot."""

    chances: np.ndarray | None
    shots: list[dict[str, Any]]


def word_count(passage: Passage) -> int:
    return sum(len(shot.text.split()) for shot in passage)


def ranked(chances: np.ndarray, labels: Sequence[str]) -> list[dict[str, Any]]:
    return [{"label": labels[index], "score": float(chances[index])} for index in np.argsort(-chances, kind="stable")]


def judge(model: Any, passage: Passage, features: dict[str, np.ndarray], by_words: bool, explain: bool) -> Verdict:
    """Score a passage. To explain it, it is scored again without each shot in turn.

    Args:
        by_words: Whether the verdict rests on the words, so that there is none without them and a weak one with few.
    """
    count, fused = len(passage), model.config.modalities
    if not any(f"{name}_mask" in features for name in fused) or (by_words and "text_mask" not in features):
        return Verdict(None, [{"weight": 0.0, "attention": {}, "selected": []} for _ in passage])
    shown = torch.cat([torch.ones(1, count), 1 - torch.eye(count)])[: None if explain else 1].to(model.device)
    inputs = {name: torch.from_numpy(values).to(model.device) for name, values in features.items()}
    output = model(
        **{name: rows * shown if rows.ndim == 1 else rows.expand(len(shown), -1, -1) for name, rows in inputs.items()}
    )
    evidence = min(word_count(passage) / ENOUGH_WORDS, 1) if by_words else 1
    chances = (output.logits.double() * evidence).softmax(-1).cpu().numpy()
    falls = (chances[0] - chances[1:])[:, chances[0].argmax()]
    shots = [
        {
            "weight": float(fall),
            "attention": {name: values[0, index].item() for name, values in output.attentions.items()},
            "selected": [name for name, kept in output.selected_shots.items() if name != "text" and kept[0, index]],
        }
        for index, fall in enumerate(falls)
    ]
    return Verdict(chances[0], shots)
