"""Any transcript, or one for each person, as one list of timed utterances."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..timeline import Transcript, Utterance
from .annotations import normal_name, spellings
from .eaf import read_eaf
from .markup import spoken
from .rttm import read_rttm
from .subtitles import read_subtitles
from .textgrid import read_textgrid
from .tiers import spoken_in
from .transcript_table import read_transcript_table
from .whisper_json import read_records, read_whisper_json

READERS: dict[str, Callable[[Path], list[Utterance]]] = {
    ".csv": read_transcript_table,
    ".tsv": read_transcript_table,
    ".txt": read_transcript_table,
    ".vtt": read_subtitles,
    ".srt": read_subtitles,
    ".json": read_whisper_json,
    ".eaf": lambda path: spoken_in(read_eaf(path), path),
    ".textgrid": lambda path: spoken_in([tier for tier in read_textgrid(path) if tier.timed], path),
    ".rttm": read_rttm,
}
SAME_TALK = 0.7  # the share of word pairs that two files have in common
FORMS = 'a path, a list of paths, {name: path}, or a list of {"speaker", "start", "end", "text"}'


def is_transcript(path: str | os.PathLike) -> bool:
    """Whether the file's extension is that of a transcript."""
    return Path(path).suffix.lower() in READERS


def read_transcript(source: Any) -> Transcript:
    """Read a path, a list of paths, `{name: path}`, or a list of `{"speaker", "start", "end", "text"}` dicts.

    Returns:
        An utterance for each word where the source times words, and otherwise for each cue, row or interval, sorted by
        `start`. The text is empty where the source only says who spoke when.
    """
    if isinstance(source, str | os.PathLike):
        source = [source]
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise InputError(f"A transcript is {FORMS}, not {type(source).__name__}.")
    entries = list(source.values() if isinstance(source, Mapping) else source)
    if entries and all(isinstance(entry, str | os.PathLike) for entry in entries):
        name = ", ".join(map(os.fspath, entries))
        if isinstance(source, Mapping):
            utterances = [said for person, path in source.items() for said in _own(normal_name(person), Path(path))]
        else:
            utterances = _joined(list({Path(entry).absolute(): Path(entry) for entry in entries}.values()))
    elif isinstance(source, Mapping):
        raise InputError(f"A transcript is {FORMS}, but this dict holds something other than paths.")
    else:
        name = "The transcript"
        utterances = _tidied(read_records(entries, name))
    if not utterances:
        raise InputError(f"{name} holds no timed speech.")
    return Transcript(name, sorted(_respelled(utterances), key=lambda said: (said.start, said.end)))


def _respelled(utterances: Sequence[Utterance]) -> list[Utterance]:
    names = spellings(said.speaker for said in utterances)
    return [
        said if names[said.speaker] == said.speaker else replace(said, speaker=names[said.speaker])
        for said in utterances
    ]


def _tidied(utterances: Sequence[Utterance]) -> list[Utterance]:
    return spoken(_respelled(utterances))


def _read(path: Path) -> list[Utterance]:
    if not is_transcript(path):
        raise InputError(f"{path} is not a transcript that can be read; those end in {', '.join(READERS)}.")
    return _tidied(READERS[path.suffix.lower()](path))


def _own(person: str | None, path: Path) -> list[Utterance]:
    utterances = _read(path)
    if len(names := {said.speaker for said in utterances if said.speaker}) > 1:
        raise InputError(f"{path} is given as the transcript of {person}, but it names {len(names)} speakers.")
    return [replace(said, speaker=person) for said in utterances]


def _joined(paths: Sequence[Path]) -> list[Utterance]:
    """Files that each hold one person, under one name or none, are different people."""
    files = [_read(path) for path in paths]
    _check_distinct(paths, files)
    names = [frozenset((said.speaker or "").casefold() for said in file) for file in files]
    uses, lone = Counter(names), len(files) > 1 and all(len(own) <= 1 for own in names)
    return [
        replace(said, speaker=person) if len(own) == 1 and (uses[own] > 1 or (lone and own == {""})) else said
        for file, own, person in zip(files, names, distinct_names(paths), strict=True)
        for said in file
    ]


def _check_distinct(paths: Sequence[Path], files: Sequence[Sequence[Utterance]]) -> None:
    """Two copies of one transcript would read as people who say everything at once."""
    texts = (re.findall(r"\w+", " ".join(said.text for said in file).lower()) for file in files)
    phrases = [set(pairwise(words)) for words in texts] if len(files) > 1 else []
    for (first, ours), (second, theirs) in combinations(zip(paths, phrases, strict=False), 2):
        if len(ours & theirs) > SAME_TALK * max(len(ours), len(theirs), 5):
            raise InputError(f"{first} and {second} hold the same talk; give only one of them.")


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """What differs between the files' names, or failing that their paths: `doctor` for `visit1_doctor.TextGrid`."""
    for texts in ([p.stem for p in paths], [str(p.absolute().with_suffix("")) for p in paths], list(map(str, paths))):
        if len({text.casefold() for text in texts}) == len(paths):
            break
    words = [re.split(r"([\W_]+)", text) for text in texts]
    before, after = (len(os.path.commonprefix([own[::step] for own in words])) for step in (1, -1))  # noqa: RUF071
    names = ["".join(own[before : len(own) - after]).strip(" _-.") for own in words]
    return names if all(names) and len(set(names)) == len(names) else texts
