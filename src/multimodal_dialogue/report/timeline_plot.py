"""A timeline of events for notebooks."""

from collections.abc import Iterable
from typing import Any

from ..errors import InputError
from ..summary import as_result
from ..timeline import family_of
from .pages import COLOURS, OTHER_COLOUR, render

STEPS = (0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)  # seconds between ticks
MOST_TICKS = 10


class Svg(str):
    """SVG text, which a notebook shows as a picture."""

    def _repr_svg_(self) -> str:
        return str(self)


def plot_timeline(events: Iterable[dict[str, Any]], start: float = 0.0, end: float | None = None) -> Svg:
    """A lane for each person, with their events from `start` to `end` in seconds."""
    result = as_result(events)
    end = max([result.duration, start + 1, *(event["end"] for event in result)]) if end is None else end
    if end <= start:
        raise InputError(f"The plot's end at {end} s is not after its start at {start} s.")
    shown = [event for event in result if event["end"] >= start and event["start"] < end]
    labels = dict.fromkeys([*result.analysed, *(event["label"] for event in shown)])
    families = list(dict.fromkeys(map(family_of, labels)))
    step = next((step for step in STEPS if end - start <= step * MOST_TICKS), STEPS[-1])
    svg = render(
        "timeline.svg",
        events=shown,
        start=start,
        end=end,
        people=list(dict.fromkeys([*result.people, *(event.get("speaker") for event in shown)])),
        colours={label: COLOURS.get(label, OTHER_COLOUR) for label in labels},
        rows={label: families.index(family_of(label)) for label in labels},
        lane=10 * len(families) + 10,
        ticks=[step * number for number in range(int(-(-start // step)), int(end // step) + 1)],
        missing=list(result.not_analysed),
    )
    return Svg(svg)
