"""The pipelines as tasks of a batch."""

import logging
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..encoders.face_files import DETECTOR, LANDMARKER, FaceModelsUnavailable
from ..errors import InputError
from ..formats.event_files import WRITTEN
from ..formats.event_json import json_text
from ..formats.table import table_text
from ..pipelines.nonverbal import NO_MODELS
from ..report.export import render_events
from ..report.pages import style_page
from ..summary import summarize
from ..timeline import DialogueEvents, Progress
from ..versions import STYLE_FILE_VERSION
from .jobs import Job
from .records import digest
from .runner import Task

logger = logging.getLogger(__name__)

ROLES = ("speaker", "addressee")


def model_identity(pipeline: Any) -> list[Any]:
    """Changes when the checkpoint's files do, or this package's release."""
    config = pipeline.model.config
    folder = Path(config.name_or_path)
    if config.name_or_path and folder.is_dir():
        files = (file for pattern in ("*", "*/*") for file in sorted(folder.glob(pattern)))
        kept = (
            f for f in files if f.suffix in (".json", ".safetensors") and not f.parent.name.startswith("checkpoint-")
        )
        return [version("multimodal-dialogue"), *map(digest, kept)]
    return [version("multimodal-dialogue"), config.name_or_path, getattr(config, "_commit_hash", None)]


def event_task(detect: Any, blind: bool = False, **options: Any) -> Task:
    """Run a `dialogue-event-detection` pipeline with these keywords. With `blind`, review pages hold no answers."""

    def analyse(job: Job, progress: Progress | None) -> DialogueEvents:
        events = detect(job.given, progress=progress, **options)
        if not events.analysed:
            reasons = " ".join(dict.fromkeys(events.not_analysed.values()))
            logger.warning("Nothing could be analysed in %s. %s", job.title, reasons)
        return renamed(events, job.names, job.title)

    def render(events: DialogueEvents, job: Job, path: Path) -> str:
        return render_events(events, path, job.playable(), job.title, blind, job.given.get("audio_stream"))

    def rows(events: DialogueEvents) -> list[dict[str, Any]]:
        nobody = summarize(DialogueEvents([], events.analysed, people={"": {}}))[0] | {"person": None}
        return [{"duration": events.duration} | row for row in summarize(events) or [nobody]]

    def lacks_faces(events: DialogueEvents) -> bool:
        return NO_MODELS in events.not_analysed.values()

    def is_small(job: Job) -> bool:
        return detect.runs_beside_others(job.given, **options)

    settings = [model_identity(detect), options, blind]
    return Task(settings, (*WRITTEN, ".html"), analyse, render, rows, lacks_faces, _has_face_models, is_small)


def _has_face_models() -> bool:
    try:
        return all(file.read() for file in (DETECTOR, LANDMARKER))
    except FaceModelsUnavailable:
        return False


def style_task(classify: Any, **options: Any) -> Task:
    """Run a `speaking-style-classification` pipeline with these keywords. Its table has a row for each passage."""

    def analyse(job: Job, progress: Progress | None) -> dict[str, Any]:
        return classify(job.given, explain=True, progress=progress, **options)

    def cells(scores: list[dict[str, Any]]) -> dict[str, Any]:
        by_label = dict(sorted((entry["label"], entry["score"]) for entry in scores))
        return {"style": scores[0]["label"] if scores else None} | by_label

    def render(result: dict[str, Any], job: Job, path: Path) -> str:
        if path.suffix.lower() == ".html":
            return style_page(result, path, job.playable(), job.title)
        if path.suffix.lower() == ".json":
            return json_text({"format_version": STYLE_FILE_VERSION, "recording": job.title} | result)
        passages = [{"start": p["start"], "end": p["end"]} | cells(p["scores"]) for p in result["passages"]]
        return table_text(["start", "end", *cells(result["scores"])], passages)

    def rows(result: dict[str, Any]) -> list[dict[str, Any]]:
        return [{"duration": result["duration"]} | cells(result["scores"])]

    return Task([model_identity(classify), "style", options], (".json", ".csv", ".html"), analyse, render, rows)


def renamed(events: DialogueEvents, names: Mapping[str, str], title: str) -> DialogueEvents:
    """The same events with other names for people. A number stands for the channel or speaker of that number."""
    people = {*events.people, *(event[role] for event in events for role in ROLES if event.get(role))}
    known, new = {person.casefold(): person for person in people}, dict[Any, str]()
    for old, name in names.items():
        forms = [form.casefold() for form in (old, f"CHANNEL_{old}", f"SPEAKER_{old}")]
        if person := next((known[form] for form in forms if form in known), None):
            new[person] = name
        elif name not in people:
            found = ", ".join(sorted(people)) or "nobody"
            logger.warning("%s has no person %s to call %s; it has %s.", title, old, name, found)
    if len({new.get(person, person) for person in people}) < len(people):
        raise InputError(f"{title} would have two people of one name; give each a name of their own.")
    changed = (event | {role: new.get(event.get(role), event.get(role)) for role in ROLES} for event in events)
    times = {new.get(person, person): own for person, own in events.people.items()}
    return DialogueEvents(changed, events.analysed, events.duration, times, events.not_analysed, events.type_rests_on)
