"""Events in any format, by the file's extension."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..timeline import (
    COMPETITIVE,
    COOPERATIVE,
    CUES,
    INTERRUPTION,
    NONVERBAL_LISTENING,
    UNSCORED,
    DialogueEvents,
    family_of,
)
from .annotations import normal_label, spellings
from .audacity import event_caption, events_as_labels, label_events
from .eaf import read_eaf, tiers_as_eaf
from .elan_table import read_elan_table
from .event_json import json_content, json_text, read_json
from .event_table import events_as_table, is_header, table_events
from .event_tiers import SHORTEST, events_as_tiers, tier_events, tier_labels
from .files import read_text
from .subtitles import cues_as_webvtt
from .table import find_table
from .textgrid import read_textgrid, tiers_as_textgrid
from .tiers import EVENT_LABELS, Annotation, Tier

READ = (".json", ".csv", ".tsv", ".eaf", ".textgrid", ".txt")
WRITTEN = (*READ, ".vtt")


def events_as_text(events: DialogueEvents, path: Path, media: Sequence[Path] = (), name: str | None = None) -> str:
    """What the file at `path` would hold. An EAF links the `media`, and JSON keeps the recording's `name`."""
    match path.suffix.lower():
        case ".json":
            return json_text(json_content(events, name))
        case ".csv" | ".tsv" as suffix:
            return events_as_table(events, "," if suffix == ".csv" else "\t")
        case ".eaf":
            return tiers_as_eaf(events_as_tiers(events), media, path.parent)
        case ".textgrid":
            return tiers_as_textgrid(events_as_tiers(events), events.duration)
        case ".txt":
            return events_as_labels(events)
        case ".vtt":
            cues = (Annotation(e["start"], max(e["end"], e["start"] + SHORTEST), event_caption(e)) for e in events)
            return cues_as_webvtt(cues)
    raise InputError(f"{path} has an unknown format; end its name in {', '.join(WRITTEN)} or .html.")


def read_events(path: str | os.PathLike, labels: Collection[str] | None = None) -> DialogueEvents:
    """Read JSON, a table, an EAF, a TextGrid, ELAN's tab export or Audacity's labels.

    Labels are put in lower case with underscores, and events from tiers keep their `tier`. Only JSON stores `people`
    and `duration`, which is otherwise 0. Other formats count as `analysed` the families that have an event or a tier.

    Args:
        labels: Pass over the tiers, such as a transcript's, that hold none of these labels, no standard one and not
            their own name. `nod` and `smile` then become `nonverbal_listening`, unless they are listed.
    """
    path = Path(path)
    if path.suffix.lower() == ".json":
        events = read_json(path)
    else:
        listed, tiers = _annotations(path)
        events = DialogueEvents([*listed, *tier_events(tiers, path)], tier_labels(tiers))
    if labels is not None:
        events[:] = _coded(events, {*labels, *events.analysed, *EVENT_LABELS})
    if path.suffix.lower() != ".json":
        families = dict.fromkeys([*events.analysed, *(family_of(event["label"]) for event in events)])
        kinds = {INTERRUPTION: (COMPETITIVE, COOPERATIVE), UNSCORED: ()}
        events.analysed = [label for family in families for label in kinds.get(family, (family,))]
        names = spellings(event[role] for role in ("speaker", "addressee") for event in events)
        events[:] = [event | {role: names[event[role]] for role in ("speaker", "addressee")} for event in events]
    return events


def _annotations(path: Path) -> tuple[list[dict[str, Any]], list[Tier]]:
    """The file's events if it lists them, or else its tiers."""
    if (suffix := path.suffix.lower()) not in READ:
        raise InputError(f"{path} is not an event file that can be read; those end in {', '.join(READ)}.")
    if suffix in (".eaf", ".textgrid"):
        return [], read_eaf(path) if suffix == ".eaf" else read_textgrid(path)
    text = read_text(path)
    if table := find_table(path, text, is_header):
        return table_events(table), []
    if tiers := read_elan_table(path, text):
        return [], tiers
    if suffix == ".txt" and (events := label_events(path, text)) is not None:
        return events, []
    raise InputError(f"{path} has no header row with the columns label and start (in seconds).")


def _coded(events: DialogueEvents, known: Collection[str]) -> list[dict[str, Any]]:
    cues = {cue: {"label": NONVERBAL_LISTENING, "cue": cue} for cue in CUES if cue not in known}
    renamed = [event | cues.get(event["label"], {}) for event in events]
    named = (event for event in renamed if f"_{normal_label(event.get('tier'))}".endswith(f"_{event['label']}"))
    tiers = {event.get("tier") for event in [*named, *(event for event in renamed if event["label"] in known)]}
    if not (tiers or events.analysed):
        return renamed
    return [event for event in renamed if event.get("tier") is None or event["tier"] in tiers]
