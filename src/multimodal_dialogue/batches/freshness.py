"""Whether an output is up to date with its recording."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path

from ..errors import InputError
from ..formats.files import seen_from
from . import records
from .jobs import SOURCES, Job


def key_of(job: Job, settings: str) -> str:
    """Stands for everything but the files' contents that shapes a result."""
    options = {key: value for key, value in job.given.items() if key not in SOURCES}
    people = [list(held) for key in SOURCES if isinstance(held := job.given.get(key), dict)]
    files = [[path.stem if key != "media" else None for path in job.paths(key)] for key in SOURCES]  # may name people
    text = json.dumps([settings, options, people, files, job.names], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def about(job: Job, output: Path) -> records.Record:
    source, stamps = seen_from(output.parent, job.source), records.stamps(job.files())
    return {
        "source": source,
        "name": job.name,
        "stamps": stamps,
        "columns": job.columns,
        "person_columns": job.person_columns,
    }


def is_current(job: Job, output: Path, settings: str, can_complete: Callable[[], bool]) -> bool:
    """An output that someone has edited counts too, as long as what it was made from is the same."""
    record, files = records.read_record(output), job.files()
    if record.get("key") != key_of(job, settings) or "replaced" in record:
        return False
    if record.get("incomplete") and can_complete():
        return False
    if not output.is_file() or (record["checksum"] and not output.stat().st_size):
        return False
    if not records.has_same_inputs(record, files):
        return False
    if record | (known := about(job, output)) != record:  # moved or touched; next time, they need not be read
        records.write_record(output, record | known)
    return True


def check_own(job: Job, output: Path) -> None:
    """Raise if the output is about another recording."""
    record = records.read_record(output)
    another = output.exists() and record.get("source") not in (None, seen_from(output.parent, job.source))
    if another and not records.has_same_inputs(record, job.files()):
        raise InputError(f"{output} is about another recording; move it, or pass --overwrite to replace it.")
