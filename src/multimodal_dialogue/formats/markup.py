"""Telling a transcript's words from its tags, notes and marks."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..timeline import Utterance

SOUNDS = re.compile(
    r"\b(?:laugh|chuckl|giggl|cough|sigh|sniff|sneez|breath|inhal|exhal|throat|music|applau|nois|silence|pause|inaudible"
    r"|unintell|unclear|indistinct|cross.?talk|overlap|blank.audio|static|beep)|^[\d.,\s]*$|^x+$",
    re.IGNORECASE,
)
TAG = re.compile(r"</?(?:[A-Za-z]|\d+:)[^<>]*>|\{[^{}]*\}|\(\([^()]*\)\)|\u266a[^\u266a]*\u266a|[\u266a\u266b]|^>>")
ASIDE = re.compile(r"\(([^()]*)\)|\*([^*]*)\*")
BRACKETS = re.compile(r"\[([^\[\]]*)\]")
SILENCES = ("sil", "sp", "spn", "silent")  # as aligners mark them


def without_split_tags(words: Sequence[str]) -> list[str]:
    """Whisper times the halves of `[door slams]` as two words."""
    joined = "\0".join(word.replace("\0", "") for word in words)
    return BRACKETS.sub(lambda match: "\0" * match[0].count("\0"), joined).split("\0")


def spoken(utterances: Sequence[Utterance]) -> list[Utterance]:
    """The utterances in order, with only their words and punctuation. Those left with no word are dropped.

    A source with no text at all says who spoke when, and is kept whole.
    """
    ordered = sorted(utterances, key=lambda utterance: (utterance.start, utterance.end))
    if not any(utterance.text.strip() for utterance in ordered):
        return [replace(utterance, text="") for utterance in ordered]
    kept: list[Utterance] = []
    latest: dict[str | None, int] = {}
    overlaps = _marked_overlaps(ordered)
    for index, utterance in enumerate(ordered):
        text = _words(utterance.text, index in overlaps)
        if any(map(str.isalnum, text)) and text.lower() not in SILENCES:
            latest[utterance.speaker] = len(kept)
            kept.append(replace(utterance, text=text))
        elif re.fullmatch(r"[.,?!;:]", utterance.text.strip()) and utterance.speaker in latest:  # timed on its own
            before = kept[latest[utterance.speaker]]
            kept[latest[utterance.speaker]] = replace(before, text=before.text + text)
    return kept


def _marked_overlaps(ordered: Sequence[Utterance]) -> set[int]:
    """Conversation analysts bracket the words that two people say at once. Other brackets hold notes."""
    marked, running = set(), dict[str | None, int]()
    for index, utterance in enumerate(ordered):
        if any(not SOUNDS.search(inside) for inside in BRACKETS.findall(utterance.text)):
            for speaker, other in running.items():
                if speaker != utterance.speaker and ordered[other].overlaps(utterance):
                    marked |= {index, other}
            running[utterance.speaker] = index
    return marked


def _words(text: str, bracketed_words: bool) -> str:
    def unless_sound(match: re.Match[str]) -> str:
        return " " if SOUNDS.search(inside := match[match.lastindex or 0]) else inside

    text = ASIDE.sub(unless_sound, TAG.sub(" ", text))
    text = BRACKETS.sub(unless_sound if bracketed_words else " ", text)
    return re.sub(r" (?=[.,?!;:](?: |$))", "", " ".join(text.split())).lstrip(".,;: ") or text.strip()
