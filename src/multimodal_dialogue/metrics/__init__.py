"""The scores of `docs/labels.md` and `docs/style.md`, as `evaluate` modules that load with no network.

They are imported on first use: `evaluate` takes a second to load, and the pipelines need only `matching`.
"""

from importlib import import_module
from typing import Any

MODULES = {
    "DialogueEventMetric": "events",
    "StyleMetric": "style",
    "WindowAccuracy": "window_accuracy",
    "earth_movers_distance": "style",
    "proxy_a_distance": "style",
}
__all__ = list(MODULES)


def __getattr__(name: str) -> Any:
    if name not in MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{MODULES[name]}", __name__), name)
