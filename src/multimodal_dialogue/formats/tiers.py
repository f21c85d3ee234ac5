"""The tiers of ELAN and Praat files, and which of them hold whose speech."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..timeline import INTERRUPTION, LABELS, UNSCORED, Utterance
from .annotations import normal_label, normal_name

EVENT_LABELS = frozenset((*LABELS, INTERRUPTION, UNSCORED))

# What a tier holds, by a word in its name. The rest of the name, if any, is the person.
WORDS = r"words?|tokens?|wd"
SPEECH = (
    r"utterances?|utt|phrases?|sentences?|text|transcripts?|transcription|tx|ort|ortho\w*|speech|turns?|chunks?|ipus?"
)
OTHER = (
    r"phones?|phonemes?|phonetic|phon|ipa|syllables?|syll|pitch|tones?|pos|syntax|gloss\w*|morph\w*|ref|ft"
    r"|translations?|(?:chunk)?language|notes?|comments?|markers?|noises?|silences|events?|topics?|tasks?|codes?"
    r"|gestures?|gaze|nods?|smiles?|laughter|interruptions?|backchannels?|(?:non.?)?verbal.listening"
)
ROLES = {
    role: re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", re.IGNORECASE)
    for role, pattern in (("other", OTHER), ("words", WORDS), ("speech", SPEECH))
}


class Annotation(NamedTuple):
    start: float
    end: float
    text: str


@dataclass
class Tier:
    """A named row of annotations.

    Attributes:
        parent: The tier that this one depends on.
        timed: False where the annotations only borrow the times of the parent's.
    """

    name: str
    annotations: list[Annotation] = field(default_factory=list)
    participant: str | None = None
    parent: "Tier | None" = field(default=None, repr=False, compare=False)
    timed: bool = True

    @property
    def role(self) -> str | None:
        return next((role for role, pattern in ROLES.items() if pattern.search(self.name)), None)

    @property
    def word_count(self) -> int:
        return sum(len(annotation.text.split()) for annotation in self.annotations)

    @property
    def person(self) -> str | None:
        """`Ann` for the tiers `Ann`, `Ann - words`, `tx@Ann` and `Ann (Utterance)`, and those that depend on them."""
        if self.participant or self.parent:
            return self.participant or (self.parent and self.parent.person) or None
        if not self.role:
            return normal_name(self.name)
        return normal_name(re.sub(r"\(\s*\)|\[\s*\]", "", ROLES[self.role].sub("", self.name)).strip(' -_@:./"'))


def spoken_in(tiers: Sequence[Tier], path: Path) -> list[Utterance]:
    """Each person's speech, from the one of their tiers that times it best."""
    people: dict[tuple[str, int], list[Tier]] = {}
    uses: Counter[str] = Counter()
    unowned = any(_holds_speech(tier) and not tier.person for tier in tiers)
    naming = next((tier for tier in tiers if unowned and _holds_names(tier)), None)
    for tier in (tier for tier in tiers if _holds_speech(tier) and tier is not naming):
        uses[tier.name] += not tier.participant  # Praat lets the tiers of several people have one name
        people.setdefault(((tier.person or "").casefold(), max(uses[tier.name], 1)), []).append(tier)
    if not people:
        names = ", ".join(repr(tier.name) for tier in tiers) or "none"
        raise InputError(f"{path} has no tier of speech (its tiers: {names}); name one after each speaker.")
    utterances = []
    for (_, number), own in people.items():
        most = max(tier.word_count for tier in own if tier.timed == any(other.timed for other in own))
        best = min(own, key=lambda tier: _rank(tier, most))
        speaker = best.person if number == 1 else f"{best.person or best.name} {number}"
        for tier in own:
            if normal_label(tier.name) == normal_label(best.name):
                utterances += [Utterance(start, end, speaker, text) for start, end, text in tier.annotations]
    turns = sorted(naming.annotations) if naming else []
    return [_named(utterance, turns) for utterance in utterances] if turns else utterances


def _holds_names(tier: Tier) -> bool:
    """Some files keep everyone's words on one tier, and who says them on another."""
    short = all(len(annotation.text.split()) <= 3 for annotation in tier.annotations)
    return short and bool(tier.annotations) and tier.name.strip().lower() in ("speaker", "speakers", "who")


def _named(utterance: Utterance, turns: Sequence[Annotation]) -> Utterance:
    middle = (utterance.start + utterance.end) / 2
    turn = turns[bisect_right(turns, middle, key=lambda turn: turn.start) - 1]
    inside = not utterance.speaker and turn.start <= middle <= turn.end
    return replace(utterance, speaker=normal_name(turn.text)) if inside else utterance


def _holds_speech(tier: Tier) -> bool:
    coded = sum(normal_label(annotation.text) in EVENT_LABELS for annotation in tier.annotations)
    return 2 * coded < len(tier.annotations) and tier.role != "other" and bool(tier.role or not tier.parent)


def _rank(tier: Tier, most_words: int) -> tuple[bool, ...]:
    """Lowest for a tier that has text and times of its own, covers the talk, and times it by word."""
    count = tier.word_count
    return not count, not tier.timed, 2 * count < most_words, tier.role != "words", tier.role != "speech"
