"""Times and figures as people read them."""

from collections.abc import Mapping
from typing import Any

TYPES_FROM_TIMING = "The types of interruptions rest on timing alone, which says little; a transcript improves them."


def clock(seconds: float) -> str:
    """As a player shows the time, to a tenth of a second."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return (f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)) + f":{tenths / 10:04.1f}"


def figure(figures: Mapping[str, Any], name: str, digits: int = 2) -> str:
    """A metric's figure, with its interval if it has one."""
    value, interval = figures[name], figures.get(f"{name}_interval")
    if value is None:
        return "n/a"
    return f"{value:.{digits}f}" + (f" ({interval[0]:.{digits}f} to {interval[1]:.{digits}f})" if interval else "")
