"""The forms in which a caller can hand over one recording."""

import io
import operator
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from .errors import InputError
from .formats.transcripts import distinct_names, is_transcript, read_transcript
from .media.audio import MAX_CHANNELS, SAMPLE_RATE, AudioReader, in_blocks
from .media.container import MAX_HOURS, MediaSource, has_audio, name_of, open_media, seconds_of
from .media.zoom import is_zoom_folder, zoom_mix, zoom_tracks
from .timeline import Span, Transcript

SOUND_KEYS = ("media", "raw", "array")
KEYS = (*SOUND_KEYS, "sampling_rate", "tracks", "transcript", "exclude", "num_speakers", "channels", "audio_stream")
FORMS = 'a path, {"raw": samples, "sampling_rate": rate}, or a dict of "media", "tracks" and "transcript"'
CHANNELS = ("mixed", "separate")
BRIEF = 60  # seconds; a shorter sound has too few chunks to keep several cores busy


@dataclass(frozen=True)
class Recording:
    """All that the caller has of one conversation.

    Attributes:
        media: The file that may also hold video.
        audio: Everyone's sound together, though it may have a channel for each.
        tracks: Each person's own sound.
        chosen_names: Whether the caller chose the tracks' names, which a transcript's then do not replace.
        channels: One of `CHANNELS`, or `None` to find out.
    """

    media: MediaSource | None = None
    audio: AudioReader | None = None
    tracks: dict[str, AudioReader] = field(default_factory=dict)
    chosen_names: bool = False
    transcript: Transcript | None = None
    exclude: list[Span] = field(default_factory=list)
    num_speakers: int | None = None
    channels: str | None = None

    @property
    def name(self) -> str:
        heard = ", ".join(track.name for track in self.tracks.values())
        return heard or (self.transcript.name if self.transcript and not self.audio else name_of(self.media))

    def mixed(self) -> Iterator[np.ndarray]:
        """Everyone's sound together: the mixed recording, or else the sum of the tracks."""
        if self.audio:
            yield from self.audio
            return
        seconds = (in_blocks(track, SAMPLE_RATE) for track in self.tracks.values())
        for blocks in zip_longest(*seconds, fillvalue=np.zeros(0, np.float32)):
            yield np.sum([np.pad(block, (0, max(map(len, blocks)) - len(block))) for block in blocks], axis=0)

    def excludes(self, time: float) -> bool:
        return any(span.start <= time < span.end for span in self.exclude)

    @classmethod
    def from_input(cls, given: Any) -> "Recording":
        if isinstance(given, str | os.PathLike | bytes) or hasattr(given, "read"):
            given = {"transcript" if isinstance(given, str | os.PathLike) and is_transcript(given) else "media": given}
        if not isinstance(given, Mapping):
            raise InputError(f"A recording is {FORMS}, not {type(given).__name__}.")
        given = {key: value for key, value in given.items() if value is not None}
        if unknown := [key for key in given if key not in (*KEYS, "path")]:  # `datasets` puts "path" beside "array"
            raise InputError(f"A recording has no {unknown[0]!r}; its keys are {', '.join(KEYS)}.")
        sounds = [key for key in SOUND_KEYS if key in given]
        if len(sounds) > 1 or not (sounds or "tracks" in given or "transcript" in given):
            raise InputError(f"A recording is {FORMS}, but this one has the keys {list(given)}.")
        if given.get("channels") not in (None, *CHANNELS):
            raise InputError(f'"channels" is "mixed" or "separate", not {given["channels"]!r}.')
        recording = cls(
            tracks=_tracks(given["tracks"]) if "tracks" in given else {},
            chosen_names=isinstance(given.get("tracks"), Mapping),
            transcript=read_transcript(given["transcript"]) if "transcript" in given else None,
            exclude=spans_in(given, "exclude"),
            num_speakers=count_in(given, "num_speakers"),
            channels=given.get("channels"),
        )
        if "media" in given:
            return recording._with_media(_source(given["media"]), count_in(given, "audio_stream"))
        return replace(recording, audio=_reader(given)) if sounds else recording

    def _with_media(self, media: MediaSource, stream: int | None) -> "Recording":
        if isinstance(media, str | os.PathLike) and is_zoom_folder(media):
            found, mix = zoom_tracks(Path(media)), zoom_mix(Path(media))
            separate = not mix or (len(found) > 1 and self.channels != "mixed")
            recording = replace(self, tracks=self.tracks or _tracks(found)) if separate else self
            return recording._with_media(mix, stream) if mix else recording
        return replace(self, media=media, audio=AudioReader(media, stream) if has_audio(media) else None)


