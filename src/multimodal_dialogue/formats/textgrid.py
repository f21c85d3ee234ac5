"""Praat's TextGrid files, long or short.

Praat reads both as a run of strings and free-standing numbers, and so does this. praatio's reader loses the end of a
cut file without a word, and fails on times with an exponent.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from .annotations import parse_span
from .files import read_text
from .tiers import Annotation, Tier

TOKEN = re.compile(r'"((?:[^"]|"")*+)"|![^\n]*|\[[^\]\n]*+\]|(?<![^\s=])(-?\d[\d.,]*+(?:[eE][-+]?\d+)?)(?!\S)')


def read_textgrid(path: Path) -> list[Tier]:
    tokens = (match for match in TOKEN.finditer(read_text(path)) if match.lastindex)

    def take(kind: int) -> str:
        if (match := next(tokens, None)) is None or match.lastindex != kind:
            raise InputError(f"{path} is cut short or damaged, or is not a TextGrid saved as text.")
        return match[kind].replace('""', '"').strip()

    def time() -> str:
        return "0" if (value := take(2)).startswith("-") else value  # Praat's time may start before the sound's

    def count() -> range:
        time(), time()
        return range(int(value) if (value := take(2)).isdigit() else 0)

    if not take(1).startswith("ooTextFile") or take(1) != "TextGrid":
        raise InputError(f"{path} is not a TextGrid.")
    tiers = []
    for _ in count():
        points, tier = take(1) == "TextTier", Tier(take(1))
        for _ in count():
            start = time()
            span = parse_span(start, start if points else time(), f"{path}, tier {tier.name!r}")
            if (text := take(1)) or points:
                tier.annotations.append(Annotation(*span, text))
        tier.timed = not points
        tiers.append(tier)
    if next(tokens, None):
        raise InputError(f"{path} holds more tiers or intervals than its sizes state.")
    return tiers


def tiers_as_textgrid(tiers: Sequence[Tier], duration: float) -> str:
    """The long form. The annotations of each tier must be in order, and must not overlap."""
    duration = max([duration, *(tier.annotations[-1].end for tier in tiers if tier.annotations)]) or 1.0
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0", f"xmax = {duration}"]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, tier in enumerate(tiers, 1):
        intervals, reached = [], 0.0
        for annotation in [*tier.annotations, Annotation(duration, duration, "")]:
            intervals += [Annotation(reached, annotation.start, ""), annotation]
            reached = annotation.end
        intervals = [interval for interval in intervals if interval.start < interval.end]
        fields = ['class = "IntervalTier"', f"name = {_quoted(tier.name)}", "xmin = 0", f"xmax = {duration}"]
        fields.append(f"intervals: size = {len(intervals)}")
        for index, (start, end, text) in enumerate(intervals, 1):
            fields += [
                f"intervals [{index}]:",
                f"    xmin = {start}",
                f"    xmax = {end}",
                f"    text = {_quoted(text)}",
            ]
        lines += [f"    item [{number}]:", *(f"        {line}" for line in fields)]
    return "\n".join(lines) + "\n"


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
