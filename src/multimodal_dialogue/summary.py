"""What each person did in a conversation, and what was done to them."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from .timeline import INTERRUPTION, LABELS, NONVERBAL_LISTENING, UNSCORED, DialogueEvents, family_of


def as_result(events: Iterable[dict[str, Any]]) -> DialogueEvents:
    """A plain list, such as a filtered result, counts its own labels as analysed."""
    if isinstance(events, DialogueEvents):
        return events
    listed = list(events)
    return DialogueEvents(listed, dict.fromkeys(event["label"] for event in listed))


def summarize(events: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """A row for each person, of detected or corrected events. `None` marks what was not analysed or not measured.

    Each kind of event has the columns `<kind>_made`, `<kind>_received`, and the same `_per_minute`. The first kind is
    `interruption`, which counts all types together. Events made are per minute of the others' talk, and events received
    per minute of the person's own. Non-verbal listening is made per minute in view and not speaking.
    A label of your own has `_received` columns only if one of its events has an addressee.

    Events whose speaker is unknown are counted in a last row, whose `person` is `None`.
    """
    events = as_result(events)
    kinds = {kind for label in events.analysed for kind in (label, family_of(label))}
    columns = [INTERRUPTION, *LABELS, *sorted(kinds - {INTERRUPTION, UNSCORED, *LABELS})]
    scored = [event for event in events if event["label"] != UNSCORED]
    made, received = (
        Counter((event.get(role), kind) for event in scored for kind in {event["label"], family_of(event["label"])})
        for role in ("speaker", "addressee")
    )
    addressed = {INTERRUPTION, *LABELS, *(kind for name, kind in received if name is not None)}
    named = dict.fromkeys([*events.people, *(name for name, _ in [*made, *received] if name is not None)])

    def row(person: str | None) -> dict[str, Any]:
        times = events.people.get(person, {}) if person else {}
        cells = {"person": person} | {name: times.get(name) for name in ("talk_time", "turns", "time_in_view")}
        unheard = "talk_time" in times and times["talk_time"] is None  # a face that was tied to no voice
        for kind in columns:
            seen = kind == NONVERBAL_LISTENING
            unseen = bool(times) and not times.get("time_in_view")
            sides = (
                ("made", made, "listening_in_view" if seen else "others_talk_time", unseen if seen else unheard),
                ("received", received, "talk_time", unheard or person is None),
            )
            for side, counts, base, unknown in sides if kind in addressed else sides[:1]:
                count, seconds = counts[person, kind], times.get(base)
                known = count or (kind in kinds and not unknown)
                cells[f"{kind}_{side}"] = count if known else None
                cells[f"{kind}_{side}_per_minute"] = round(60 * count / seconds, 3) if known and seconds else None
        return cells

    return [row(person) for person in [*named, *([None] if any(name is None for name, _ in made) else [])]]
