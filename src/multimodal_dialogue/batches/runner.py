"""Running a task over many recordings."""

import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..parallel import small_in_parallel
from ..timeline import Progress
from . import records
from .freshness import about, check_own, is_current, key_of
from .jobs import Job
from .plan import Plan
from .tables import Failure, write_tables
from .warnings import Warnings
from .workers import Workers, balanced_shares, length

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Task:
    """What to do with each recording.

    Attributes:
        settings: The model and the options. When they change, outputs are made again.
        suffixes: The formats that `render` knows, in lower case.
        analyse: Gives a job's result, and reports seconds done and expected on the way.
        render: Gives the text of the output at a path.
        rows: Gives a result's rows of the summary table.
        is_incomplete: Whether a result lacks a part for want of something on this machine.
        can_complete: Whether that can now be had, so that such results are made again.
        is_small: Whether a job is to run on a worker thread beside others. It then reports no progress.
    """

    settings: Any
    suffixes: Sequence[str]
    analyse: Callable[[Job, Progress | None], Any]
    render: Callable[[Any, Job, Path], str]
    rows: Callable[[Any], list[dict[str, Any]]]
    is_incomplete: Callable[[Any], bool] = lambda result: False
    can_complete: Callable[[], bool] = lambda: True
    is_small: Callable[[Job], bool] = lambda job: False


@dataclass
class Outcome:
    """How many recordings were analysed, and were already done, and what went wrong."""

    analysed: int = 0
    skipped: int = 0
    errors: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Turn:
    """A job, and its `place` among the `total` of this process."""

    number: int
    job: Job
    outputs: list[Path]
    place: int
    total: int
    small: bool


