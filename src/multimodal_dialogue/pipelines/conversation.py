"""The spoken events of one recording, from whichever of its sound, tracks and transcript tell most."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..memory import release_memory
from ..metrics.matching import pair_onsets
from ..models.mixer import DialogueEventProcessor, MixerForDialogueEvents
from ..models.mixer.spurt_windows import SpurtWindows
from ..people.agreement import check_match, same_people
from ..people.pieces import Pieces
from ..people.script import Script, renamed, with_words
from ..people.tracks import Tracks, are_separate, channel_count
from ..recording import Recording
from ..timeline import INTERRUPTION, VERBAL_LISTENING, Progress, Span, Word, family_of
from ..turns import Spurt, covered, spurts_of, talk_of, wordless
from .decoding import DECODERS, Calibration, input_kind
from .nearby_words import around, hear_words
from .scoring import score_features
from .sounds import HeardSounds, with_speakers
from .speakers import SlotEvents, once_each
from .spurt_events import FAMILIES, decode_spurts, retyped, without_unheard_overlaps

logger = logging.getLogger(__name__)

ENGLISH = 0.6  # the least share of known words
CONFIDENT = 0.6
LONG = 600  # seconds
HOLDS_EVENTS, HOLDS_SPEECH = 0.6, 0.8  # the shares of what is heard that a full transcript has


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
class Analysis:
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

    def conversation(self) -> Conversation:
        """With the labels that fine-tuning added, which are heard in everyone's sound together on every route."""
        spoken, recording, labels = self.spoken(), self.recording, self.model.config.sound_labels
        if not labels:
            return spoken
        if not (recording.audio or recording.tracks):
            reason = "This label is found in the sound; pass the recording."
            return replace(spoken, blind=spoken.blind | dict.fromkeys(labels, reason))
        if not self._own.heard:
            self._own.listen(self.processor.encode(recording.mixed(), ["activity"], self.batch_size, sound=True))
        found = self._own.events(self.threshold, spoken.duration)
        return replace(spoken, events=[*spoken.events, *with_speakers(found, spoken.spurts, self.model.config)])

    def spoken(self) -> Conversation:
        recording = self.recording
        script = recording.transcript and Script.of(recording.transcript)
        if not (recording.audio or recording.tracks):
            return (
                self._read_alone(script)
                if script
                else self._unheard("No sound or transcript was given, or they were left out.")
            )
        tracked = self._separate()
        heard, slots = (tracked, None) if tracked else self._mixed()
        if script:
            check_match(script, heard.spurts, recording.name, heard.duration, recording.exclude)
            if tracked:
                heard, script = self._share_names(tracked, script)
            if script.overlaps and self._is_full(script, heard):
                return self._as_written(script, heard, bool(tracked))
            if slots and script.spurts:
                heard = self._named(heard, slots, script.spurts)
            if script.words:
                return self._retyped(heard, script.words)
        return self._transcribed(heard) if self.transcribe else heard

    def _as_written(self, script: Script, heard: Conversation, tracked: bool) -> Conversation:
        """With a full transcript's times. Loose ones can show an overlap where the tracks show a gap."""
        read = replace(self._read(script.spurts), duration=heard.duration, sounds=heard.sounds)
        if tracked:
            read = replace(read, events=[*without_unheard_overlaps(read.events, heard.spurts)])
        return self._transcribed(read) if self.transcribe and not script.words else read

    @property
    def _reads_spurts(self) -> bool:
        return "text" in (self.model.config.streams or {}) and self.decoding == "onsets"

    def _calibrations(self, kind: str) -> dict[str, Calibration]:
        fits, least = Calibration.stored(self.model.config, kind), self.threshold
        return (
            fits if least is None else {k: replace(f, threshold=least, window_threshold=least) for k, f in fits.items()}
        )

    def _unheard(self, reason: str) -> Conversation:
        return Conversation(blind=dict.fromkeys(self.model.config.spoken_families, reason))

    def _mixed(self) -> tuple[Conversation, SlotEvents]:
        audio, pieces = self.recording.audio, Pieces()
        assert audio is not None

        def sound() -> Iterator[np.ndarray]:
            for piece in audio:
                yield piece
                if self.progress:
                    self.progress(audio.duration, audio.expected_duration)

        streams = self.processor.checked_streams(self.streams or self.processor.streams)
        hears = bool(self.model.config.sound_labels)
        blocks = self.processor.encode(sound(), streams, self.batch_size, pieces, sound=hears)
        scores = score_features(self.model, self._own.passing(blocks, streams) if hears else blocks)
        if audio.duration > LONG:
            release_memory()  # the workers' share, before linking takes its own
        fits, excludes = self._calibrations(input_kind(streams)), self.recording.excludes
        found = DECODERS[self.decoding](scores, self.model.config, fits, audio.duration)
        kept = [piece for piece in pieces if not excludes((piece.start + piece.end) / 2)]
        slots = SlotEvents((event for event in found if not excludes(event["start"])), kept, scores.activity)
        return self._named(Conversation(duration=audio.duration, sounds={None: audio}), slots), slots

    def _named(self, heard: Conversation, slots: SlotEvents, written: Sequence[Spurt] = ()) -> Conversation:
        events, spurts = slots.named(self.recording.num_speakers, written)
        return replace(heard, events=once_each(events) if self.decoding == "onsets" else events, spurts=spurts)

    def _separate(self) -> Conversation | None:
        """From the tracks, or from channels if each turns out to hold one person."""
        recording = self.recording
        if recording.tracks:
            return self._heard(Tracks([*recording.tracks.values()]), [*recording.tracks])
        audio, forced = recording.audio, recording.channels == "separate"
        if not audio or not (forced or (self._reads_spurts and not recording.channels)):
            return None
        count = channel_count(audio)
        if count < 2 and forced:
            raise InputError(f'{audio.name} has one channel, so "channels" cannot be "separate".')
        if count < 2 or (not forced and (recording.num_speakers or 0) > count):
            return None
        if not ((tracks := Tracks([audio], count)).may_be_separate or forced):
            return None
        heard = self._heard(tracks, [f"CHANNEL_{number}" for number in range(1, count + 1)])
        talk = talk_of(heard.spurts)
        return heard if forced or are_separate(talk.values()) else None

    def _heard(self, tracks: Tracks, names: Sequence[str]) -> Conversation:
        def progress(share: float) -> None:
            if self.progress:
                self.progress(share * tracks.duration, tracks.duration)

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

    def _read_alone(self, script: Script) -> Conversation:
        duration, names = script.speech[-1].end, len(talk_of(script.spurts))
        if names < 2:
            whom = "only one speaker" if names else "no speakers"
            unheard = self._unheard(f"The transcript names {whom}; pass the recording with it.")
            return replace(unheard, spurts=script.spurts, duration=duration)
        read = replace(self._read(script.spurts), duration=duration)
        if script.overlaps:
            return read
        reason = "The transcript lays speech end to end, so it cannot show who spoke over whom; add the recording."
        events = [event for event in read.events if event["label"] == VERBAL_LISTENING]
        if not events or read.type_rests_on != "words":
            return replace(read, events=[], blind=read.blind | dict.fromkeys(FAMILIES, reason))
        logger.warning("%s lays speech end to end; it may lack most of the verbal listening.", script.name)
        return replace(read, events=events, blind=read.blind | {INTERRUPTION: reason})

    def _share_names(self, heard: Conversation, script: Script) -> tuple[Conversation, Script]:
        """Give each track's person one name on both sides."""
        names = same_people(script.spurts, heard.spurts)
        if self.recording.chosen_names:
            return heard, script.renamed({written: track for track, written in names.items()})
        events = [e | {role: names.get(e[role], e[role]) for role in ("speaker", "addressee")} for e in heard.events]
        sounds = {names.get(name or "", name): sound for name, sound in heard.sounds.items()}
        return replace(heard, events=events, spurts=renamed(heard.spurts, names), sounds=sounds), script

    def _is_full(self, script: Script, heard: Conversation) -> bool:
        """Whether a transcript has the talk and the events that can be heard. Its times are then the better ones."""
        onsets = [event["start"] for event in heard.events if event["score"] >= CONFIDENT]
        held = len(pair_onsets(onsets, [spurt.start for spurt in script.spurts]))
        speech = covered(heard.spurts, Span.union(script.spurts, 1.0)).sum()
        full = speech >= HOLDS_SPEECH * sum(spurt.duration for spurt in heard.spurts)
        return bool(self._reads_spurts and full and held + 1 >= HOLDS_EVENTS * (len(onsets) + 1))

    def _retyped(self, heard: Conversation, words: Sequence[Word]) -> Conversation:
        if not (heard.spurts and self._reads_spurts and INTERRUPTION in self.model.config.families):
            return heard
        spurts, tagger = with_words(heard.spurts, words), self.processor.encoders.part("words")
        if tagger.known_share(spurts) < ENGLISH:
            return heard
        fit = self._calibrations("some_words")[INTERRUPTION]
        events = retyped(heard.events, self.model, SpurtWindows(spurts, tagger), fit)
        return replace(heard, events=events, type_rests_on="words")

    def _transcribed(self, heard: Conversation) -> Conversation:
        interruptions = [event for event in heard.events if family_of(event["label"]) == INTERRUPTION]
        words, languages, encoders = list[Word](), Counter[str](), self.processor.encoders
        for name, sound in heard.sounds.items():
            if spans := around(e["start"] for e in interruptions if name in (None, e["speaker"], e["addressee"])):
                own, counts = hear_words(sound, spans, name, encoders.transcriber, encoders.device)
                words, languages = words + own, languages + counts
        if (language := max(languages, key=languages.__getitem__, default="en")) != "en":
            logger.warning("%s is not in English but %r, so the types rest on timing.", self.recording.name, language)
            return heard
        return self._retyped(heard, words)
