"""Events as ELAN's and Praat's tiers: one for each person and family, such as `Ann - interruption`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..timeline import CUES, INTERRUPTION, UNSCORED, DialogueEvents, family_of
from .annotations import checked_event, normal_label, normal_name
from .tiers import EVENT_LABELS, Annotation, Tier

SHORTEST = 0.001  # neither program can hold an instant on an interval tier
NAME = re.compile(r"(?:(?P<person>.*) - )?(?P<family>.*?)(?: \(\d+\))?", re.DOTALL)


def events_as_tiers(events: DialogueEvents) -> list[Tier]:
    """A tier cannot hold overlaps, so those go to further tiers: `Ann - interruption (2)`.

    Everyone has a tier for each family that was analysed, to add events to, even if it is empty.
    """
    people = dict.fromkeys([*events.people, *(event.get("speaker") for event in events)]) or [None]
    families = dict.fromkeys(map(family_of, events.analysed))
    layers = {(person, family): [list[Annotation]()] for person in people for family in families}
    for event in sorted(events, key=lambda event: event["start"]):
        start = round(event["start"], 3)
        annotation = Annotation(start, round(max(event["end"], start + SHORTEST), 3), event["label"])
        own = layers.setdefault((event.get("speaker"), family_of(event["label"])), [])
        if (free := next((layer for layer in own if not layer or layer[-1].end <= start), None)) is None:
            own.append([annotation])
        else:
            free.append(annotation)
    order = {person: index for index, person in enumerate(people)}
    return [
        Tier(_printable(f"{person} - {family}" if person else family) + f" ({number})" * (number > 1), layer, name)
        for (person, family), own in sorted(layers.items(), key=lambda item: order[item[0][0]])
        for name in [person and _printable(person)]
        for number, layer in enumerate(own, 1)
    ] or [Tier("events")]


def _printable(name: str) -> str:
    """XML cannot hold control characters."""
    return re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", name)


def tier_events(tiers: Sequence[Tier], path: Path) -> Iterator[dict[str, Any]]:
    """Every annotation as an event that keeps its `tier`. One with no text takes its label from the tier's name."""
    for tier in tiers:
        speaker, family = _parts(tier)
        for start, end, text in tier.annotations:
            event = {"label": text or family, "start": start, "end": end, "speaker": speaker, "tier": tier.name}
            yield checked_event(event, f"{path}, tier {tier.name!r} at {start} s")


def tier_labels(tiers: Sequence[Tier]) -> list[str]:
    """The families that have a tier, and so were looked for even if it is empty."""
    return [family for _, family in map(_parts, tiers) if family in EVENT_LABELS - {UNSCORED}]


def _parts(tier: Tier) -> tuple[str | None, str]:
    """Whose events a tier holds, and of what family."""
    match = NAME.fullmatch(tier.name)
    assert match
    family = normal_label(match["family"])
    if tier.participant or match["person"]:
        return tier.participant or normal_name(match["person"]), family
    labels = {normal_label(annotation.text) for annotation in tier.annotations}
    if family in EVENT_LABELS or family.removesuffix("s") in {*labels, INTERRUPTION, *CUES} or labels <= {""}:
        return None, family
    return tier.person, family