class Batch:
    """A task, its recordings, and where their outputs go. Subclasses follow a run through the `on_` methods.

    Args:
        output: A folder, or for one recording a file whose extension is the format. With `None`, nothing is saved.
        formats: For a folder, the extensions of each recording's outputs.
        overwrite: Analyse everything again, and replace even files that someone has edited.
    """

    def __init__(
        self,
        task: Task,
        jobs: Iterable[Job],
        output: str | os.PathLike | None = None,
        formats: Sequence[str] = (),
        overwrite: bool = False,
    ) -> None:
        self.task, self.plan, self.overwrite, self.workers = task, Plan(jobs), overwrite, Workers()
        self._warnings = Warnings()
        self.file: Path | None = None
        self.folder: Path | None = None
        self.suffixes = [self._suffix(name) for name in dict.fromkeys(name.lower().lstrip(".") for name in formats)]
        self.settings = json.dumps(task.settings, sort_keys=True)
        if not len(self.plan):
            raise InputError("There are no recordings to analyse.")
        if output is None:
            return
        path = Path(output)
        if path.suffix and not (path.is_dir() or os.fspath(output).endswith(("/", os.sep))):
            if self.suffixes not in ([], [self._suffix(path.suffix[1:].lower())]):
                raise InputError(f"{path} has one format, its extension; give a folder to choose formats.")
            if len(self.plan) > 1:
                raise InputError(f"{path} can hold one recording, not {len(self.plan)}; give a folder.")
            if path.exists() and any(file.exists() and path.samefile(file) for file in self.plan.job(1).files()):
                raise InputError(f"{path} is an input; give the output another name.")
            self.file = path
        elif path.is_file():
            raise InputError(f"{path} is a file; give a name with an extension, or a folder.")
        else:
            self.folder, self.suffixes = path, self.suffixes or [".json"]
            self.plan.choose_names(path, self.suffixes)
        (self.folder or path.parent).joinpath(records.FOLDER).mkdir(parents=True, exist_ok=True)

    def on_progress(self, job: Job, done: float, total: int) -> None:
        """This process has done `done` of its `total` recordings, counting the part of the one in hand."""

    def on_result(self, job: Job, result: Any) -> None:
        """A recording was analysed."""

    def on_error(self, message: str) -> None:
        logger.error("%s", message)

    def run(self) -> Outcome:
        """Analyse what is not yet done. A recording that fails is reported, and the others go on."""
        outcome, failures = Outcome(), list[Failure]()
        share, outcome.skipped = self._share()
        try:
            with self._warnings.listening():
                for turn, save in small_in_parallel(self._begin, self._turns(share), lambda turn: turn.small):
                    if reason := self._finish(turn, save):
                        failures.append((turn.number, reason))
                        self.on_error(reason)
                    else:
                        outcome.analysed += 1
            failures, outcome.analysed = (
                sorted(self.workers.gather(failures)),
                sum(self.workers.gather([outcome.analysed])),
            )
        finally:  # after Ctrl-C too, the tables show what was done
            outcome.errors = [reason for _, reason in failures]
            if self.folder and self.workers.rank == 0:
                for refusal in write_tables(self.folder, self.suffixes[0], self.plan, failures, self.overwrite):
                    outcome.errors.append(refusal)
                    self.on_error(refusal)
        self.workers.gather([])  # the launcher ends every process as soon as one exits with an error
        return outcome

    def _suffix(self, name: str) -> str:
        if f".{name}" not in self.task.suffixes:
            raise InputError(
                f"{name!r} is an unknown format; give one of {', '.join(self.task.suffixes)}, or a folder."
            )
        return ".TextGrid" if name == "textgrid" else f".{name}"

    def outputs(self, number: int) -> list[Path]:
        if self.folder:
            return [self.folder / (self.plan.name(number) + suffix) for suffix in self.suffixes]
        return [self.file] if self.file else []

    def _share(self) -> tuple[list[int], int]:
        """The numbers of the jobs that this process is to do, and how many jobs are done already."""
        rank, count = self.workers.rank, self.workers.count
        due = self.workers.gather(
            [
                (length(job) if count > 1 else 0, number)
                for number, job in self.plan
                if number % count == rank and not self._is_done(number, job)
            ]
        )
        return sorted(balanced_shares(due, count)[rank]), len(self.plan) - len(due)

    def _is_done(self, number: int, job: Job) -> bool:
        outputs = self.outputs(number)
        return bool(outputs) and all(self._is_kept(job, output) for output in outputs)

    def _is_kept(self, job: Job, output: Path) -> bool:
        return not self.overwrite and is_current(job, output, self.settings, self.task.can_complete)

    def _turns(self, share: Sequence[int]) -> Iterator[_Turn]:
        for place, number in enumerate(share):
            job = self.plan.job(number)
            yield _Turn(
                number, job, self.outputs(number), place, len(share), len(share) > 1 and self.task.is_small(job)
            )

    def _begin(self, turn: _Turn) -> tuple[_Turn, Callable[[], None]]:
        """Analyse a recording, on any thread. What is returned saves it, or raises what went wrong."""
        try:
            return turn, self._analysed(turn)
        except Exception as error:
            return turn, partial(_raise, error)

    def _finish(self, turn: _Turn, save: Callable[[], None]) -> str | None:
        """The reason why the recording failed, if it did."""
        try:
            self.on_progress(turn.job, turn.place + 0.99, turn.total)
            save()
        except Exception as error:  # one recording must not end a night's work, whatever is wrong with it
            return _reason(turn.job, error)
        return None

    def _analysed(self, turn: _Turn) -> Callable[[], None]:
        job = turn.job

        def progress(seconds: float, expected: float | None) -> None:
            self.on_progress(job, turn.place + (min(seconds / expected, 0.99) if expected else 0), turn.total)

        outputs = [output for output in turn.outputs if not self._is_kept(job, output)]
        self._check(job, outputs)
        if not turn.small:
            progress(0, None)
        abouts = [about(job, output) for output in outputs]
        contents = list(map(records.digest, job.files())) if outputs else None
        warnings = self._warnings.anew()
        result = self.task.analyse(job, None if turn.small else progress)
        record = {
            "key": key_of(job, self.settings),
            "contents": contents,
            "rows": self.task.rows(result),
            "warnings": warnings.copy(),
            "incomplete": self.task.is_incomplete(result),
        }
        texts = [self.task.render(result, job, output) for output in outputs]

        def save() -> None:
            self._check(job, outputs)  # someone may have saved an edit meanwhile
            for output, text, source in zip(outputs, texts, abouts, strict=True):
                records.save(output, [text], record | source)
            self.on_result(job, result)

        return save

    def _check(self, job: Job, outputs: Sequence[Path]) -> None:
        for output in () if self.overwrite else outputs:
            records.check_replaceable(output)
            if output.exists() and records.read_record(output).get("corrected"):
                raise InputError(f"{output} holds someone's annotations; move it, or pass --overwrite to replace it.")
            if self.file:  # in a folder, each recording has a name of its own
                check_own(job, output)


def _raise(error: Exception) -> None:
    raise error


def _reason(job: Job, error: Exception) -> str:
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return text if any(str(path) in text for path in job.paths()) else f"{job.source}: {text}"
