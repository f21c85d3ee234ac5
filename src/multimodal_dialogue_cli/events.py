"""`multimodal-dialogue events`."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich import box
from rich.table import Column, Table

from multimodal_dialogue import DialogueEvents, InputError
from multimodal_dialogue.formats.event_json import is_replaceable, write_json
from multimodal_dialogue.timeline import LABELS

from .detection import MEDIA, Detector, files_in
from .terminal import exit_status, printable, results


def run(inputs: Sequence[Path], output: str | None, detect: Detector, overwrite: bool) -> bool:
    """Analyse every recording that can be read, and say whether all could."""
    files = files_in(inputs, MEDIA)
    targets = _targets(files, output) if output else {}
    detect.pipeline  # noqa: B018  (a model that does not load is one error, not one for each file)

    def analyse(path: Path) -> bool:
        target = targets.get(path)
        if (
            target
            and path.exists()
            and target.exists()
            and target.stat().st_size
            and not (overwrite or is_replaceable(target, path))
        ):
            raise InputError(f"{target} was edited, or is not about {path}; pass --overwrite to replace it.")
        events = detect(path)
        if target:
            target.parent.mkdir(parents=True, exist_ok=True)
            write_json(events, target, path)
        _show(path, events)
        return True

    return not sum(exit_status(lambda: analyse(path)) for path in files)  # noqa: B023


def _targets(files: Sequence[Path], typed: str) -> dict[Path, Path]:
    """Where each recording's events go. Recordings of one name get their folder's name and their extension too."""
    output = Path(typed)
    if output.suffix and not (output.is_dir() or typed.endswith(("/", os.sep))):
        if output.suffix.lower() != ".json":
            raise InputError(f"{output} has an unknown format; give a .json file, or a folder.")
        if len(files) > 1:
            raise InputError(f"{output} can hold one recording, not {len(files)}; give a folder.")
        return {files[0]: output}
    if output.is_file():
        raise InputError(f"{output} is a file; give a .json file, or a folder.")
    names = {path: path.stem for path in files}
    for depth in range(1, max(len(path.absolute().parts) for path in files)):
        uses = Counter(name.lower() for name in names.values())
        names |= {path: "_".join(path.absolute().parts[1:][-depth:]) for path in files if uses[names[path].lower()] > 1}
    return {path: output / f"{name}.json" for path, name in names.items()}


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return (f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)) + f":{tenths / 10:04.1f}"


def _show(path: Path, events: DialogueEvents) -> None:
    count = f"{len(events) or 'no'} event{'s' * (len(events) != 1)}"
    results.print(f"{printable(path)}: {count} in {clock(events.duration)}", soft_wrap=True)
    if events:
        start, end, *figures = (
            Column(name, justify="right") for name in ("start", "end", "score", "type score", "overlap")
        )
        table = Table(start, end, "event", *figures, box=box.SIMPLE_HEAD, show_edge=False)
        for event in events:
            table.add_row(
                clock(event["start"]),
                clock(event["end"]),
                printable(event["label"]).replace("_", " "),
                f"{event['score']:.2f}",
                "" if event["type_score"] is None else f"{event['type_score']:.2f}",
                f"{event['overlap']:.1f} s",
            )
        results.print(table)
    if skipped := [label.replace("_", " ") for label in LABELS if label not in events.analysed]:
        results.print(f"Not analysed, as this model does not detect it: {', '.join(skipped)}.", soft_wrap=True)
