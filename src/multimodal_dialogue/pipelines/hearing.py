"""The spoken events in a recording's sound: in one mix, or with a track or a channel for each person."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..media.audio import AudioReader, mix_down
from ..memory import release_memory
from ..models.mixer import DialogueEventProcessor, MixerForDialogueEvents
from ..models.mixer.spurt_windows import SpurtWindows
from ..people.channels import SEPARATE, Survey, channel_count, open_alike
from ..people.pieces import Pieces
from ..people.tracks import Tracks, are_separate
from ..recording import Recording
from ..timeline import Progress, Word
from ..turns import Spurt, spurts_of, talk_of, wordless
from .decoding import DECODERS, Calibration, input_kind
from .scoring import score_features
from .sounds import HeardSounds
from .speakers import SlotEvents, once_each
from .spurt_events import FAMILIES, decode_spurts

ENGLISH = 0.6  # the least share of known words


@dataclass(frozen=True)
class Conversation:
    """
    Attributes:
        blind: For each family of events that could not be looked for, the reason.
        type_rests_on: `"words"` or `"timing"`.
        sounds: Each person's own sound, or everyone's under `None`.
        windows: What the events were read from, if not from one mixed sound.
    """

    events: list[dict[str, Any]] = field(default_factory=list)
    spurts: list[Spurt] = field(default_factory=list)
    duration: float = 0.0
    blind: dict[str, str] = field(default_factory=dict)
    type_rests_on: str = "timing"
    sounds: dict[str | None, Iterable[np.ndarray]] = field(default_factory=dict)
    windows: SpurtWindows | None = None


@dataclass
class Hearing:
    """One pass over one recording, with the pipeline's options."""

    recording: Recording
    model: MixerForDialogueEvents
    processor: DialogueEventProcessor
    threshold: float | None = None
    decoding: str = "onsets"
    streams: Sequence[str] | None = None
    transcribe: bool = False
    batch_size: int = 16
    progress: Progress | None = None

    def __post_init__(self) -> None:
        self._own = HeardSounds(self.model)

    def heard(self) -> tuple[Conversation, SlotEvents | None]:
        """With the events by slot, if they come from one mix."""
        recording, audio = self.recording, self.recording.audio
        if recording.tracks:
            return self._tracked(Tracks([*recording.tracks.values()]), [*recording.tracks]), None
        assert audio is not None
        forced, open_to = recording.channels == "separate", self._reads_spurts and not recording.channels
        count = channel_count(audio) if forced or open_to else 1
        if forced:
            if count < 2:
                raise InputError(f'{audio.name} has one channel, so "channels" cannot be "separate".')
            return self._tracked(Tracks([audio], count)), None
        if count < max(2, recording.num_speakers or 0):
            return self._mixed(audio, audio)
        if open_alike(audio, count):  # ordinary stereo is then decoded only once
            survey = Survey(count)
            mixed = self._mixed(audio, map(mix_down, survey.passing(audio.channels())))
            if not survey.may_be_separate:
                return mixed
            self._own = HeardSounds(self.model)  # it has heard only a part
        return self._by_channel(audio, count) or self._mixed(audio, audio)

    @property
    def _reads_spurts(self) -> bool:
        return "text" in (self.model.config.streams or {}) and self.decoding == "onsets"

    def _calibrations(self, kind: str) -> dict[str, Calibration]:
        fits, least = Calibration.stored(self.model.config, kind), self.threshold
        return (
            fits if least is None else {k: replace(f, threshold=least, window_threshold=least) for k, f in fits.items()}
        )

    def _mixed(self, audio: AudioReader, mix: Iterable[np.ndarray]) -> tuple[Conversation, SlotEvents]:
        def sound() -> Iterator[np.ndarray]:
            for piece in mix:
                yield piece
                if self.progress:
                    self.progress(audio.duration, audio.expected_duration)

        streams, pieces = self.processor.checked_streams(self.streams or self.processor.streams), Pieces()
        hears = bool(self.model.config.sound_labels)
        blocks = self.processor.encode(sound(), streams, self.batch_size, pieces, sound=hears)
        scores = score_features(self.model, self._own.passing(blocks, streams) if hears else blocks)
        release_memory(audio.duration)
        fits, excludes = self._calibrations(input_kind(streams)), self.recording.excludes
        found = DECODERS[self.decoding](scores, self.model.config, fits, audio.duration)
        kept = [piece for piece in pieces if not excludes((piece.start + piece.end) / 2)]
        slots = SlotEvents((event for event in found if not excludes(event["start"])), kept, scores.activity)
        return self._named(Conversation(duration=audio.duration, sounds={None: audio}), slots), slots

    def _named(self, heard: Conversation, slots: SlotEvents, written: Sequence[Spurt] = ()) -> Conversation:
        events, spurts = slots.named(self.recording.num_speakers, written)
        return replace(heard, events=once_each(events) if self.decoding == "onsets" else events, spurts=spurts)

    def _by_channel(self, audio: AudioReader, count: int) -> tuple[Conversation, None] | None:
        """If each channel turns out to hold one person."""
        if (tracks := Tracks([audio], count)).swing < SEPARATE:
            return None
        heard = self._tracked(tracks)
        return (heard, None) if are_separate(talk_of(heard.spurts).values()) else None

    def _tracked(self, tracks: Tracks, names: Sequence[str] = ()) -> Conversation:
        def progress(share: float) -> None:
            if self.progress:
                self.progress(share * tracks.duration, tracks.duration)

        names = names or [f"CHANNEL_{number}" for number in range(1, tracks.channels + 1)]
        talk = zip(names, tracks.talk(self.processor.encoders.segment, self.batch_size, progress), strict=True)
        said = (Word(span.start, min(span.end, tracks.duration), name, "") for name, own in talk for span in own)
        heard = self._read(spurts_of(said, Spurt))
        return replace(heard, duration=tracks.duration, sounds=dict(zip(names, tracks.sounds(), strict=True)))

    def _read(self, spurts: list[Spurt]) -> Conversation:
        if not self._reads_spurts:
            need = 'decoding="onsets"' if self.decoding != "onsets" else "a model with a text stream"
            raise InputError(f"{self.recording.name} cannot be analysed by track or transcript without {need}.")
        others = self.model.config.spoken_families.keys() - FAMILIES
        blind = dict.fromkeys(others, "This model finds it in one mixed recording only.")
        if not spurts:
            return Conversation(blind=blind)
        tagger = self.processor.encoders.part("words")
        kind = "words" if tagger.known_share(spurts) >= ENGLISH else "timing"
        windows = SpurtWindows(spurts if kind == "words" else wordless(spurts), tagger)
        events = decode_spurts(self.model, windows, self._calibrations(kind))
        return Conversation(events, spurts, max(spurt.end for spurt in spurts), blind, kind, windows=windows)
