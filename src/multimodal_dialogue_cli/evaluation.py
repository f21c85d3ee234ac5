"""`multimodal-dialogue evaluate`."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from rich.progress import track

from multimodal_dialogue import InputError
from multimodal_dialogue.batches import Finder
from multimodal_dialogue.batches.finding import expanded
from multimodal_dialogue.batches.results import Results, is_event_file, is_untouched_output, recording_name
from multimodal_dialogue.formats.event_files import read_events
from multimodal_dialogue.metrics import DialogueEventMetric, WindowAccuracy
from multimodal_dialogue.metrics.agreement import coder_agreement
from multimodal_dialogue.report.wording import clock, figure
from multimodal_dialogue.timeline import LABELS, UNSCORED, DialogueEvents, family_of

from .events import UNKNOWN, event_title
from .loading import load_pipeline
from .saved import save_table
from .terminal import counted, messages, print_table, say

ROWS = {
    "f1": "F1",
    "precision": "precision",
    "recall": "recall",
    "false_alarms_per_hour": "false alarms per hour",
    "window_accuracy": "window accuracy",
    "kappa": "Cohen's kappa",
}
SLACK = 1.0  # seconds by which an annotation may start after the sound ends
MOST_SHOWN = 20


class Comparison:
    """Each input's events, detected or read, beside those of its reference."""

    def __init__(
        self,
        inputs: Sequence[str],
        reference: Path | None,
        model: str | None,
        device: str | None,
        threshold: float | None,
    ) -> None:
        self.results = Results()
        self.files = list({path.absolute(): path for path in self._files(inputs)}.values())
        if reference and not reference.is_dir() and len(self.files) > 1:
            raise InputError(f"{reference} is not a folder, so it cannot annotate {len(self.files)} recordings.")
        self.sources = [self._reference_of(path, reference) for path in self.files]
        owners: dict[Path, Path] = {}
        for source, path in zip(self.sources, self.files, strict=True):
            if (first := owners.setdefault(source, path)) != path:
                raise InputError(f"{first} and {path} would both be scored against {source}; pass one, or rename it.")
            read_events(source)  # a faulty reference is told before hours are spent
        found = {path: self.results.with_original(path) for path in self.files if is_event_file(path)}
        if fresh := [path for path in self.files if path not in found]:
            detect = load_pipeline("events", model, device)
            for path in track(fresh, "Analysing", console=messages, transient=True, disable=not messages.is_terminal):
                found[path] = detect(path, threshold=threshold)
        self.found = [found[path] for path in self.files]
        self.references = list(map(_fitted, self.sources, self.found))

    def _files(self, inputs: Sequence[str]) -> Iterator[Path]:
        """A folder stands for its media or, failing that, for one event file of each recording."""
        for path in expanded(inputs):
            found = [] if path.is_dir() else [path]
            with suppress(InputError):
                found = found or [job.source for job in Finder()([path]) if "media" in job.given]
            for name in () if found else self.results.inside(path):
                named = self.results.named(path, name)
                found += (list(filter(is_untouched_output, named)) or named)[:1]
            if not found:
                raise InputError(f"{path} is a folder with no recordings or event files in it.")
            yield from found

    def _reference_of(self, path: Path, reference: Path | None) -> Path:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        if reference and not reference.is_dir():
            return reference
        folder, name = reference or path.parent, path.name if path.is_dir() else recording_name(path)
        stems = name, name.removesuffix(".words").removesuffix(".transcript")
        for file in (file for stem in stems for file in self.results.named(folder, stem)):
            # This program's own output beside a recording would only score itself.
            if not file.samefile(path) and (reference or not is_untouched_output(file)):
                return file
        raise InputError(f"{path} has no annotations in {folder}; name them {name}.events.csv, or pass --reference.")

    def figures(self) -> dict[str, Any]:
        analysed = [{family_of(label) for label in events.analysed} for events in self.found]
        families = sorted(set.intersection(*analysed))
        sides = {"predictions": self.found, "references": self.references, "families": families}
        figures = DialogueEventMetric().compute(**sides)
        agreement = coder_agreement(self.found, self.references, [events.duration for events in self.found], families)
        for family, more in WindowAccuracy().compute(**sides).items():
            figures[family] |= more | {"kappa": agreement["kappa_by_family"][family]}
        annotated = {family_of(event["label"]) for events in self.references for event in events}
        return figures | {
            "families": families,
            "agreement": {name: agreement[name] for name in ("kappa", "label_kappa", "paired")},
            "disagreements": [self._row(entry) for entry in agreement["disagreements"]],
            "recordings": len(self.files),
            "not_analysed": sorted(annotated - {*families, UNSCORED}),
        }

    def _row(self, entry: Mapping[str, Any]) -> dict[str, Any]:
        kind = entry["kind"].replace("first", "input").replace("second", "reference")
        row = {"recording": recording_name(self.files[entry["recording"]]), "start": entry["start"], "kind": kind}
        for side, event in (("input", entry["first"]), ("reference", entry["second"])):
            row |= {f"{side}_{name}": event and event.get(name) for name in ("label", "speaker")}
        return row

    def report(self, as_json: bool, disagreements: Path | None, overwrite: bool) -> bool:
        figures = self.figures()
        if as_json:
            print(json.dumps(figures, indent=2))
        else:
            _show(figures)
        if disagreements:
            save_table(disagreements, figures["disagreements"], overwrite, [*self.files, *self.sources])
        return True


