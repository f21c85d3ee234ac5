"""A batch's recordings in order, each once and with a name of its own, kept on disk so that memory stays flat."""

import json
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..errors import InputError
from ..formats.files import seen_from
from .jobs import Job
from .records import has_same_inputs, read_record

TABLES = ("summary.csv", "failures.csv")
LONGEST_NAME = 200  # bytes, which leaves room for the endings within what file systems allow
DEPTH = 6


class Plan:
    """Iterating yields each job's number and the job, sorted by its first file. A job given twice counts once."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        self.store = sqlite3.connect("")  # a temporary file
        self.store.executescript(
            """CREATE TABLE given (source, identity UNIQUE, job);
            CREATE TABLE inputs (path PRIMARY KEY) WITHOUT ROWID;
            CREATE TABLE wanted (name PRIMARY KEY, uses) WITHOUT ROWID;
            CREATE TABLE names (number INTEGER PRIMARY KEY, name, folded UNIQUE);"""
        )
        for job in jobs:
            paths = [os.path.abspath(path) for path in job.paths()]  # noqa: PTH100  (also tidies "..")
            identity = json.dumps([paths, job.name, job.given.get("exclude"), job.given.get("audio_stream")])
            row = json.dumps(paths[0]), identity, json.dumps(vars(job))
            if self.store.execute("INSERT OR IGNORE INTO given VALUES (?, ?, ?)", row).rowcount:
                self.store.executemany("INSERT OR IGNORE INTO inputs VALUES (?)", [[_key(path)] for path in paths])
                self._want(job, 0)
        self.store.execute("CREATE TABLE jobs AS SELECT job FROM given ORDER BY source, identity")

    def __len__(self) -> int:
        return self.store.execute("SELECT count(*) FROM jobs").fetchone()[0]

    def __iter__(self) -> Iterator[tuple[int, Job]]:
        for number, job in self.store.execute("SELECT rowid, job FROM jobs ORDER BY rowid"):
            yield number, Job(**json.loads(job))

    def job(self, number: int) -> Job:
        return Job(**json.loads(self.store.execute("SELECT job FROM jobs WHERE rowid = ?", [number]).fetchone()[0]))

    def is_input(self, path: str | os.PathLike) -> bool:
        return bool(self.store.execute("SELECT 1 FROM inputs WHERE path = ?", [_key(path)]).fetchone())

    def name(self, number: int) -> str:
        return self.store.execute("SELECT name FROM names WHERE number = ?", [number]).fetchone()[0]

    def has_name(self, name: str) -> bool:
        return bool(self.store.execute("SELECT 1 FROM names WHERE folded = ?", [name.casefold()]).fetchone())

    def choose_names(self, folder: Path, suffixes: Sequence[str]) -> None:
        """Name each output after its recording.

        Recordings of one name get their extension too, then their folders. A recording keeps the name that it has from
        an earlier run, and never takes that of another.
        """
        for depth in range(DEPTH):
            if not self.store.execute("SELECT 1 FROM wanted WHERE uses > 1").fetchone():
                break
            for _, job in self:
                if self._uses(_name(job, depth)) > 1 and _name(job, depth + 1) != _name(job, depth):
                    self._want(job, depth + 1)
        for number, job in self:
            name = self._choose(job, folder, suffixes)
            self.store.execute("INSERT INTO names VALUES (?, ?, ?)", [number, name, name.casefold()])

    def _want(self, job: Job, depth: int) -> None:
        name = _name(job, depth).casefold()
        self.store.execute("INSERT INTO wanted VALUES (?, 1) ON CONFLICT DO UPDATE SET uses = uses + 1", [name])

    def _uses(self, name: str) -> int:
        return (self.store.execute("SELECT uses FROM wanted WHERE name = ?", [name.casefold()]).fetchone() or [0])[0]

    def _choose(self, job: Job, folder: Path, suffixes: Sequence[str]) -> str:
        free = None
        for count, name in enumerate(_names(job)):
            outputs = [folder / (name + suffix) for suffix in suffixes]
            if self.has_name(name) or any(path.name.lower() in TABLES or self.is_input(path) for path in outputs):
                continue
            record = next((record for record in map(read_record, outputs) if "source" in record), None)
            if record and (record["source"] == seen_from(folder, job.source) or job.name == record["name"] is not None):
                return name
            if self._uses(name) <= 1:
                if record and not (folder / record["source"]).exists() and has_same_inputs(record, job.files()):
                    return name  # the recording has moved
                free = free or (None if record else name)
            if free and count >= DEPTH:
                return free
        raise InputError(f"{job.source} shares its name with too many others; name them in a manifest.")


def _key(path: str | os.PathLike) -> bytes:
    return os.fsencode(os.path.abspath(path).casefold())  # noqa: PTH100


def _name(job: Job, depth: int) -> str:
    """`call`, then `call.wav`, then `monday_call.wav`."""
    if depth:
        parts = [*Path(os.path.abspath(job.source)).parts[1:], *filter(None, [job.name])]  # noqa: PTH100
        name = "_".join(parts[-depth:])
    else:
        name = job.title if job.name or job.source.is_dir() else job.source.stem
    name = re.sub(r'[\x00-\x1f/\\:*?"<>|\ud800-\udfff]|^\.', "_", name)
    return name.encode()[-LONGEST_NAME:].decode(errors="ignore")


def _names(job: Job) -> Iterator[str]:
    yield from (_name(job, depth) for depth in range(DEPTH + 1))
    yield from (f"{_name(job, DEPTH)}_{number}" for number in range(1, 10_000))
