"""How far two coders agree, or a model and a coder: Cohen's kappa, and where they differ."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..timeline import INTERRUPTION, UNSCORED, family_of
from .matching import TOLERANCE, EventRecord, families_in, match_events, pair_onsets

Pair = tuple[EventRecord | None, EventRecord | None]


def cohens_kappa(table: Mapping[tuple[Any, Any], float]) -> float | None:
    """From the count of each pair of answers. `None` where chance alone would give full agreement."""
    firsts, seconds = Counter[Any](), Counter[Any]()
    for (first, second), count in table.items():
        firsts[first] += count  # type: ignore[assignment]
        seconds[second] += count  # type: ignore[assignment]
    total, chance = firsts.total(), sum(firsts[answer] * seconds[answer] for answer in firsts)
    same = sum(count for (first, second), count in table.items() if first == second)
    return (total * same - chance) / (total**2 - chance) if total**2 > chance else None


def coder_agreement(
    firsts: Sequence[Sequence[EventRecord]],
    seconds: Sequence[Sequence[EventRecord]],
    durations: Sequence[float],
    families: Sequence[str] | None = None,
    tolerance: float = TOLERANCE,
) -> dict[str, Any]:
    """Compare two codings of each recording. Events pair up by their onsets, as in `DialogueEventMetric`.

    Kappa needs a count of the occasions on which both marked nothing. A recording has one occasion for each stretch of
    twice the tolerance, and each pair or lone event takes one of them.

    Returns:
        `kappa` over all labels and "nothing"; `kappa_by_family` for whether an event of the family is there;
        `label_kappa` over the `paired` events that both marked; and `disagreements`, each with the index of its
        `recording`, its `start`, its `kind`, and the `first` and `second` event, one of which may be `None`.
    """
    recordings = list(zip(firsts, seconds, strict=True))
    families = families_in(recordings) if families is None else families
    pairs = [list(_pairs(first, second, families, tolerance)) for first, second in recordings]
    labels = Counter(_labels(pair) for own in pairs for pair in own)
    paired = {answers: count for answers, count in labels.items() if None not in answers}
    labels[None, None] = max(round(sum(durations) / (2 * tolerance)) - labels.total(), 0)

    def presence(family: str) -> Counter:
        table = Counter[tuple]()
        for answers, count in labels.items():
            table[tuple(family_of(label or "") == family for label in answers)] += count
        return table

    return {
        "kappa": cohens_kappa(labels),
        "kappa_by_family": {family: cohens_kappa(presence(family)) for family in families},
        "label_kappa": cohens_kappa(paired),
        "paired": sum(paired.values()),
        "disagreements": [
            {"recording": index, "start": _start(pair), "kind": kind, "first": pair[0], "second": pair[1]}
            for index, own in enumerate(pairs)
            for names in [_names(recordings[index][0]) & _names(recordings[index][1])]
            for pair in sorted(own, key=_start)
            if (kind := _difference(pair, names))
        ],
    }


def _pairs(
    first: Sequence[EventRecord], second: Sequence[EventRecord], families: Sequence[str], tolerance: float
) -> Iterator[Pair]:
    """Within each family first. What is left may still be one event under two labels."""
    matchings = [match_events(first, second, family, tolerance) for family in families]
    yield from (hit for matching in matchings for hit in matching.hits)
    ours = [event for matching in matchings for event in matching.false_alarms]
    missed = [event for matching in matchings for event in matching.misses]
    excuses = [event["start"] for event in first if event["label"] == UNSCORED]
    excused = pair_onsets([event["start"] for event in missed], excuses, tolerance)
    theirs = [event for index, event in enumerate(missed) if index not in excused]
    crossed = pair_onsets([event["start"] for event in ours], [event["start"] for event in theirs], tolerance)
    taken = set(crossed.values())
    yield from ((event, theirs[crossed[index]] if index in crossed else None) for index, event in enumerate(ours))
    yield from ((None, event) for index, event in enumerate(theirs) if index not in taken)


def _labels(pair: Pair) -> tuple[str | None, str | None]:
    """An interruption of unknown type agrees with either type."""
    first, second = (event["label"] if event else None for event in pair)
    untyped = INTERRUPTION in (first, second) and family_of(first or "") == family_of(second or "")
    return (INTERRUPTION, INTERRUPTION) if untyped else (first, second)


def _start(pair: Pair) -> float:
    return min(event["start"] for event in pair if event)


def _names(events: Sequence[EventRecord]) -> set[str]:
    return {event["speaker"] for event in events if event.get("speaker")}


def _difference(pair: Pair, shared_names: set[str]) -> str | None:
    first, second = pair
    if first is None or second is None:
        return "only second" if first is None else "only first"
    if len(set(_labels(pair))) > 1:
        return "label"
    speakers = {first.get("speaker"), second.get("speaker")} - {None}
    return "speaker" if len(speakers) > 1 and speakers & shared_names else None
