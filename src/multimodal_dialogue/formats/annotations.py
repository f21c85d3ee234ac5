"""What every reader of annotations shares: labels, names and times as people type them."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..errors import InputError

CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d*\.?\d+(?:e[-+]?\d+)?|\d+\.)\s*(?:s|secs?|seconds?)?", re.IGNORECASE)
GROUPED = re.compile(r"\d{1,2}(?:,\d{3}\.|\.\d{3},|[\s'\u2019]\d{3}[.,]?)\d*")  # 1,234.5 and 1.234,5 and 1 234,5
NO_NAME = re.compile(r"|[?-]|nan|NaN|NA|None|null|NULL|(?i:unknown|<na>|#?n/a)")


def normal_label(label: object) -> str:
    """`Verbal listening` and `verbal-listening` are `verbal_listening`."""
    return re.sub(r"[\s_-]+", "_", str(label).strip().lower()).replace("non_verbal", "nonverbal")


def normal_name(name: object) -> str | None:
    """A person's name without stray spaces, or `None` for the ways of writing that nobody is named."""
    tidy = " ".join(str(name).replace("\u200b", "").replace("\ufeff", "").split())
    return None if NO_NAME.fullmatch(tidy) else tidy


def spellings(names: Iterable[str | None]) -> dict[str | None, str | None]:
    """Maps each name to the first that differs from it only in letter case."""
    first: dict[str | None, str | None] = {}
    return {name: first.setdefault(name and name.casefold(), name) for name in names}


def as_seconds(value: object) -> float | None:
    """Read `62.5`, `62,5`, `1:02.5` or `0:01:02,500`. Anything else gives `None`."""
    text = str(value).strip()
    if GROUPED.fullmatch(text):
        text = re.sub(r"\D", "", text, count=1)
    if match := CLOCK.fullmatch(text.replace(",", ".")):
        hours, minutes, seconds = (float(part or 0) for part in match.groups())
        if math.isfinite(total := 3600 * hours + 60 * minutes + seconds):
            return round(total, 9)
    return None


def parse_seconds(value: object, where: str) -> float:
    if (seconds := as_seconds(value)) is not None:
        return seconds
    if value in (None, ""):
        raise InputError(f"{where}: a time is missing.")
    raise InputError(f"{where}: {value!r} is not a time; write seconds, such as 62.5, or 1:02.5.")


def parse_span(start: object, end: object, where: str) -> tuple[float, float]:
    first, last = parse_seconds(start, where), parse_seconds(end, where)
    if last < first:
        raise InputError(f"{where}: the end at {last} s is before its start at {first} s.")
    return first, last


def filled_times(times: Sequence[float | None], places: Sequence[int], where: str) -> list[float]:
    """Spread the missing times between their neighbours, evenly over their `places`, which must not fall."""
    known = [(place, time) for place, time in zip(places, times, strict=True) if time is not None]
    if not known and times:
        raise InputError(f"{where} has no times.")
    spread = np.interp(places, *np.transpose(known)).round(9).tolist() if times else []
    return [guess if time is None else time for time, guess in zip(times, spread, strict=True)]


def checked_event(event: Any, where: str) -> dict[str, Any]:
    """The event with its label, times and names in their standard form. With no `end`, it is an instant."""
    for field in ("label", "start"):
        if not isinstance(event, dict) or event.get(field) in (None, ""):
            raise InputError(f"{where}: the event has no {field}.")
    start, end = parse_span(event["start"], event["start" if event.get("end") in (None, "") else "end"], where)
    names = {role: normal_name(event.get(role)) for role in ("speaker", "addressee")}
    return event | {"label": normal_label(event["label"]), "start": start, "end": end} | names
