"""ELAN's tab-delimited exports: a row per annotation with no header, or a column per tier."""

import re
from collections import defaultdict
from pathlib import Path
from statistics import median

from ..errors import InputError
from .annotations import as_seconds, normal_name, parse_seconds, parse_span
from .table import Row, Table, find_table
from .tiers import Annotation, Tier

TIME_COLUMN = re.compile(r"(begin time|end time|duration)(?: - (.*))?|file(?: path)?", re.IGNORECASE)
SHORTEST_IN_MILLISECONDS = 60  # whole numbers count milliseconds if a typical annotation lasts longer than this


def read_elan_table(path: Path, text: str) -> list[Tier]:
    """The tiers, or none if the text is no such export."""
    if table := find_table(path, text, lambda cells: cells != [] and cells[0].lower().startswith("begin time - ")):
        return _by_column(table)
    table = find_table(path, text, lambda cells: len(cells) > 3 and sum(map(bool, cells)) > 2)
    times = [as_seconds(cell) is not None for cell in table.header] if table else []
    if table and not times[0] and any(times[1:4]):
        return _by_row(path, [(f"{path}, first row", table.header), *table.rows])
    return []


def _by_column(table: Table) -> list[Tier]:
    kinds = [TIME_COLUMN.fullmatch(cell) for cell in table.header]
    unit = (kinds[0][2] if kinds[0] else "").lower()
    ends = [index for index, cell in enumerate(table.header) if cell.lower() == f"end time - {unit}"]
    if not ends:
        raise InputError(f"{table.path} has no end times; export it from ELAN again with them.")
    tiers = {index: Tier(name) for index, name in enumerate(table.header) if name and not kinds[index]}
    for where, cells in table.body():
        start, end = (time / (1000 if unit == "msec" else 1) for time in parse_span(cells[0], cells[ends[0]], where))
        for index, tier in tiers.items():
            if cells[index]:
                tier.annotations.append(Annotation(start, end, cells[index]))
    return list(tiers.values())


def _by_row(path: Path, rows: list[Row]) -> list[Tier]:
    """The columns are the tier, perhaps a participant, then start, end and duration in one or more units, then text."""
    width = max(len(cells) for _, cells in rows)
    columns = list(zip(*((cells + [""] * width)[:width] for _, cells in rows), strict=True))
    numeric = [
        2 * sum(bool(re.fullmatch(r"\d[\d:.,eE+-]*", cell)) for cell in column) > len(rows) for column in columns
    ]
    fractional = [any(re.search(r"[:.,]", cell) for cell in column) for column in columns]
    one_per_tier = len(set(zip(*columns[:2], strict=True))) == len(set(columns[0]))
    first = 2 if not numeric[1] or (one_per_tier and not fractional[1] and numeric[3] and width > 4) else 1
    last = next((index for index in range(first, width) if not numeric[index]), width - 1)
    chosen = [index for index in range(first, last) if fractional[index]]
    chosen = chosen if len(chosen) > 1 else list(range(first, last))
    times = [[parse_seconds(cells[index] if cells[index:] else "", at) for at, cells in rows] for index in chosen]
    if len(times) < 2:
        raise InputError(f"{path} needs a start and an end in each row.")
    starts, ends = times[0], next((column for column in times[1:] if column != times[0]), times[1])
    lengths = [end - start for start, end in zip(starts, ends, strict=True)]
    scale = 1000 if not fractional[chosen[0]] and median(lengths) > SHORTEST_IN_MILLISECONDS else 1
    annotations = defaultdict(list)
    for index, (where, cells) in enumerate(rows):
        span = parse_span(starts[index] / scale, ends[index] / scale, where)
        annotations[cells[0], cells[1] if first == 2 else ""].append(Annotation(*span, columns[last][index]))
    return [Tier(name, held, normal_name(participant)) for (name, participant), held in annotations.items()]
