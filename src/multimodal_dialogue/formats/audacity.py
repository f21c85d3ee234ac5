"""Audacity's label files: start, end and text, between tabs. The text is the label, then `(Ann -> Bo)`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..timeline import DialogueEvents
from .annotations import as_seconds, checked_event
from .table import find_table

TEXT = re.compile(r"(?P<label>[^(]*?)\s*\((?P<speaker>.*?) -> (?P<addressee>.*)\)")


def event_caption(event: Mapping[str, Any]) -> str:
    people = " -> ".join(event.get(role) or "unknown" for role in ("speaker", "addressee"))
    return " ".join(f"{event['label']} ({people})".split())


def events_as_labels(events: DialogueEvents) -> str:
    return "".join(f"{event['start']:.6f}\t{event['end']:.6f}\t{event_caption(event)}\n" for event in events)


def label_events(path: Path, text: str) -> list[dict[str, Any]] | None:
    """`None` if the text is no such file."""
    if not (table := find_table(path, text, lambda cells: len(cells) > 2 and all(cells[:2]))):
        return None if text.strip() else []
    if all(as_seconds(cell) is None for cell in table.header[:2]):
        return None
    events = []
    for where, (start, *cells) in [(f"{path}, first row", table.header), *table.rows]:
        if start != "\\":  # a backslash starts a label's range of frequencies
            caption = " ".join(" ".join(cells[1:]).split())
            fields = named.groupdict() if (named := TEXT.fullmatch(caption)) else {"label": caption}
            events.append(checked_event(fields | {"start": start, "end": "".join(cells[:1])}, where))
    return events
