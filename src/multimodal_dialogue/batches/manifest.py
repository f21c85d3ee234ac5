"""A table that lists recordings: their files, their people, what to leave out, and columns to pass through."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..formats.annotations import normal_name
from ..formats.files import read_text
from ..formats.table import Table, column_name, find_table, has_columns
from .jobs import SOURCES, Job, named_paths, typed_names, typed_path, typed_stretches

COLUMNS = {
    "media": (
        *(f"{kind}{ending}" for kind in ("media", "video", "audio") for ending in ("", " file", " path")),
        *("path", "file path", "filepath", "file", "file name", "filename"),
    ),
    "tracks": ("tracks", "track", "track file", "track path"),
    "transcript": ("transcript", "transcripts", "transcript file", "transcript path"),
    "recording": ("recording", "recording id", "recording name"),
    "person": ("person", "speaker"),
    "names": ("names", "roles"),
    "exclude": ("exclude", "excluded", "leave out"),
    "num_speakers": ("num speakers", "number of speakers"),
    "channels": ("channels",),
    "audio_stream": ("audio stream",),
}
LISTS = ("tracks", "transcript", "names", "exclude")
is_header = has_columns([name for key in SOURCES for name in COLUMNS[key]])

Row = tuple[str, dict[str, str], dict[str, str]]  # where it stands, our cells, and the cells to pass through


def read_manifest(path: str | os.PathLike) -> Iterator[Job]:
    """A job for each row, or for each value of the `recording` column. Paths are relative to the manifest."""
    path = Path(path)
    if not (table := find_table(path, read_text(path), is_header)):
        raise InputError(f"{path} has no header row with a column named media, tracks or transcript.")
    groups: dict[str, list[Row]] = {}
    for where, cells, others in _rows(table):
        if name := cells.get("recording"):
            groups.setdefault(name.casefold(), []).append((where, cells, others))
        elif "person" in cells:
            raise InputError(f"{where}: a row about one person needs a recording column that says whose group it is.")
        else:
            yield _job([(where, cells, others)], path.parent)
    yield from (_job(rows, path.parent) for rows in groups.values())


def _rows(table: Table) -> Iterator[Row]:
    columns, header = table.columns(COLUMNS), [column_name(cell) for cell in table.header]
    if {"audio", "video"} <= {name.split()[0] for name in header if name in COLUMNS["media"]}:
        raise InputError(f"{table.path} has an audio and a video column; name the one to analyse media.")
    others = {index: name for index, name in enumerate(table.header) if name and index not in columns.values()}
    if len(set(others.values())) < len(others):
        raise InputError(f"{table.path} has two columns of one name.")
    for where, cells in table.body():
        ours = {name: cells[index] for name, index in columns.items() if cells[index]}
        yield where, ours, {name: cells[index] for index, name in others.items()}


def _items(cell: str, folder: Path) -> list[str]:
    whole = os.path.exists(typed_path(cell, folder))  # noqa: PTH110  (pathlib's raises on a long name)
    return [item.strip() for item in ([cell] if whole else re.split(r"[|;\n]", cell)) if item.strip()]


def _job(rows: list[Row], folder: Path) -> Job:
    where = rows[0][0]
    lists: dict[str, list[str]] = {key: [] for key in LISTS}
    single: dict[str, str] = {}
    for at, cells, _ in rows:
        for key, cell in cells.items():
            if key in LISTS:
                shared = sum(other.get(key) == cell for _, other, _ in rows) > 1
                owner = f"{cells['person']}=" if key in SOURCES and "person" in cells and not shared else ""
                lists[key] += [owner + item for item in _items(cell, folder) if owner + item not in lists[key]]
            elif key not in ("person", "recording") and single.setdefault(key, cell) != cell:
                raise InputError(f"{at}: this recording already has the {key} {single[key]!r}, and can have only one.")
    given: dict[str, Any] = {key: named_paths(lists[key], folder, where) for key in SOURCES[1:] if lists[key]}
    given |= {key: _option(key, cell, folder, where) for key, cell in single.items()}
    if not given.keys() & SOURCES:
        raise InputError(f"{where}: the recording has no media, tracks or transcript.")
    if lists["exclude"]:
        given["exclude"] = typed_stretches(lists["exclude"], where)
    names = [name for item in lists["names"] for name in item.split(",")]
    personal = {person: others for _, cells, others in rows if (person := normal_name(cells.get("person")))}
    values = {name: list(dict.fromkeys(row[2][name] for row in rows if row[2][name])) for name in rows[0][2]}
    columns = {name: " | ".join(cells) for name, cells in values.items()}
    personal = {
        person: {name: cell for name, cell in others.items() if len(values[name]) > 1}
        for person, others in personal.items()
    }
    return Job(given, rows[0][1].get("recording"), typed_names(names, where), columns, personal)


def _option(key: str, cell: str, folder: Path, where: str) -> str | int:
    if key == "media":
        return typed_path(cell, folder)
    if key == "channels":
        if cell.lower() not in ("separate", "mixed"):
            raise InputError(f"{where}: channels is separate or mixed, not {cell!r}.")
        return cell.lower()
    if not (match := re.fullmatch(r"([1-9]\d{0,3})(?:[.,]0+)?", cell)):
        raise InputError(f"{where}: {key} is a whole number from 1 up, not {cell!r}.")
    return int(match[1])
