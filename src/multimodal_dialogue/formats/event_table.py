"""Annotations as a table with the columns `label` and `start`, and optionally `end`, `speaker` and `addressee`."""

from pathlib import Path
from typing import Any

from ..errors import InputError
from ..timeline import DialogueEvents
from .annotations import as_seconds, checked_event
from .files import read_text
from .table import SPEAKER, TIMES, Table, find_table, has_columns, table_text

FIGURES = ("score", "type_score", "overlap")
COLUMNS = ("label", "start", "end", "speaker", "addressee", *FIGURES, "cue")
NAMES = {"label": ("label", "event", "code"), "speaker": SPEAKER} | {
    name: (name.replace("_", " "),) for name in ("addressee", *FIGURES, "cue", "tier")
}
is_header = has_columns(NAMES["label"], TIMES["start"])


def read_table(path: Path) -> list[dict[str, Any]]:
    """Read events from a table with any usual separator. Rows above the header, and empty rows, are skipped."""
    if table := find_table(path, read_text(path), is_header):
        return table_events(table)
    raise InputError(f"{path} has no header row with the columns label and start (in seconds).")


def table_events(table: Table) -> list[dict[str, Any]]:
    return [
        checked_event(record | {name: as_seconds(record[name]) for name in FIGURES if name in record}, where)
        for where, record in table.timed_records(NAMES)
    ]


def events_as_table(events: DialogueEvents, separator: str = ",") -> str:
    return table_text(COLUMNS, events, separator)
