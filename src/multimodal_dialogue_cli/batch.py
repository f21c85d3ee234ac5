"""Turning a request into jobs, and running them with one progress bar."""

import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from multimodal_dialogue import InputError
from multimodal_dialogue.batches import Batch, Finder, Job, Task, read_manifest
from multimodal_dialogue.batches.finding import is_manifest
from multimodal_dialogue.batches.jobs import named_paths, typed_names, typed_stretches
from multimodal_dialogue.batches.plan import TABLES
from multimodal_dialogue.formats.transcripts import is_transcript

from .options import Request
from .terminal import counted, messages, printable, say

QUIET_SECONDS = 0.5  # shorter work gets no progress bar


def jobs_of(request: Request, find: Finder) -> Iterator[Job]:
    exclude, names = typed_stretches(request.exclude, "--exclude"), typed_names(request.names, "--name")
    for job in _recordings(request, find):
        job.given, job.names = request.known | job.given, job.names or names
        if exclude:
            job.given["exclude"] = [*job.given.get("exclude", ()), *exclude]
        yield job


def _recordings(request: Request, find: Finder) -> Iterator[Job]:
    def given() -> Iterator[Job]:
        for typed in request.inputs:
            yield from read_manifest(typed) if is_manifest(Path(typed)) else find([typed])
        yield from read_manifest(request.manifest) if request.manifest else ()

    typed = {"tracks": ("--track", request.tracks), "transcript": ("--transcript", request.transcripts)}
    own = {key: named_paths(items, Path(), option) for key, (option, items) in typed.items() if items}
    if not own:
        yield from given()
        return
    job, *others = list(islice(given(), 2)) or [Job({})]
    if others or job.given.keys() & own:
        raise InputError("--track and --transcript go with one recording's media; list several in a manifest.")
    job.given |= own
    yield job


class ShownBatch(Batch):
    """Prints each result, unless there are many and they are saved."""

    show: Callable[[Job, Any], None]

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
        self.bar = Progress(*columns, TimeRemainingColumn(), console=messages, transient=True, redirect_stdout=False)
        self.line, self.began = self.bar.add_task(""), time.monotonic()

    def on_progress(self, job: Job, done: float, total: int) -> None:
        done = max(done, self.bar.tasks[0].completed)  # a video is read twice, for its sound and for its picture
        count = f"{int(done) + 1}/{total} " * (total > 1)
        self.bar.update(self.line, description=count + printable(job.title)[-30:], completed=done, total=total)
        if messages.is_terminal and self.workers.rank == 0 and time.monotonic() - self.began > QUIET_SECONDS:
            self.bar.start()

    def on_result(self, job: Job, result: Any) -> None:
        if not self.folder or len(self.plan) == 1:
            self.hide_bar()
            self.show(job, result)

    def hide_bar(self) -> None:
        if self.bar.live.is_started:
            self.bar.stop()

    def on_error(self, message: str) -> None:
        messages.print(printable(message))


def run_task(request: Request, task: Task, show: Callable[[Job, Any], None], scripts: bool = False) -> bool:
    """Analyse every recording that can be read, and say whether all could."""
    find = Finder(request.pair, scripts)
    batch = ShownBatch(task, jobs_of(request, find), request.output, request.formats, request.overwrite)
    batch.show, first = show, batch.workers.rank == 0
    if first and (unused := +find.passed_over):
        kinds = ", ".join(f"{count} {suffix or 'with no extension'}" for suffix, count in sorted(unused.items()))
        unpaired = not request.pair and any(is_transcript(f"a{suffix}") for suffix in unused)
        hint = " --transcripts-beside uses transcripts that are named after their media." * unpaired
        messages.print(printable(f"Other files in the folders are not used ({kinds}).{hint}"))
    try:
        outcome = batch.run()
    finally:
        batch.hide_bar()
    if first and batch.file and not outcome.errors:
        kept = f"{batch.file} was already made from this input, and is kept; --overwrite makes it again."
        say(kept if outcome.skipped else f"Saved {batch.file}.")
    elif first and batch.folder:
        failed = len(batch.plan) - outcome.analysed - outcome.skipped
        counts = f"{outcome.analysed} analysed, {outcome.skipped} already done, {failed} failed"
        tables = " and ".join(str(batch.folder / name) for name in TABLES[: 1 + bool(failed)])
        say(f"{counted(len(batch.plan), 'recording')}: {counts}. See {tables}.")
    return not outcome.errors
