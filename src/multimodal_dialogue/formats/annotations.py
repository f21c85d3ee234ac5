"""What every reader of annotations shares: the size limit, and labels and times as people type them."""

import math
import re
from pathlib import Path
from typing import Any

from ..errors import InputError

MAX_MEGABYTES = 200
CLOCK = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d*\.?\d+(?:e[-+]?\d+)?|\d+\.)\s*(?:s|secs?|seconds?)?", re.IGNORECASE)


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_MEGABYTES * 10**6:
            raise InputError(f"{path} is larger than the limit of {MAX_MEGABYTES} MB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}).") from error


def normal_label(label: object) -> str:
    """`Verbal listening` and `verbal-listening` are `verbal_listening`."""
    return re.sub(r"[\s_-]+", "_", str(label).strip().lower()).replace("non_verbal", "nonverbal")


def parse_seconds(value: object, where: str) -> float:
    """Read `62.5`, `62,5`, `1:02.5` or `0:01:02,500`."""
    if match := CLOCK.fullmatch(str(value).strip().replace(",", ".")):
        hours, minutes, seconds = (float(part or 0) for part in match.groups())
        if math.isfinite(total := 3600 * hours + 60 * minutes + seconds):
            return round(total, 9)
    raise InputError(f"{where}: {value!r} is not a time; write seconds, such as 62.5, or 1:02.5.")


def checked_event(event: Any, where: str) -> dict[str, Any]:
    """The event with its label and times in their standard form. With no `end`, it is an instant."""
    for field in ("label", "start"):
        if not isinstance(event, dict) or event.get(field) in (None, ""):
            raise InputError(f"{where}: the event has no {field}.")
    start = parse_seconds(event["start"], where)
    end = start if event.get("end") in (None, "") else parse_seconds(event["end"], where)
    if end < start:
        raise InputError(f"{where}: the event ends at {end} s, before its start at {start} s.")
    speaker = None if event.get("speaker") in (None, "") else str(event["speaker"])
    return event | {"label": normal_label(event["label"]), "start": start, "end": end, "speaker": speaker}
