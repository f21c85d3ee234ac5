"""Spans, words and events: plain data, in seconds on a recording's own clock."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

COMPETITIVE = "competitive_interruption"
COOPERATIVE = "cooperative_interruption"
VERBAL_LISTENING = "verbal_listening"
NONVERBAL_LISTENING = "nonverbal_listening"
LABELS = (COMPETITIVE, COOPERATIVE, VERBAL_LISTENING, NONVERBAL_LISTENING)

# Only annotations use these two: an interruption of unknown type, and an overlap that is neither hit nor false alarm.
INTERRUPTION = "interruption"
UNSCORED = "unscored"

FAMILIES = (INTERRUPTION, VERBAL_LISTENING, NONVERBAL_LISTENING)


def family_of(label: str) -> str:
    """Both types of interruption are one family; any other label is its own."""
    return INTERRUPTION if label in (COMPETITIVE, COOPERATIVE) else label


@dataclass(frozen=True, order=True)
class Span:
    """The half-open stretch `[start, end)`."""

    start: float
    end: float

    @property
    def duration(self) -> float:
        return self.end - self.start

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True)
class Word(Span):
    """A timed word."""

    speaker: str
    text: str


@dataclass(frozen=True)
class Event(Span):
    """An annotated event."""

    label: str
    speaker: str | None = None
    addressee: str | None = None


class DialogueEvents(list[dict[str, Any]]):
    """The events found in one recording, as plain dicts sorted by `start`.

    Attributes:
        analysed: The labels that this input allowed. A label missing here was not looked for.
        duration: Length of the recording in seconds.
        people: Talk time and time in view per named person. Empty when nobody could be named.
    """

    def __init__(
        self,
        events: Iterable[dict[str, Any]] = (),
        analysed: Iterable[str] = (),
        duration: float = 0.0,
        people: dict[str, dict[str, float | None]] | None = None,
    ) -> None:
        super().__init__(sorted(events, key=lambda event: event["start"]))
        self.analysed = list(analysed)
        self.duration = duration
        self.people = people or {}


def merge_spans(spans: Iterable[Span], gap: float = 0.0) -> list[Span]:
    """Join spans that touch, overlap or lie less than `gap` apart, in order of time."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and (span.start <= merged[-1].end or span.start - merged[-1].end < gap):
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, span.end))
        else:
            merged.append(Span(span.start, span.end))
    return merged
