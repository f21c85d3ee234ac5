"""Models side by side on a user's held-out recordings, through the pipeline as they would use it."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..data.own_labels import Row, annotated_seconds, given_of, within
from ..metrics import DialogueEventMetric
from ..pipelines import DialogueEventPipeline
from ..report.wording import figure
from ..timeline import family_of

Figures = dict[str, dict[str, Any]]


def score_events(found: Sequence[Sequence[dict[str, Any]]], rows: Sequence[Row], family: str) -> dict[str, Any] | None:
    """The figures of [`DialogueEventMetric`], over where the family was annotated. `None` if that is nowhere."""
    pairs = [(within(events, row), row) for events, row in zip(found, rows, strict=True) if family in row["coded"]]
    if not pairs:
        return None
    return DialogueEventMetric().compute(
        predictions=[events for events, _ in pairs],
        references=[row["events"] for _, row in pairs],
        durations=[annotated_seconds([row]) for _, row in pairs],
        families=[family],
    )[family]


def evaluate_events(model: Any, processor: Any, rows: Sequence[Row], families: Sequence[str]) -> Figures:
    """For each of these families that the model knows and the rows have coded."""
    if not (known := [family for family in families if family in map(family_of, model.config.labels)]):
        return {}
    detect = DialogueEventPipeline(model=model, processor=processor, device=model.device)
    found = [detect(given_of(row), modalities=["audio", "text"]) for row in rows]
    return {family: figures for family in known if (figures := score_events(found, rows, family))}


def side_by_side(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[list[str]]:
    """A table, with its header."""
    rows = [["Label", "Events", "F1 of the starting model", "F1 after fine-tuning", "Precision", "Recall"]]
    for family, own in after.items():
        start = figure(before[family], "f1") if family in before else "new label"
        figures = (figure(own, name) for name in ("f1", "precision", "recall"))
        rows.append([family, str(own["hits"] + own["misses"]), start, *figures])
    return rows
