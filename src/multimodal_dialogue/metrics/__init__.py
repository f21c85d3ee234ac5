"""The scores of `docs/labels.md` and `docs/style.md`, as `evaluate` modules that load with no network."""

from .events import DialogueEventMetric
from .style import StyleMetric, earth_movers_distance, proxy_a_distance
from .window_accuracy import WindowAccuracy

__all__ = ["DialogueEventMetric", "StyleMetric", "WindowAccuracy", "earth_movers_distance", "proxy_a_distance"]