def _fitted(source: Path, found: DialogueEvents) -> DialogueEvents:
    """Read a reference. A table or tiers state no length, nor what was looked for, so `found` may take them from it."""
    annotated = read_events(source, found.analysed)
    if not found.duration:
        found.duration = annotated.duration or max((event["end"] for event in [*found, *annotated]), default=0.0)
        found.analysed += [label for label in annotated.analysed if label not in found.analysed]
    for event in annotated:
        if (
            event["label"] not in {*LABELS, *found.analysed, *map(family_of, LABELS), UNSCORED}
            and not annotated.duration
        ):
            raise InputError(
                f"{source} has the label {event['label']!r}, which is none of {', '.join(found.analysed)}."
            )
        if event["start"] > found.duration + SLACK:
            raise InputError(
                f"{source} has an event at {event['start']:g} s, but the recording ends at {found.duration:.1f} s; "
                "check that it belongs to this recording and that its times are in seconds."
            )
    return annotated


def _show(figures: dict[str, Any]) -> None:
    families, agreement, disagreements = (figures[name] for name in ("families", "agreement", "disagreements"))
    rows = [
        [title, *(figure(figures[f], name, 0 if "hour" in name else 2) for f in families)]
        for name, title in ROWS.items()
    ]
    rows.append(
        ["hits, false alarms, misses", *("{hits}, {false_alarms}, {misses}".format(**figures[f]) for f in families)]
    )
    print_table(["", *(name.replace("_", " ") for name in families)], rows)
    for part, name in (("type", "balanced_accuracy"), ("speaker", "accuracy")):
        count = counted(figures[part]["events"], "event")
        say(f"{part.title()}, {name.replace('_', ' ')} over {count}: {figure(figures[part], name)}")
    say(f"Cohen's kappa over all labels: {figure(agreement, 'kappa')}")
    paired = counted(agreement["paired"], "event")
    say(f"Cohen's kappa over the {paired} that both marked: {figure(agreement, 'label_kappa')}")
    if figures["not_analysed"]:
        say(f"Annotated but not analysed: {', '.join(figures['not_analysed'])}")
    if figures["recordings"] > 1:
        say(f"In brackets: 95% bootstrap intervals over {figures['recordings']} recordings.")
    say("")
    more = f"; here are the first {MOST_SHOWN}, and --disagreements saves all" * (len(disagreements) > MOST_SHOWN)
    say(f"{counted(len(disagreements), 'disagreement').capitalize()}{more}.")
    if disagreements:
        shown = disagreements[:MOST_SHOWN]
        lines = ([row["recording"], clock(row["start"]), _side(row, "input"), _side(row, "reference")] for row in shown)
        print_table(["recording", "start", "input", "reference"], lines, right=["start"])


def _side(row: Mapping[str, Any], side: str) -> str:
    label = row[f"{side}_label"]
    return f"{event_title({'label': label})} by {row[f'{side}_speaker'] or UNKNOWN}" if label else "nothing"
