"""WebVTT and SRT.

Cues are found by their time lines alone. webvtt-py and pysubs2 pass over cues that they cannot read, such as those
with Teams' short times or with no blank line between them.
"""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from ..errors import InputError
from ..timeline import Utterance
from .annotations import normal_name, parse_span
from .files import read_text
from .tiers import Annotation

EVENTS_HEADER = "WEBVTT - dialogue events"
TIME_LINE = re.compile(r"\s*(-?\d\S*?)\s*(?:-+|[\u2013\u2014])>\s*(\S*).*|\s*(\d+:\d\S*)\s+(?:\S+\s+)?(\d+:\d\S*)\s*")
VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^>]*)>", re.IGNORECASE)
STYLING = re.compile(r"</?(?:[ibu]|font)\b[^<>]*>", re.IGNORECASE)
PREFIX = re.compile(
    r"^(?:- ?|>> ?)?(?:\[(speaker[ _]?\w+)\]:?|\[([^\]\n]{1,60})\]:|([^:\uff1a\n]{1,60})(?::(?=\s|$)|\uff1a))",
    re.IGNORECASE | re.MULTILINE,
)


def read_subtitles(path: Path) -> list[Utterance]:
    text = read_text(path)
    if text.startswith(EVENTS_HEADER):
        raise InputError(f"{path} holds events, not a transcript.")
    cues = list(_cues(path, text))
    if any(VOICE.search(cue.text) for cue in cues):
        return [part for cue in cues for part in _parts(cue, VOICE.finditer(cue.text))]
    # "Note: ..." names nobody. Prefixes are names where most cues have one, or where they recur from the first cue on.
    named = [_name(match) if (match := PREFIX.match(cue.text)) else None for cue in cues]
    uses = Counter(filter(None, named))
    if 2 * uses.total() > len(cues) or (uses and named[0] and uses.total() >= 2 * len(uses)):
        later = (_name(match) for cue in cues for match in PREFIX.finditer(cue.text))
        uses.update(name for name in later if name and (name.istitle() or name.isupper()))
    else:
        uses.clear()
    parts = [part for cue in cues for part in _parts(cue, (m for m in PREFIX.finditer(cue.text) if _name(m) in uses))]
    if any(first == second for first, second in pairwise(part.speaker for part in parts if part.speaker)):
        return parts
    speaker = None  # the names mark only the changes of speaker
    return [Utterance(part.start, part.end, speaker := part.speaker or speaker, part.text) for part in parts]


def _cues(path: Path, text: str) -> Iterator[Annotation]:
    lines = text.split("\n")
    heads = [(index, match) for index, line in enumerate(lines) if (match := TIME_LINE.fullmatch(line))]
    for (index, match), (following, _) in pairwise([*heads, (len(lines), None)]):
        assert match
        body = [line.strip() for line in lines[index + 1 : following]]
        if following < len(lines) and body and (body[-1].isdigit() or (body[-2:-1] == [""] and any(body[:-2]))):
            body.pop()  # the next cue's number or name
        elif following < len(lines) and len(body) == 2 and not body[0] and " " not in body[1]:
            body.pop()
        blocks = re.split(r"\n\n+", "\n".join(body).strip())
        said = "\n".join(block for block in blocks if not re.match(r"(NOTE|STYLE|REGION)(\s|$)", block))
        span = parse_span(match[1] or match[3], match[2] or match[4], f"{path}, line {index + 1}")
        yield Annotation(*span, STYLING.sub("", said))


def _name(match: re.Match[str]) -> str | None:
    return normal_name(html.unescape(match[match.lastindex or 0]))


def _parts(cue: Annotation, names: Iterable[re.Match[str]]) -> Iterator[Utterance]:
    """Several voices in one cue follow each other, and share its time by the length of what they say."""
    parts: list[tuple[str | None, str]] = []
    speaker, position = None, 0
    for match in names:
        parts.append((speaker, cue.text[position : match.start()].strip()))
        speaker, position = _name(match), match.end()
    parts.append((speaker, cue.text[position:].strip()))
    total, done = sum(len(text) for _, text in parts), 0
    for speaker, text in parts:
        if text:
            start, end = (round(cue.start + (cue.end - cue.start) * at / total, 9) for at in (done, done + len(text)))
            done += len(text)
            yield Utterance(start, end, speaker, html.unescape(text))


def cues_as_webvtt(cues: Iterable[Annotation]) -> str:
    blocks = (f"{_stamp(start)} --> {_stamp(end)}\n{html.escape(text, quote=False)}\n" for start, end, text in cues)
    return "\n".join([EVENTS_HEADER + "\n", *blocks])


def _stamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
