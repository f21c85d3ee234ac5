"""`multimodal-dialogue summary` and `convert`, which work on saved event files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from multimodal_dialogue import InputError
from multimodal_dialogue.batches import Job, records
from multimodal_dialogue.batches.finding import expanded
from multimodal_dialogue.batches.results import Results, is_untouched_output, recording_name
from multimodal_dialogue.formats.table import table_text
from multimodal_dialogue.report.export import render_events
from multimodal_dialogue.summary import summarize

from .events import show_summary
from .terminal import counted, messages, printable, say


def save(path: Path, text: str, overwrite: bool, inputs: Iterable[Path], corrected: bool = False) -> None:
    if path.exists() and any(path.samefile(file) for file in inputs):
        raise InputError(f"{path} is an input; give the output another name.")
    if not overwrite:
        records.check_replaceable(path)
    records.save(path, [text], {"corrected": corrected})
    messages.print(printable(f"Saved {path}."))


def save_table(path: Path, rows: Sequence[Mapping[str, Any]], overwrite: bool, inputs: Iterable[Path]) -> None:
    separator = "," if path.suffix.lower() == ".csv" else "\t"
    save(path, table_text(list(dict.fromkeys(chain(["recording"], *rows))), rows, separator), overwrite, inputs)


def _event_files(inputs: Sequence[str], results: Results) -> Iterator[Path]:
    """A folder stands for one file of each recording, the corrected one if there is one."""
    for path in expanded(inputs):
        found = [path]
        if path.is_dir():
            found = [file for name in results.inside(path) for file in results.named(path, name)[:1]]
        if not found:
            raise InputError(f"{path} is a folder with no event files in it.")
        yield from found


def summarise(inputs: Sequence[str], original: Path | None, output: Path | None, overwrite: bool) -> bool:
    results, rows = Results(), []
    files = list(dict.fromkeys(_event_files(inputs, results)))
    if original and not original.is_dir() and len({recording_name(path) for path in files}) > 1:
        raise InputError(f"{original} is not a folder, so it cannot be the original of {len(files)} recordings.")
    for path in files:
        events = results.with_original(path, original)
        rows += [{"recording": recording_name(path), "file": str(path)} | row for row in summarize(events)]
        if not output or len(files) == 1:
            say(f"{path}: {counted(len(events), 'event')}")
            show_summary(events)
        if not events.duration:
            messages.print(printable(f"{path} holds no talk times, so it has no rates; --original gives them."))
    if output:
        save_table(output, rows, overwrite, files)
    return True


def convert(source: Path, output: Path, media: list[Path], original: Path | None, blind: bool, overwrite: bool) -> bool:
    if missing := [path for path in media if not path.exists()]:
        raise InputError(f"{missing[0]} does not exist.")
    events = Results().with_original(source, original)
    files = [file for path in media for file in Job({"media": str(path)}).playable()]
    text = render_events(events, output, files, media[0].name if media else recording_name(source), blind)
    save(output, text, overwrite, [source, *files], corrected=not is_untouched_output(source))
    return True
