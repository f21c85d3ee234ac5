"""Annotations as a table with the columns `label` and `start`, and optionally `end`, `speaker` and `addressee`."""

import csv
import io
import re
from itertools import islice
from pathlib import Path
from typing import Any
from unicodedata import normalize

from charset_normalizer import from_bytes

from ..errors import InputError
from .annotations import checked_event, read_bytes

COLUMNS = ("label", "start", "end", "speaker", "addressee")
RECORDING_COLUMNS = ("meeting", "recording", "file")
HEADER_WITHIN = 50


def _column(cell: str) -> str:
    """`Start time (s)` is `start`."""
    return re.sub(r" ?(time)? ?(\(?\b(s|secs?|seconds)\.?\)?)?$", "", cell.replace("_", " ").strip().lower())


def read_table(path: Path) -> list[dict[str, Any]]:
    """Read events from a table with any usual separator. Rows above the header, and empty rows, are skipped."""
    text = str(from_bytes(read_bytes(path), threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")
    text = normalize("NFC", text)  # some systems store "ë" as two characters
    for separator in ",;\t|":
        rows = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True)
        header = None
        try:
            headers = ([_column(cell) for cell in row] for row in islice(rows, HEADER_WITHIN))
            if header := next((names for names in headers if {"label", "start"} <= set(names)), None):
                return _events(path, header, rows)
        except csv.Error as error:
            if header:  # before that, it only shows that this is not the separator
                raise InputError(f"{path} has a stray quote by line {rows.line_num} ({error}).") from error
    raise InputError(f"{path} has no header row with the columns label and start (in seconds).")


def _events(path: Path, header: list[str], rows: Any) -> list[dict[str, Any]]:
    if repeated := [name for name in COLUMNS if header.count(name) > 1]:
        raise InputError(f"{path} has more than one column named {repeated[0]}.")
    events, recordings, naming = [], set(), [name for name in RECORDING_COLUMNS if name in header]
    for row in rows:
        cells, where = [cell.strip() for cell in row], f"{path}, line {rows.line_num}"
        if not any(cells) or [_column(cell) for cell in cells] == header:
            continue
        if any(cells[len(header) :]):
            raise InputError(f"{where}: the row has more cells than the header; quote any cell that holds a comma.")
        named = dict(zip(header, cells, strict=False))
        recordings |= {named[name] for name in naming[:1] if named.get(name)}
        events.append(checked_event({name: named.get(name) or None for name in COLUMNS}, where))
    if len(recordings) > 1:
        raise InputError(f"{path} holds events of {len(recordings)} recordings; give each its own file.")
    return events
