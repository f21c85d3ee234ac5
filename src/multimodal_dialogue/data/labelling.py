"""The rule that derives events from timed words and dialogue acts. `docs/labels.md` states it in prose."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from .. import turns
from ..timeline import COMPETITIVE, COOPERATIVE, INTERRUPTION, UNSCORED, VERBAL_LISTENING, Event, Word

MIN_HELD = 1.0
MIN_LEFT = 0.3
OPENING = 2.0

FILLERS = frozenset("uh um er erm eh ah".split())
LISTENING_WORDS = frozenset(
    "mm mmm hmm hm mmhmm mhm uhhuh huh uhuh yeah yep yup yes okay ok kay right alright sure oh ah "
    "true exactly good great cool nice wow really i see that's all".split()
)
PHRASE_OPENERS = ("i", "that's")  # listening words only in company: "I see", "that's right"


@dataclass(frozen=True)
class Act:
    """What the rule needs to know of a dialogue act, whichever corpus it comes from."""

    listens: bool = False
    contests: bool = False
    supports: bool = False
    asks: bool = False
    broken_off: bool = False


@dataclass(frozen=True)
class ActWord(Word):
    """A word with the act that it belongs to, where one was annotated."""

    act: Act | None = None

    @property
    def spelling(self) -> str:
        return re.sub("[^a-z']", "", self.text.lower()).strip("'")


@dataclass(frozen=True)
class Spurt(turns.Spurt):
    """A spurt whose words carry their acts."""

    words: tuple[ActWord, ...]

    @property
    def is_acknowledgement(self) -> bool:
        only_opens = all(not word.act and word.spelling in PHRASE_OPENERS for word in self.words)
        if len(self.words) > 4 or only_opens:
            return False
        return all(word.act.listens if word.act else word.spelling in LISTENING_WORDS for word in self.words)

    @property
    def opening(self) -> list[Act]:
        return [word.act or Act() for word in self.words if word.start < self.start + OPENING]

    @property
    def opens_against(self) -> bool:
        return any(act.contests for act in self.opening)

    @property
    def opens_with(self) -> bool:
        return 2 * sum(act.supports for act in self.opening) >= len(self.opening)


@dataclass
class Meeting:
    """What every corpus recipe gives.

    Attributes:
        events: The rule's output.
        vocal_sounds: Laughs, coughs and the like, named by `text`.
    """

    name: str
    spurts: list[Spurt]
    events: list[Event] = field(default_factory=list)
    vocal_sounds: list[Word] = field(default_factory=list)

    @property
    def duration(self) -> float:
        return max((spurt.end for spurt in self.spurts), default=0.0)


def find_spurts(words: Iterable[ActWord]) -> list[Spurt]:
    """Group words into spurts, in order of onset."""
    return turns.spurts_of(words, Spurt)


def label_meeting(name: str, spurts: list[Spurt], vocal_sounds: Iterable[Word] = ()) -> Meeting:
    """Apply the rule to one meeting's spurts."""
    meeting = Meeting(name, spurts, vocal_sounds=list(vocal_sounds))
    holders = turns.floor_holders(spurts, (spurt.is_acknowledgement for spurt in spurts))
    for spurt, index in zip(spurts, holders, strict=True):
        if index is not None and (label := _label(spurt, holder := spurts[index])):
            likely = label == UNSCORED and not _answers(spurt, holder)
            meeting.events.append(Event(spurt.start, spurt.end, label, spurt.speaker, holder.speaker, likely))
    return meeting


def _answers(spurt: Spurt, holder: Spurt) -> bool:
    act = holder.words[-1].act
    return bool(act and act.asks and holder.end < spurt.start + turns.ANSWER_LEAD)


def _label(spurt: Spurt, holder: Spurt) -> str | None:
    overlaps = holder.end > spurt.start
    if spurt.is_acknowledgement:
        return None if _answers(spurt, holder) else VERBAL_LISTENING
    if not overlaps:
        return None
    substantial = sum(word.spelling not in FILLERS for word in spurt.words) >= 3
    if substantial and spurt.start - holder.start >= MIN_HELD and holder.end - spurt.start >= MIN_LEFT:
        return _interruption_type(spurt, holder)
    return UNSCORED


def _interruption_type(spurt: Spurt, holder: Spurt) -> str:
    if spurt.opens_against:
        return COMPETITIVE
    if spurt.opens_with:
        return COOPERATIVE
    last = holder.words[-1].act
    if last and last.broken_off and spurt.end > holder.end:
        return COMPETITIVE
    return INTERRUPTION
