"""`multimodal-dialogue evaluate`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.table import Table

from multimodal_dialogue import InputError
from multimodal_dialogue.formats.event_json import read_json
from multimodal_dialogue.formats.event_table import read_table
from multimodal_dialogue.metrics import DialogueEventMetric, WindowAccuracy
from multimodal_dialogue.timeline import INTERRUPTION, LABELS, UNSCORED, DialogueEvents, family_of

from .detection import MEDIA, Detector, files_in
from .terminal import printable, results

REFERENCE_ENDINGS = (".events.csv", ".events.tsv", ".csv", ".tsv", ".json")
ROWS = {
    "f1": "F1",
    "precision": "precision",
    "recall": "recall",
    "false_alarms_per_hour": "false alarms per hour",
    "window_accuracy": "window accuracy",
}
SLACK = 1.0  # seconds by which an annotation may start after the sound ends


def run(inputs: Sequence[Path], reference: Path | None, detect: Detector, as_json: bool) -> bool:
    files = files_in(inputs, MEDIA, {".json"})
    if reference and not reference.is_dir() and len(files) > 1:
        raise InputError(f"{reference} is not a folder, so it cannot annotate {len(files)} recordings.")
    sources = [_reference_of(path, reference) for path in files]
    owners: dict[Path, Path] = {}
    for source, path in zip(sources, files, strict=True):
        if (first := owners.setdefault(source, path)) != path:
            raise InputError(f"{first} and {path} would both be scored against {source}; pass one, or rename it.")
    references = [read_json(path) if _is_json(path) else read_table(path) for path in sources]
    found = [read_json(path) if _is_json(path) else detect(path) for path in files]
    for source, annotated, events in zip(sources, references, found, strict=True):
        _check_fit(source, annotated, events)
    families = sorted(set.intersection(*({family_of(label) for label in events.analysed} for events in found)))
    figures = DialogueEventMetric().compute(predictions=found, references=references, families=families)
    for family, more in WindowAccuracy().compute(predictions=found, references=references, families=families).items():
        figures[family] |= more
    annotated_families = {family_of(event["label"]) for events in references for event in events}
    figures |= {"recordings": len(files), "not_analysed": sorted(annotated_families - {*families, UNSCORED})}
    if as_json:
        print(json.dumps(figures, indent=2))
    else:
        _show(figures, families)
    return True


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _reference_of(path: Path, reference: Path | None) -> Path:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if reference and not reference.is_dir():
        return reference
    folder = reference or path.parent
    # A JSON file beside a recording is most likely this tool's own output, which would score itself.
    names = [path.stem + ending for ending in REFERENCE_ENDINGS if reference or ending != ".json"]
    held = {file.name.lower(): file for file in folder.iterdir() if file.absolute() != path.absolute()}
    if found := [held[name.lower()] for name in names if name.lower() in held]:
        return found[0]
    raise InputError(f"{path} has no annotations in {folder}; they would be in {names[0]}.")


def _check_fit(source: Path, annotated: Sequence[dict[str, Any]], events: DialogueEvents) -> None:
    known = sorted({*LABELS, *events.analysed, INTERRUPTION, UNSCORED})
    for event in annotated:
        if event["label"] not in known:
            raise InputError(f"{source} has the label {event['label']!r}, which is none of {', '.join(known)}.")
        if event["start"] > events.duration + SLACK:
            raise InputError(
                f"{source} has an event at {event['start']:g} s, but the recording ends at {events.duration:.1f} s; "
                "check that it belongs to this recording and that its times are in seconds."
            )


def _figure(figures: dict[str, Any], name: str) -> str:
    value, interval, digits = figures[name], figures[f"{name}_interval"], 0 if name.endswith("hour") else 2
    if value is None:
        return "n/a"
    return f"{value:.{digits}f}" + (
        " ({:.{digits}f} to {:.{digits}f})".format(*interval, digits=digits) if interval else ""
    )


def _show(figures: dict[str, Any], families: Sequence[str]) -> None:
    table = Table("", *(printable(name).replace("_", " ") for name in families), box=box.SIMPLE_HEAD, show_edge=False)
    for name, title in ROWS.items():
        table.add_row(title, *(_figure(figures[family], name) for family in families))
    table.add_row(
        "hits, false alarms, misses", *("{hits}, {false_alarms}, {misses}".format(**figures[f]) for f in families)
    )
    results.print(table)
    for part, name in (("type", "balanced_accuracy"), ("speaker", "accuracy")):
        figure = _figure(figures[part], name)
        results.print(f"{part.title()}, {name.replace('_', ' ')} over {figures[part]['events']} events: {figure}")
    if figures["not_analysed"]:
        results.print(f"Annotated but not analysed: {printable(', '.join(figures['not_analysed']))}")
    if figures["recordings"] > 1:
        results.print(f"In brackets: 95% bootstrap intervals over {figures['recordings']} recordings.")
