"""The JSON event file."""

import json
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..timeline import DialogueEvents
from ..versions import EVENT_FILE_VERSION, check_version
from .annotations import checked_event, normal_label
from .files import read_json_value

REQUIRED: dict[str, Any] = {"format_version": int, "duration": int | float, "analysed": list, "events": list}


def json_content(events: DialogueEvents, recording: str | None = None) -> dict[str, Any]:
    return {
        "format_version": EVENT_FILE_VERSION,
        "recording": recording,
        "duration": events.duration,
        "analysed": events.analysed,
        "not_analysed": events.not_analysed,
        "type_rests_on": events.type_rests_on,
        "people": events.people,
        "events": list(events),
    }


def json_text(content: dict[str, Any]) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def read_json(path: Path) -> DialogueEvents:
    content = read_json_value(path)
    for key, kind in REQUIRED.items():
        if not isinstance(content, dict) or not isinstance(content.get(key), kind):
            raise InputError(f'{path} is not an event file: its "{key}" is missing or of the wrong type.')
        if key == "format_version":
            check_version(str(path), content[key], EVENT_FILE_VERSION)
    people, reasons = content.get("people") or {}, content.get("not_analysed") or {}
    if not (isinstance(reasons, dict) and isinstance(people, dict) and all(map(_is_times, people.values()))):
        raise InputError(f'{path} is not an event file: its "people" or "not_analysed" is of the wrong type.')
    events = [checked_event(event, f"{path}, event {number}") for number, event in enumerate(content["events"], 1)]
    analysed = map(normal_label, content["analysed"])
    return DialogueEvents(events, analysed, content["duration"], people, reasons, content.get("type_rests_on"))


def _is_times(times: Any) -> bool:
    return isinstance(times, dict) and all(isinstance(value, int | float | None) for value in times.values())
