"""The forms in which a caller can hand over one recording."""

import io
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError
from ..timeline import Span
from .audio import AudioReader

KEYS = ("media", "raw", "array", "sampling_rate", "exclude")
UNREAD_KEYS = ("transcript", "tracks")  # refused, where other columns of a dataset are passed over
FORMS = 'a path, {"media": path} or {"raw": samples, "sampling_rate": rate}'


@dataclass(frozen=True)
class Recording:
    """A recording's sound, and the stretches of it to leave out."""

    audio: AudioReader
    exclude: list[Span] = field(default_factory=list)

    @classmethod
    def from_input(cls, given: Any) -> "Recording":
        if hasattr(given, "read"):
            given = given.read()
        if isinstance(given, bytes):
            return cls(AudioReader(io.BytesIO(given)))
        if isinstance(given, str | os.PathLike):
            return cls(AudioReader(given))
        if not isinstance(given, Mapping):
            raise InputError(f"A recording is {FORMS}, not {type(given).__name__}.")
        given = {key: value for key, value in given.items() if value is not None}
        if unknown := [key for key in given if key not in (*KEYS, "path")]:  # `datasets` puts "path" beside "array"
            raise InputError(f"This release does not read {unknown[0]!r}; a recording is {FORMS}.")
        sources = [key for key in ("media", "raw", "array") if key in given]
        if len(sources) != 1:
            raise InputError(f"A recording is {FORMS}, but this one has the keys {list(given)}.")
        if sources == ["media"]:
            audio = cls.from_input(given["media"]).audio
        else:
            audio = AudioReader({"raw": given[sources[0]], "sampling_rate": given.get("sampling_rate")})
        return cls(audio, _spans(given.get("exclude", ())))


def _spans(pairs: Any) -> list[Span]:
    try:
        spans = [Span(float(start), float(end)) for start, end in pairs]
    except (TypeError, ValueError) as error:
        raise InputError(f'"exclude" takes (start, end) pairs in seconds, not {pairs!r}.') from error
    if not all(span.start <= span.end for span in spans):
        raise InputError(f'"exclude" has a stretch that ends before it starts: {pairs!r}.')
    return spans
