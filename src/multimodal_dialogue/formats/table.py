"""Tables as people and spreadsheets save them, and as a spreadsheet can safely open them."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

from ..errors import InputError
from .annotations import parse_seconds

HEADER_WITHIN = 50
FORMULA = re.compile(r"'*\s*[=+\-@]")
TOTAL = re.compile(r"(?:grand )?totals?:?", re.IGNORECASE)
UNIT = re.compile(r"[ (\[-]+(?:in )?(?:(ms|msecs?|milliseconds?)|s|secs?|seconds?)\.?[)\]]?$")
TIMES = {
    "start": ("start", "start time", "starttime", "begin", "begin time", "onset", "tmin", "xmin"),
    "end": ("end", "end time", "endtime", "stop", "stop time", "offset", "tmax", "xmax"),
    "duration": ("duration", "dur"),
}
SPEAKER = ("speaker", "speaker name", "speaker id", "speaker label", "participant", "person", "who", "talker", "spk")
RECORDING = ("recording", "recording id", "meeting", "meeting id", "file", "file name", "filename", "call id")

Row = tuple[str, list[str]]  # where it stands, for messages, and its cells


@dataclass(frozen=True)
class Table:
    """A table from its first recognised row on. `rows` can be read once, and leaves out empty rows."""

    path: Path
    header: list[str]
    rows: Iterator[Row]

    def columns(self, names: Mapping[str, Sequence[str]]) -> dict[str, int]:
        """The position of each column that is there, under the first of its names that the header holds."""
        header, found = [column_name(cell) for cell in self.header], {}
        for column, choices in names.items():
            if name := next((choice for choice in choices if choice in header), None):
                if header.count(name) > 1:
                    raise InputError(f"{self.path} has more than one column named {name}.")
                found[column] = header.index(name)
        return found

    def body(self) -> Iterator[Row]:
        """The rows under the header, each as wide as it."""
        width = max(index for index, cell in enumerate(self.header) if cell) + 1
        header = [cell.lower() for cell in self.header[:width]]
        for where, cells in self.rows:
            if any(cells[width:]):
                raise InputError(f"{where}: the row has more cells than the header; quote any cell that holds a comma.")
            if [cell.lower() for cell in cells[:width]] != header:
                yield where, (cells + [""] * width)[:width]

    def timed_records(self, names: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, dict[str, Any]]]:
        """The named cells of each row of one recording, with `start` and any `end` in seconds."""
        columns, recordings, marks = self.columns({**names, **TIMES, "recording": RECORDING}), set(), {}
        units = {name: UNIT.search(self.header[columns[name]].replace("_", " ").lower()) for name in columns}
        for where, cells in self.body():
            if TOTAL.fullmatch(cells[0]) and columns.get("text") != 0:
                continue
            record: dict[str, Any] = {name: cells[index] or None for name, index in columns.items()}
            recordings |= {record.pop("recording", None)} - {None}
            for name in (name for name in TIMES if record.get(name)):
                if re.fullmatch(r"[1-9]\d?,\d{3}", record[name]):
                    marks["doubtful"] = f"{where}: {record[name]!r}"
                elif "." in record[name]:
                    marks["point"] = where
                scale = 1000 if (unit := units[name]) and unit[1] else 1
                record[name] = parse_seconds(record[name], where) / scale
            length = record.pop("duration", None)
            if "end" not in columns and None not in (length, record["start"]):
                record["end"] = round(record["start"] + length, 9)
            if len(marks) > 1:
                raise InputError(f"{marks['doubtful']} may hold thousands or decimals, as other times have a point.")
            yield where, record
        if len(recordings) > 1:
            raise InputError(f"{self.path} holds {len(recordings)} recordings; give each its own file.")


def column_name(cell: str) -> str:
    """`Start_Time (s)` is `start time`."""
    return UNIT.sub("", " ".join(cell.replace("_", " ").lower().split()).rstrip(":"))


def has_columns(*columns: Collection[str]) -> Callable[[list[str]], bool]:
    """Recognises a header that holds one of the names of each column."""
    return lambda cells: all(any(column_name(cell) in names for cell in cells) for names in columns)


def find_table(path: Path, text: str, is_first: Callable[[list[str]], bool]) -> Table | None:
    """The table that starts at the first row that `is_first` accepts, with whichever usual separator gives one."""
    for separator in "\t,;|":
        try:
            rows = _rows(path, text, separator)
            if header := next((cells for _, cells in islice(rows, HEADER_WITHIN) if is_first(cells)), None):
                return Table(path, header, rows)
        except InputError:  # before the header, a stray quote only shows that this is not the separator
            continue
    return None


def _rows(path: Path, text: str, separator: str) -> Iterator[Row]:
    # Many programs write tab-separated text with no quoting, so a quote there counts only around a whole cell.
    unquoted = separator == "\t" and re.search(r'(?:^|\t)"(?!(?:[^"\t]|"")*+" *(?:\t|$))', text, re.MULTILINE)
    quoting: Any = csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL
    reader = csv.reader(io.StringIO(text), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            cells = [cell[1:] if cell[:1] == "'" and FORMULA.match(cell) else cell for cell in map(str.strip, row)]
            if any(cells):
                yield f"{path}, line {reader.line_num}", cells
    except csv.Error as error:
        raise InputError(f"{path} has a stray quote by line {reader.line_num} ({error}).") from error


def _line(cells: Iterable[object], separator: str) -> str:
    """One row. Text that a spreadsheet would run as a formula gets an apostrophe, which reading takes off again."""
    line = io.StringIO()
    safe = (f"'{cell}" if isinstance(cell, str) and _is_formula(cell) else cell for cell in cells)
    csv.writer(line, delimiter=separator).writerow(safe)
    return line.getvalue()


def _is_formula(cell: str) -> bool:
    return bool(FORMULA.match(cell)) and not re.fullmatch(r"[-+]\d+[.,]?\d*", cell)


def table_lines(columns: Sequence[str], rows: Iterable[Mapping[str, Any]], separator: str = ",") -> Iterator[str]:
    """A whole table. Excel shows accents only after a byte order mark, so a table with accents gets one."""
    with SpooledTemporaryFile(2**22, "w+", encoding="utf-8", errors="replace", newline="") as held:
        plain = True
        for cells in chain([columns], ([row.get(column) for column in columns] for row in rows)):
            held.write(line := _line(cells, separator))
            plain &= line.isascii()
        held.seek(0)
        yield "" if plain else "\ufeff"
        yield from held


def table_text(columns: Sequence[str], rows: Iterable[Mapping[str, Any]], separator: str = ",") -> str:
    return "".join(table_lines(columns, rows, separator))
