"""Transcripts as JSON: Whisper's and WhisperX's segments, the transformers pipeline's chunks, or a plain list."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..timeline import Utterance
from .annotations import filled_times, normal_name, parse_seconds, parse_span
from .files import read_json_value
from .markup import without_split_tags

LISTS = ("segments", "chunks", "utterances", "words")


def read_whisper_json(path: Path) -> list[Utterance]:
    content = read_json_value(path)
    if isinstance(content, dict):
        if "events" in content:
            raise InputError(f"{path} holds events, not a transcript.")
        if content.get("words") and "speaker" not in str(content.get("segments")):  # as OpenAI's service gives them
            content = content["words"]
        else:
            content = next((content[key] for key in LISTS if key in content), None)
    if not isinstance(content, list):
        raise InputError(f'{path} is not a transcript: it has no list of "segments".')
    return read_records(content, str(path))


def read_records(records: list[Any], name: str) -> list[Utterance]:
    """Read dicts with `start`, `end`, and perhaps `speaker`, `text` (or `word`) and timed `words`."""
    utterances = []
    for number, record in enumerate(records, 1):
        where = f"{name}, entry {number}"
        segment = _fields(record, where)
        words = [_fields(word, where) for word in segment["words"]] if isinstance(segment.get("words"), list) else []
        if any(word["start"] is not None for word in words):
            utterances += _words(segment, words, where)
        else:
            span = parse_span(segment["start"], segment["end"], where)
            text = segment["text"] or " ".join(word["text"] for word in words)
            utterances.append(Utterance(*span, segment["speaker"], text))
    return utterances


def _fields(record: Any, where: str) -> dict[str, Any]:
    if not isinstance(record, Mapping):
        raise InputError(f"{where} is not a dict with speaker, start, end and text.")
    # pandas gives NaN, which differs from itself, for an empty cell.
    given = {str(key).lower(): value for key, value in record.items() if value is not None and value == value}
    if isinstance(stamp := given.get("timestamp"), list | tuple) and len(stamp) == 2:
        given |= {"start": stamp[0], "end": stamp[0] if stamp[1] is None else stamp[1]}  # the last may have no end
    times = {key: parse_seconds(given[key], where) if key in given else None for key in ("start", "end")}
    text = str(given.get("text", given.get("word", "")))
    return given | times | {"speaker": normal_name(given.get("speaker")), "text": text}


def _words(segment: dict[str, Any], words: list[dict[str, Any]], where: str) -> list[Utterance]:
    """A word with no times shares the gap between its neighbours with any others in it."""
    edges = [segment["start"], *(word[key] for word in words for key in ("start", "end")), segment["end"]]
    edges = filled_times(edges, [index // 2 for index in range(len(edges))], where)
    texts = without_split_tags([word["text"] for word in words])
    return [
        Utterance(start, max(start, end), word["speaker"] or segment["speaker"], text)
        for word, text, start, end in zip(words, texts, edges[1::2], edges[2::2], strict=False)
    ]
