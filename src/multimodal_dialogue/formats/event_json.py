"""The JSON event file."""

import hashlib
import json
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..timeline import DialogueEvents
from ..versions import EVENT_FILE_VERSION, check_version
from .annotations import checked_event, normal_label
from .files import read_bytes


def _checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def _identity(recording: Path | None) -> dict[str, Any] | None:
    """Tells recordings apart without giving their folders away."""
    return {"name": recording.name, "bytes": recording.stat().st_size} if recording else None


def write_json(events: DialogueEvents, path: Path, recording: Path | None = None) -> None:
    """Write the whole file or nothing."""
    content = {
        "format_version": EVENT_FILE_VERSION,
        "recording": _identity(recording),
        "duration": events.duration,
        "analysed": events.analysed,
        "people": events.people,
        "events": list(events),
    }
    text = json.dumps(content | {"checksum": _checksum(content)}, indent=2, ensure_ascii=False, allow_nan=False)
    unfinished = path.with_name(f".{path.name}.unfinished")
    unfinished.write_text(text + "\n", encoding="utf-8")
    unfinished.replace(path)


def is_replaceable(path: Path, recording: Path | None = None) -> bool:
    """Whether a file is as `write_json` left it for this recording, so that replacing it loses nobody's work."""
    try:
        content = json.loads(read_bytes(path))
    except ValueError:
        return False
    unedited = isinstance(content, dict) and content.pop("checksum", None) == _checksum(content)
    return unedited and content.get("recording") == _identity(recording)


def read_json(path: Path) -> DialogueEvents:
    data = read_bytes(path)
    try:
        content = json.loads(data)
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON ({error}).") from error
    kinds: dict[str, Any] = {"format_version": int, "duration": int | float, "analysed": list, "events": list}
    for key, kind in kinds.items():
        if not isinstance(content, dict) or not isinstance(content.get(key), kind):
            raise InputError(f'{path} is not an event file: its "{key}" is missing or of the wrong type.')
        if key == "format_version":
            check_version(str(path), content[key], EVENT_FILE_VERSION)
    events = [checked_event(event, f"{path}, event {number}") for number, event in enumerate(content["events"], 1)]
    return DialogueEvents(events, map(normal_label, content["analysed"]), content["duration"], content.get("people"))