def is_brief(given: Any) -> bool:
    """Whether an input is one short sound and no more, as far as can be seen without reading it."""
    given = given if isinstance(given, Mapping) else {"media": given}
    if any(given.get(key) is not None for key in ("tracks", "transcript")):
        return False
    if isinstance(media := given.get("media"), str | os.PathLike):
        with suppress(Exception), open_media(media) as file:  # any fault is reported when it is read
            return bool(file.streams.audio and not file.streams.video and 0 < seconds_of(file) <= BRIEF)
    samples: Any = given.get("raw", given.get("array"))
    rate: Any = given.get("sampling_rate")
    known = isinstance(samples, np.ndarray) and isinstance(rate, int | float | np.integer | np.floating)
    return known and max(samples.shape, default=0) / BRIEF <= rate


def _source(given: Any) -> MediaSource:
    given = given.read() if hasattr(given, "read") else given
    if not isinstance(given, str | os.PathLike | bytes):
        raise InputError(f"A media file is a path, its bytes or an open file, not {type(given).__name__}.")
    return io.BytesIO(given) if isinstance(given, bytes) else given


def _reader(given: Any) -> AudioReader:
    if isinstance(given, Mapping):
        samples = given.get("raw", given.get("array"))
        return AudioReader({"raw": samples, "sampling_rate": given.get("sampling_rate")})
    return AudioReader(_source(given))


def _tracks(given: Any) -> dict[str, AudioReader]:
    if isinstance(given, list | tuple) and all(isinstance(path, str | os.PathLike) for path in given):
        given = dict(zip(distinct_names([*map(Path, given)]), given, strict=True)) if given else {}
    if not isinstance(given, Mapping):
        raise InputError(f'"tracks" takes {{name: file}} or a list of paths, not {type(given).__name__}.')
    tracks = {str(name): track for name, track in given.items() if track is not None}
    if not 2 <= len(tracks) <= MAX_CHANNELS:
        raise InputError(f'"tracks" takes from 2 to {MAX_CHANNELS} tracks, one for each person, not {len(tracks)}.')
    paths = [Path(track).resolve() for track in tracks.values() if isinstance(track, str | os.PathLike)]
    if len(set(paths)) < len(paths):
        raise InputError(f'{max(paths, key=paths.count)} is the track of two people; pass a shared file as "media".')
    return {name: _reader(track) for name, track in tracks.items()}


def count_in(given: Mapping[str, Any], key: str) -> int | None:
    value = given.get(key)
    if value is not None and not (hasattr(value, "__index__") and 1 <= value <= MAX_CHANNELS):
        raise InputError(f'"{key}" is a whole number from 1 to {MAX_CHANNELS}, not {value!r}.')
    return value and operator.index(value)


def spans_in(given: Mapping[str, Any], key: str) -> list[Span]:
    pairs, longest = given.get(key, ()), MAX_HOURS * 3600.0
    try:
        spans = [Span(float(start), float(end)) for start, end in pairs]
    except (TypeError, ValueError) as error:
        raise InputError(f'"{key}" takes (start, end) pairs in seconds, not {pairs!r}.') from error
    if not all(span.start <= span.end for span in spans):
        raise InputError(f'"{key}" has a stretch that ends before it starts: {pairs!r}.')
    return [Span(*(min(max(time, 0.0), longest) for time in (span.start, span.end))) for span in spans]
