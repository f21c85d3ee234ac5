"""Finding saved event files by their recording's name, and giving corrected ones back what their format lost."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from ..formats.event_files import READ, read_events
from ..formats.tiers import EVENT_LABELS
from ..metrics.matching import pair_onsets
from ..timeline import DialogueEvents
from .plan import TABLES
from .records import digest, read_record

# A browser numbers the downloads that have one name.
NAME = re.compile(r"(?P<name>.*?)(?P<marked>\.events(?: ?\((?P<copy>\d+)\))?)?", re.IGNORECASE | re.DOTALL)


def _parts(path: Path) -> re.Match[str]:
    match = NAME.fullmatch(path.stem)
    assert match
    return match


def recording_name(path: Path) -> str:
    """`call` for `call.json`, `call.events.csv` and `call.events (2).json`."""
    return _parts(path)["name"]


def is_untouched_output(path: Path) -> bool:
    """A person's annotations stay theirs when this program saves them in another format."""
    record = read_record(path)
    return record.get("checksum") is not None and not record.get("corrected") and record["checksum"] == digest(path)


def is_event_file(path: Path) -> bool:
    """As opposed to media or a transcript, which may have the same extension."""
    if path.suffix.lower() not in READ or path.name in TABLES:
        return False
    if _parts(path)["marked"] or "rows" in read_record(path):
        return True
    try:
        events = read_events(path)
    except InputError as error:  # a faulty event file is still one, and its fault is told when it is read
        return not re.search('no header row|its "format_version"', str(error))
    tiered = any("tier" in event for event in events) and path.suffix.lower() != ".json"
    return not tiered or bool(EVENT_LABELS.intersection([*events.analysed, *(event["label"] for event in events)]))


@dataclass
class Results:
    """Looks up event files, listing each folder once."""

    folders: dict[Path, dict[str, list[Path]]] = field(default_factory=dict)

    def inside(self, folder: Path) -> dict[str, list[Path]]:
        """The files that may hold events, by their recording's name in lower case."""
        if folder not in self.folders:
            self.folders[folder] = {}
            for path in sorted(folder.glob("[!.]*")):
                if path.suffix.lower() in READ:
                    self.folders[folder].setdefault(recording_name(path).casefold(), []).append(path)
        return self.folders[folder]

    def named(self, folder: Path, name: str) -> list[Path]:
        """A recording's event files: the latest download first, then other people's work, then this program's own."""

        def rank(path: Path) -> tuple[bool, bool, int, bool]:
            parts, untouched = _parts(path), is_untouched_output(path)
            # Of our own files JSON holds the most. Among others', it is the least likely to have been corrected.
            later = (path.suffix.lower() == ".json") != (untouched or bool(parts["marked"]))
            return untouched, not parts["marked"], -int(parts["copy"] or 0), later

        return sorted(filter(is_event_file, self.inside(folder).get(name.casefold(), ())), key=rank)

    def with_original(self, path: Path, original: Path | None = None) -> DialogueEvents:
        """Read events. Only JSON holds talk times and what was analysed, so other files take those from the original.

        Args:
            original: The JSON result, or its folder. By default it is `<name>.json` beside the file, if that exists.
        """
        if not original or original.is_dir():
            beside = self.named(original or path.parent, recording_name(path))
            found = next((file for file in reversed(beside) if file.suffix.lower() == ".json"), None)
            if original and not found:
                raise InputError(f"{original} has no {recording_name(path)}.json.")
            original = found
        events = read_events(path, labels=())
        if path.suffix.lower() == ".json" or not original:
            return events
        first = read_events(original)
        analysed = list(dict.fromkeys([*first.analysed, *events.analysed]))
        reasons = {label: reason for label, reason in first.not_analysed.items() if label not in analysed}
        return DialogueEvents(
            _with_addressees(events, first), analysed, first.duration, first.people, reasons, first.type_rests_on
        )


def _with_addressees(events: DialogueEvents, original: DialogueEvents) -> DialogueEvents:
    """Tiers name no addressee. An event keeps the one it had while its speaker and roughly its onset stay the same."""
    for speaker in {event["speaker"] for event in events}:
        ours, theirs = ([event for event in side if event["speaker"] == speaker] for side in (events, original))
        for index, other in pair_onsets([e["start"] for e in ours], [e["start"] for e in theirs]).items():
            if "tier" in ours[index]:
                ours[index]["addressee"] = theirs[other]["addressee"]
    return events
