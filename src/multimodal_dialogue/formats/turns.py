"""Who said what, with no times: a list of turns, a script, or a table."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..timeline import Utterance
from .annotations import normal_name
from .elan_table import read_elan_table
from .files import read_json_value, read_text
from .markup import spoken
from .table import TIMES, find_table, has_columns
from .transcript_table import NAMES, TEXT

WORDS_A_SECOND = 2.5
NAMED_LINE = re.compile(r"(?:[\[(]?[\d:.,]+[\])]?\s+)?(?P<speaker>[^\s:]+(?: [^\s:]+){0,2}):\s+(?P<text>.*)")


def are_timed(turns: Iterable[Any]) -> bool:
    return all(
        isinstance(turn, Mapping) and ("timestamp" in turn or None not in (turn.get("start"), turn.get("end")))
        for turn in turns
    )


def paced(turns: Iterable[Any], name: str) -> list[Utterance]:
    """Lay `{"speaker", "text"}` dicts, or strings, end to end at a usual pace."""
    said = []
    for number, turn in enumerate(turns, 1):
        turn = {"text": turn} if isinstance(turn, str) else turn
        if not isinstance(turn, Mapping) or not isinstance(turn.get("text", 0), str | None):
            raise InputError(f'{name}, turn {number} is not a dict with "text" and perhaps "speaker".')
        said.append(Utterance(number, number + 1, normal_name(turn.get("speaker")), turn["text"] or ""))
    utterances, time = [], 0.0
    for utterance in spoken(said):
        start, time = time, time + len(utterance.text.split()) / WORDS_A_SECOND
        utterances.append(Utterance(start, time, utterance.speaker, utterance.text))
    return utterances


def read_untimed(path: Path) -> list[Any] | None:
    """The turns of a JSON file, a table or a script of `Name: words` lines. `None` if it is a timed transcript."""
    if path.suffix.lower() == ".json":
        value = read_json_value(path)
        turns = value.get("turns") if isinstance(value, dict) else value
        return turns if isinstance(turns, list) and (turns is not value or not are_timed(turns)) else None
    if path.suffix.lower() not in (".txt", ".csv", ".tsv"):
        return None
    text = read_text(path)
    if table := find_table(path, text, has_columns(TEXT)):
        columns = table.columns(NAMES | TIMES)
        if "start" in columns and {"end", "duration"} & set(columns):
            return None
        if path.suffix.lower() != ".txt" or len(columns) > 1:  # in a script, a line may just say "Transcript"
            return [{name: cells[index] for name, index in columns.items()} for _, cells in table.body()]
    if path.suffix.lower() != ".txt" or read_elan_table(path, text):
        return None
    lines = filter(None, map(str.strip, text.splitlines()))
    return [match.groupdict() if (match := NAMED_LINE.fullmatch(line)) else line for line in lines]
