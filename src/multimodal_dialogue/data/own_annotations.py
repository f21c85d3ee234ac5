"""A user's annotation files: which labels they code, and where."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ..batches.results import recording_name
from ..errors import InputError
from ..formats.annotations import normal_label, parse_span
from ..formats.event_files import read_events
from ..formats.event_tiers import NAME
from ..formats.files import read_json_value, read_text
from ..formats.table import TIMES, find_table, has_columns
from ..formats.tiers import EVENT_LABELS, Tier
from ..report.wording import clock
from ..timeline import CUES, NONVERBAL_LISTENING, UNSCORED, Span, family_of

logger = logging.getLogger(__name__)

ANNOTATED = "annotated"  # the label, or tier, that marks the stretches which were gone through
MARGIN = 3.0  # seconds beside an annotation that its coder surely heard
# A gap is taken for not annotated if it lasts this many seconds and this many usual gaps: at an end, and within.
LONG_AT_END, LONG_WITHIN = (30.0, 5), (60.0, 10)
UNCHECKED = 5  # this many unchecked events after the last checked one show that a review stopped there
BELIEVABLE = 4  # a file without a label coded it all the same, if fewer events than this were to be expected

Events = list[dict[str, Any]]


@dataclass
class Annotations:
    """One file's events.

    Attributes:
        families: Those that it has a tier or an entry for, even if empty.
        stated: The stretches that were annotated, if the file says so.
    """

    path: Path
    events: Events
    families: set[str]
    stated: list[Span] | None

    @classmethod
    def read(cls, path: Path) -> "Annotations":
        read = read_events(path)
        marks = [event for event in read if ANNOTATED in (event["label"], _tier_label(event))]
        stated = (
            Span.union([*(Span(mark["start"], mark["end"]) for mark in marks), *_listed_beside(path)], 1e-3) or None
        )
        if not stated and read.duration:
            stated = [Span(0, _reviewed_until(path, read) or read.duration)]
        families = {family_of(label) for label in read.analysed}
        return cls(path, [event for event in read if event not in marks], families, stated)

    def stretches(self, duration: float, usual_gap: float) -> list[Span]:
        """What was annotated. Unless the file says, that is all but the gaps that are too long to be chance."""
        if self.stated or not self.events:
            spans = self.stated or [Span(0, duration)]
            return [Span(span.start, min(span.end, duration)) for span in spans if span.start < duration]
        at_end, within = (max(least, count * usual_gap) for least, count in (LONG_AT_END, LONG_WITHIN))
        marked = Span.union((Span(event["start"], event["end"]) for event in self.events), within)
        edges = np.clip([(span.start - MARGIN, span.end + MARGIN) for span in marked], 0, duration)
        edges[0, 0] = edges[0, 0] if marked[0].start > at_end else 0
        edges[-1, 1] = edges[-1, 1] if duration - marked[-1].end > at_end else duration
        spans = [Span(float(start), float(end)) for start, end in edges]
        if spans != [Span(0, duration)]:
            used = ", ".join(f"{clock(span.start)} to {clock(span.end)}" for span in spans)
            way_out = f'mark what was gone through with the label "{ANNOTATED}" to say otherwise'
            logger.warning("%s seems annotated only from %s, so only that is used; %s.", self.path, used, way_out)
        return spans


def _listed_beside(path: Path) -> Iterator[Span]:
    for listing in (path.with_name(f"{recording_name(path)}.{name}.csv") for name in (ANNOTATED, "valid_regions")):
        if listing.is_file():
            if not (table := find_table(listing, read_text(listing), has_columns(TIMES["start"], TIMES["end"]))):
                raise InputError(f"{listing} has no header row with the columns start and end (in seconds).")
            yield from (Span(*parse_span(one["start"], one["end"], where)) for where, one in table.timed_records({}))


def _reviewed_until(path: Path, events: Events) -> float | None:
    """Where the work on a review page stopped, if it did."""
    checked = [event for event in events if event.get("review")] + list(read_json_value(path).get("rejected") or ())
    last = max((event["start"] for event in checked), default=np.inf)
    later = [event["start"] for event in events if event["start"] > last]
    if len(later) < UNCHECKED:
        return None
    logger.warning("%s was reviewed up to %s, so only that is used.", path, clock(last))
    return min(later)


def _tier_label(event: Mapping[str, Any]) -> str | None:
    """`laughter` for the tiers `Laughter` and `Ann - laughter`."""
    match = NAME.fullmatch(event.get("tier") or "")
    return normal_label(match["family"]) if match and match["family"] else None


def label_map(labels: Mapping[str, str] | Iterable[str]) -> dict[str, str]:
    """From `{"Lachen": "laughter"}`, or from items such as `sneeze` and `Lachen=laughter`."""
    items = [labels] if isinstance(labels, str) else labels
    pairs = items.items() if isinstance(items, Mapping) else ((i.split("=")[0], i.split("=")[-1]) for i in items)
    names = {normal_label(theirs): normal_label(ours) for theirs, ours in pairs}
    if not all([*names, *names.values()]):
        raise InputError(f"Name each label as it is in your files, or as yours=ours; not {labels!r}.")
    return names


def choose_labels(files: Sequence[Annotations], names: Mapping[str, str]) -> None:
    """Keep the standard labels and those in `names`, renamed. With no names, keep all but tiers of free text."""
    found = {name for file in files for event in file.events for name in (event["label"], _tier_label(event))}
    if absent := [name for name in names if name not in found]:
        some = ", ".join(sorted(filter(None, found), key=len)[:12])
        raise InputError(f"No annotation file has the label or tier {absent[0]!r}; they have {some or 'none'}.")
    prose = set() if names else _prose_tiers(files)
    known = {label: label for label in (*EVENT_LABELS, *names.values())} | dict.fromkeys(CUES, NONVERBAL_LISTENING)
    for file in files:
        kept = []
        for event in file.events:
            label, tier = event["label"], _tier_label(event) or ""
            chosen = names.get(label) or known.get(label) or names.get(tier)
            if not (chosen or names or event.get("tier") in prose):
                chosen = label
            if chosen:
                kept.append(event | {"label": chosen})
        file.families = {family_of(names.get(name) or known.get(name) or name) for name in file.families}
        file.events = kept
    if prose:
        logger.warning("These tiers hold free text, and are passed over: %s.", ", ".join(sorted(prose)))


def _prose_tiers(files: Sequence[Annotations]) -> set[str]:
    """Codes are short and recur; a transcript's words and a coder's notes do not."""
    texts = defaultdict(list)
    for event in (event for file in files for event in file.events if event.get("tier")):
        texts[event["tier"]].append(event["label"])
    return {
        tier
        for tier, own in texts.items()
        if not set(own) <= EVENT_LABELS
        and (
            Tier(tier).role in ("words", "speech")
            or len(set(own)) > max(8, len(own) ** 0.6)
            or np.mean([text.count("_") for text in own]) > 2
        )
    }


def usual_gap(files: Sequence[Annotations]) -> float:
    starts = (sorted(event["start"] for event in file.events) for file in files)
    gaps = [later - earlier for own in starts for earlier, later in pairwise(own)]
    return float(np.median(gaps)) if gaps else np.inf


def coded_families(files: Sequence[Annotations], seconds: Sequence[float]) -> list[list[str]]:
    """For each file, the families of which it marks every event. One that it lacks may just not have happened."""
    counts, times = defaultdict[str, int](int), defaultdict[str, float](float)
    for file, length in zip(files, seconds, strict=True):
        for family in {family_of(event["label"]) for event in file.events} - {UNSCORED}:
            counts[family] += sum(family_of(event["label"]) == family for event in file.events)
            times[family] += length
    coded = [
        sorted(
            family
            for family in counts
            if family in {*file.families, *(family_of(event["label"]) for event in file.events)}
            or counts[family] * length < BELIEVABLE * times[family]
            or not (file.events or file.families)
        )
        for file, length in zip(files, seconds, strict=True)
    ]
    for file, own in zip(files, coded, strict=True):
        if lacking := ", ".join(sorted(set(counts) - set(own))):
            logger.warning("%s has no %s, so it is taken as not coded for that.", file.path, lacking)
    return coded
