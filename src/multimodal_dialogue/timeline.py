"""Spans, words and events: plain data, in seconds on a recording's own clock."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

COMPETITIVE = "competitive_interruption"
COOPERATIVE = "cooperative_interruption"
VERBAL_LISTENING = "verbal_listening"
NONVERBAL_LISTENING = "nonverbal_listening"
LABELS = (COMPETITIVE, COOPERATIVE, VERBAL_LISTENING, NONVERBAL_LISTENING)
CUES = ("nod", "smile")  # the model's labels for non-verbal listening

# Only annotations use these two: an interruption of unknown type, and an overlap that is neither hit nor false alarm.
INTERRUPTION = "interruption"
UNSCORED = "unscored"

SPURT_GAP = 0.5  # a pause this long ends a spurt of talk

Progress = Callable[[float, float | None], None]  # takes the seconds done, and those expected if known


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

    @staticmethod
    def union(spans: Iterable["Span"], gap: float = 0.0) -> list["Span"]:
        """The stretches that the spans cover, in order, with any that are less than `gap` apart joined."""
        joined: list[Span] = []
        for span in sorted(spans, key=lambda span: span.start):
            if joined and span.start - joined[-1].end < gap:
                joined[-1] = Span(joined[-1].start, max(joined[-1].end, span.end))
            else:
                joined.append(Span(span.start, span.end))
        return joined


@dataclass(frozen=True)
class Word(Span):
    """A timed word."""

    speaker: str
    text: str


@dataclass(frozen=True)
class Utterance(Span):
    """A word or more, as a transcript times it. The text is empty where only who spoke when is known."""

    speaker: str | None
    text: str


@dataclass(frozen=True)
class Transcript:
    """Utterances in order of `start`, and what messages call their source."""

    name: str
    utterances: list[Utterance]


@dataclass(frozen=True)
class Event(Span):
    """An annotated event.

    Attributes:
        likely_interruption: Set on an `unscored` overlap that is no prompt answer to a question. People label most of
            those as interruptions, so training takes them as soft positives.
    """

    label: str
    speaker: str | None = None
    addressee: str | None = None
    likely_interruption: bool = False


class DialogueEvents(list[dict[str, Any]]):
    """The events found in one recording, as plain dicts sorted by `start`.

    Attributes:
        analysed: The labels that this input allowed. A label missing here was not looked for.
        duration: Length of the recording in seconds.
        people: For each person: `talk_time`, `others_talk_time`, `turns`, `time_in_view` and `listening_in_view`
            (in view and not speaking). What was not measured is `None`.
        not_analysed: For each label that was not looked for, the reason.
        type_rests_on: What the types of interruptions were told from: `"words"`, or `"timing"`, which says far less.
    """

    def __init__(
        self,
        events: Iterable[dict[str, Any]] = (),
        analysed: Iterable[str] = (),
        duration: float = 0.0,
        people: dict[str, dict[str, float | None]] | None = None,
        not_analysed: dict[str, str] | None = None,
        type_rests_on: str | None = None,
    ) -> None:
        super().__init__(sorted(events, key=lambda event: event["start"]))
        self.analysed = list(analysed)
        self.duration = duration
        self.people = people or {}
        self.not_analysed = not_analysed or {}
        self.type_rests_on = type_rests_on
