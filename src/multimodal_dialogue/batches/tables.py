"""The two tables of an output folder: a row for each recording and person, and a row for each failure."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..errors import InputError
from ..formats.table import table_lines
from .plan import TABLES, Plan
from .records import FOLDER, Record, check_replaceable, read_record, save

Failure = tuple[int, str]  # a job's number, and the reason


def write_tables(folder: Path, suffix: str, plan: Plan, failures: Sequence[Failure], overwrite: bool) -> list[str]:
    """The summary covers every output in the folder, those of earlier runs too. Returns why a table was left alone."""
    (folder / FOLDER).mkdir(parents=True, exist_ok=True)
    failed = ({"recording": plan.name(n), "input": str(plan.job(n).source), "reason": why} for n, why in failures)
    refusals = []
    with FileLock(folder / FOLDER / "tables.lock"):  # separate runs may share a folder
        summary = _sorted(_summary_rows(folder, suffix, plan, {number for number, _ in failures}))
        for name, (columns, rows) in zip(TABLES, (summary, (["recording", "input", "reason"], failed)), strict=True):
            try:
                if not overwrite or plan.is_input(folder / name):
                    check_replaceable(folder / name)
            except InputError as error:
                refusals.append(str(error))
            else:
                save(folder / name, table_lines(columns, rows), {})
    return refusals


def _summary_rows(folder: Path, suffix: str, plan: Plan, failed: set[int]) -> Iterator[tuple[str, list[Any]]]:
    for number, job in plan:
        name = plan.name(number)
        if number not in failed and "rows" in (record := read_record(folder / (name + suffix))):
            yield name, _rows(name, record | {"columns": job.columns, "person_columns": job.person_columns})
    with os.scandir(folder / FOLDER) as entries:
        for entry in entries:
            output = entry.name.removesuffix(".record")
            name = output.rpartition(".")[0]
            if (
                not plan.has_name(name)
                and (folder / output).exists()
                and "rows" in (record := read_record(folder / output))
            ):
                yield name, _rows(name, record)


def _rows(name: str, record: Record) -> list[dict[str, Any]]:
    """A recording with nobody in it still has a row."""
    rows = []
    for cells in record["rows"] or [{}]:
        row = {"recording": name, **cells, "warnings": " ".join(record["warnings"])}
        passed = record["columns"] | record["person_columns"].get(cells.get("person"), {})
        rows.append(row | {f"manifest_{key}" if key in row else key: cell for key, cell in passed.items()})
    return rows


def _sorted(recordings: Iterable[tuple[str, list[Any]]]) -> tuple[list[str], Iterator[Mapping[str, Any]]]:
    """All the columns that any row has, and the rows by recording. They wait on disk meanwhile."""
    store, columns = sqlite3.connect(""), {"recording": None}
    store.execute("CREATE TABLE recordings (name PRIMARY KEY, rows)")
    for name, rows in recordings:
        store.execute("INSERT OR IGNORE INTO recordings VALUES (?, ?)", [name, json.dumps(rows)])
        columns |= dict.fromkeys(chain(*rows))
    held = store.execute("SELECT rows FROM recordings ORDER BY name")
    return list(columns), (row for (rows,) in held for row in json.loads(rows))
