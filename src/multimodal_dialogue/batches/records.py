"""What is remembered of each output, in a hidden folder beside it: what it was made from, and what it held."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..formats.files import unfinished, write_pieces, write_text
from ..versions import RECORD_VERSION

FOLDER = ".multimodal-dialogue"

Record = dict[str, Any]


def record_path(output: Path) -> Path:
    return output.parent / FOLDER / f"{output.name}.record"


def read_record(output: Path) -> Record:
    """Empty if there is none that this release can read."""
    try:
        record = json.loads(record_path(output).read_bytes())
    except (OSError, ValueError):
        return {}
    return record if isinstance(record, dict) and record.get("format_version") == RECORD_VERSION else {}


def write_record(output: Path, record: Record) -> None:
    write_text(record_path(output), json.dumps(record | {"format_version": RECORD_VERSION}))


def digest(path: Path) -> str | None:
    """Of a file's content, or `None` if it is missing or empty."""
    try:
        with path.open("rb") as file:
            total = hashlib.sha256(first := file.read(2**16))
            while block := file.read(2**20):
                total.update(block)
    except OSError:
        return None
    return total.hexdigest()[:32] if first else None


def stamps(files: Iterable[Path]) -> list[list[int] | None]:
    """Sizes and times of change. While they stay the same, the files need not be read to know their content."""

    def stamp(file: Path) -> list[int] | None:
        try:
            status = file.stat()
        except OSError:
            return None
        return [status.st_size, status.st_mtime_ns]

    return list(map(stamp, files))


def has_same_inputs(record: Record, files: Sequence[Path]) -> bool:
    return "stamps" in record and (record["stamps"] == stamps(files) or record["contents"] == list(map(digest, files)))


def check_replaceable(output: Path) -> None:
    """Raise unless replacing the file loses nobody's work."""
    record = read_record(output)
    if digest(output) not in (None, record.get("checksum"), record.get("replaced")):
        cause = "was edited" if record else "was not written by this program"
        raise InputError(f"{output} {cause}; move it, or pass --overwrite to replace it.")


def save(output: Path, pieces: Iterable[str], record: Record) -> None:
    """The record goes first, and also knows the old content, so that a kill in between looks like no one's edit."""
    write_pieces(unfinished(output), pieces)
    checksum, old = digest(unfinished(output)), digest(output)
    write_record(output, record | {"checksum": checksum} | ({"replaced": old} if old not in (None, checksum) else {}))
    unfinished(output).replace(output)
    if old not in (None, checksum):
        write_record(output, record | {"checksum": checksum})
