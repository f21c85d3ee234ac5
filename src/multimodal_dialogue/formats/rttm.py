"""Who spoke when, as diarizers write it."""

from pathlib import Path

from ..errors import InputError
from ..timeline import Utterance
from .annotations import normal_name, parse_seconds
from .files import read_text

NAME = 7  # SPEAKER recording channel start duration <NA> <NA> name <NA> <NA>


def read_rttm(path: Path) -> list[Utterance]:
    turns, recordings = [], set()
    for number, line in enumerate(read_text(path).split("\n"), 1):
        fields, where = line.split(), f"{path}, line {number}"
        if not fields or fields[0].upper() != "SPEAKER":
            continue
        if len(fields) <= NAME or not fields[2].strip("<>").isalnum() or fields[5][0].isdigit():
            raise InputError(f"{where}: a row is SPEAKER, recording, channel, start, duration, <NA>, <NA> and name.")
        start, length = (parse_seconds(field, where) for field in fields[3:5])
        name = " ".join(fields[NAME : max(len(fields) - 2, NAME + 1)])
        turns.append(Utterance(start, round(start + length, 9), normal_name(name), ""))
        recordings.add(fields[1].casefold())
    if len(recordings) > 1:
        raise InputError(f"{path} holds {len(recordings)} recordings; give each its own file.")
    return turns
