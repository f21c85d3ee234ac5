"""Transcripts as tables: `speaker,start,end,text` under a header, or one of ELAN's tab-delimited exports."""

from pathlib import Path
from statistics import median

from ..errors import InputError
from ..timeline import Utterance
from .annotations import normal_name, parse_span
from .elan_table import read_elan_table
from .files import read_text
from .table import SPEAKER, TIMES, find_table, has_columns
from .tiers import spoken_in

TEXT = ("text", "word", "words", "transcript", "transcription", "utterance", "content", "sentence", "token")
NAMES = {"speaker": (*SPEAKER, "name", "role", "channel"), "text": TEXT, "label": ("label",)}
SLOWEST_WORD = 30  # seconds; where a typical word lasts longer, the times are not seconds


def read_transcript_table(path: Path) -> list[Utterance]:
    text = read_text(path)
    table = find_table(path, text, has_columns(TIMES["start"], TEXT + NAMES["speaker"]))
    if not table:
        if tiers := read_elan_table(path, text):
            return spoken_in(tiers, path)
        raise InputError(f"{path} has no header row with the columns speaker, start, end and text.")
    columns = table.columns(NAMES | TIMES)
    if "label" in columns and "text" not in columns:
        raise InputError(f"{path} has a label column and no text column, so it holds events, not a transcript.")
    if not {"end", "duration"} & set(columns):
        raise InputError(f"{path} has no end column; overlaps show only where each row has a start and an end.")
    rows = [
        Utterance(
            *parse_span(row["start"], row.get("end"), where), normal_name(row.get("speaker")), row.get("text") or ""
        )
        for where, row in table.timed_records(NAMES)
    ]
    paces = [row.duration / len(row.text.split()) for row in rows if row.text]
    if paces and median(paces) > SLOWEST_WORD and all(row.start % 1 == row.end % 1 == 0 for row in rows):
        if table.header != ["start", "end", "text"]:  # Whisper's own table, which is in milliseconds
            raise InputError(f"{path} seems to count milliseconds; if so, name its columns start_ms and end_ms.")
        return [Utterance(row.start / 1000, row.end / 1000, None, row.text) for row in rows]
    return rows
