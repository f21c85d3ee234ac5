"""The forms in which a caller can hand over one conversation."""

import io
import os
from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...formats.shot_list import read_first_frames
from ...formats.transcripts import is_transcript, read_transcript
from ...formats.turns import are_timed, paced, read_untimed
from ...media.audio import NOTICEABLE, SAMPLE_RATE, AudioReader
from ...media.container import has_audio, name_of
from ...media.shots import find_cuts
from ...media.video import VideoReader, has_video
from ...recording import count_in, spans_in
from ...timeline import Span, Utterance

SOURCES = ("media", "raw", "array", "transcript", "turns")
KEYS = (*SOURCES, "sampling_rate", "audio_stream", "shots", "exclude")
FORMS = 'a path, a list of turns, or a dict with "media", "transcript", "turns", or "raw" and "sampling_rate"'


def is_turns(given: Any) -> bool:
    """Whether a list is the turns of one conversation, and not several conversations."""
    return isinstance(given, list | tuple) and any(
        isinstance(turn, Mapping) and "text" in turn and not set(turn) & set(SOURCES) for turn in given
    )


@dataclass
class Conversation:
    """What there is of a conversation.

    Attributes:
        utterances: The caller's transcript, if any.
        timed: False where the utterances' times are only their order, at a usual pace.
        shots: The caller's shots: spans in seconds, or the path of a list of frame numbers.
        exclude: Stretches to leave out.
    """

    name: str
    audio: AudioReader | None = None
    video: VideoReader | None = None
    utterances: list[Utterance] | None = None
    timed: bool = True
    shots: list[Span] | Path | None = None
    exclude: list[Span] = field(default_factory=list)

    @classmethod
    def from_input(cls, given: Any) -> "Conversation":
        if isinstance(given, cls):
            return given
        given = _as_dict(given)
        conversation = cls("The conversation", exclude=spans_in(given, "exclude"))
        if "transcript" in given or "turns" in given:
            conversation._read_words(given.get("transcript", given.get("turns")), lines="turns" in given)
        if "media" in given:
            conversation._open(given["media"], count_in(given, "audio_stream"))
        elif "raw" in given or "array" in given:
            samples = given["raw" if "raw" in given else "array"]
            conversation.audio = AudioReader({"raw": samples, "sampling_rate": given.get("sampling_rate")})
        if conversation.audio and not any(said.text for said in conversation.utterances or ()):
            conversation.utterances = None  # it says at most who spoke when, so the words are still to be heard
        if "shots" in given:
            listed = isinstance(given["shots"], str | os.PathLike)
            conversation.shots = Path(given["shots"]) if listed else spans_in(given, "shots")
        if not conversation.timed and {"media", "raw", "array", "shots", "exclude"} & set(given):
            raise InputError("Turns with no start and end cannot be placed in a recording; pass them alone.")
        return conversation

    def _open(self, media: Any, stream: int | None) -> None:
        media = media.read() if hasattr(media, "read") else media
        if not isinstance(media, str | os.PathLike | bytes):
            raise InputError(f'"media" is a path or a file\'s bytes, not {type(media).__name__}.')
        sound, pictures = (io.BytesIO(media) if isinstance(media, bytes) else media for _ in range(2))
        self.name = name_of(sound)
        self.audio = AudioReader(sound, stream) if has_audio(sound) else None
        self.video = VideoReader(pictures) if has_video(pictures) else None

    def _read_words(self, source: Any, lines: bool) -> None:
        turns = None
        if isinstance(source, str | os.PathLike):
            self.name, turns = os.fspath(source), read_untimed(Path(source))
        elif is_turns(source) or (lines and isinstance(source, list | tuple | np.ndarray)):
            turns = list(source)
        if turns is None or (turns and are_timed(turns)):
            self.utterances = read_transcript(turns or source).utterances
        else:
            self.utterances, self.timed = paced(turns, self.name), False

    def sound(self) -> Iterator[np.ndarray]:
        """The audio's pieces, with silence for what is excluded."""
        position = 0
        for piece in self.audio or ():
            for span in self.exclude:
                first, stop = (int(np.clip(time * SAMPLE_RATE - position, 0, len(piece))) for time in astuple(span))
                piece = (
                    np.r_[piece[:first], np.zeros(stop - first, np.float32), piece[stop:]] if stop > first else piece
                )
            position += len(piece)
            yield piece

    def cuts(self, detect: bool) -> list[float]:
        """Where the caller's shots begin. With none given, and if `detect`, where the video is cut."""
        if isinstance(self.shots, list):
            return sorted(shot.start for shot in self.shots)
        if self.shots is None:
            return find_cuts(self.video) if self.video and detect else []
        if not self.video:
            raise InputError(f"{self.shots} counts frames, and {self.name} has no video; give the shots in seconds.")
        first_frames = read_first_frames(self.shots)
        cuts = [frame.start for index, frame in enumerate(self.video) if index in first_frames]
        if len(cuts) < len(first_frames):
            raise InputError(f"{self.shots} lists more frames than {self.name} has.")
        return cuts

    def duration(self) -> float:
        """The length of what was read. Media that nothing has read yet is read now."""
        if not (self.audio and self.audio.duration) and not (self.video and self.video.duration):
            for _ in self.audio or self.video or ():
                pass
        listed = max((shot.end for shot in self.shots), default=0.0) if isinstance(self.shots, list) else 0.0
        if self.audio and self.video and not self.video.duration and listed > self.audio.duration + NOTICEABLE:
            for _ in self.video:  # the picture may outlast the sound
                pass
        said = max((utterance.end for utterance in self.utterances or ()), default=0.0)
        return max(said, *(reader.duration if reader else 0.0 for reader in (self.audio, self.video)))


def _as_dict(given: Any) -> dict[str, Any]:
    if isinstance(given, str | os.PathLike):
        return {"transcript" if is_transcript(given) else "media": given}
    if isinstance(given, bytes) or hasattr(given, "read"):
        return {"media": given}
    if is_turns(given):
        return {"turns": given}
    if not isinstance(given, Mapping):
        raise InputError(f"A conversation is {FORMS}, not {type(given).__name__}.")
    given = {key: value for key, value in given.items() if value is not None}
    sound, words = (len(set(keys) & set(given)) for keys in (SOURCES[:3], SOURCES[3:]))
    if max(sound, words) != 1:
        raise InputError(f"A conversation is {FORMS}, but this one has the keys {list(given)}.")
    for key in given:  # an id or a label may ride along, but a misspelt key would silently change the result
        if key not in KEYS and get_close_matches(str(key), [*KEYS, "tracks"], cutoff=0.75):
            raise InputError(f"A conversation has no key {key!r}; its keys are {', '.join(KEYS)}.")
    return given
