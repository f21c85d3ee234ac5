"""The scores of `docs/labels.md`, as `evaluate` modules that load with no network."""

from .events import DialogueEventMetric
from .window_accuracy import WindowAccuracy

__all__ = ["DialogueEventMetric", "WindowAccuracy"]
