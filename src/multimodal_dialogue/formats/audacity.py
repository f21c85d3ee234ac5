"""Audacity's label files: start, end and text, between tabs. The text is the label, then `(Ann -> Bo)`."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..timeline import DialogueEvents
from .annotations import checked_event

ROW = re.compile(r"\s*(\S+)\s*(\S*)\s*(.*?)\s*")
TEXT = re.compile(r"(?P<label>[^(]*?)\s*\((?P<speaker>.*?) -> (?P<addressee>.*)\)")


def event_caption(event: Mapping[str, Any]) -> str:
    people = " -> ".join(event.get(role) or "unknown" for role in ("speaker", "addressee"))
    return " ".join(f"{event['label']} ({people})".split())


def events_as_labels(events: DialogueEvents) -> str:
    return "".join(f"{event['start']:.6f}\t{event['end']:.6f}\t{event_caption(event)}\n" for event in events)


def label_events(path: Path, text: str) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(text.split("\n"), 1):
        if (row := ROW.fullmatch(line)) and row[1] != "\\":  # a backslash starts a label's range of frequencies
            fields = named.groupdict() if (named := TEXT.fullmatch(row[3].strip('"'))) else {"label": row[3].strip('"')}
            yield checked_event(fields | {"start": row[1], "end": row[2]}, f"{path}, line {number}")
