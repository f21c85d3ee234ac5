"""The spoken events of one recording, from whichever of its sound, tracks and transcript tell most."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ..metrics.matching import pair_onsets
from ..models.mixer.spurt_windows import SpurtWindows
from ..people.agreement import check_match, same_people
from ..people.script import Script, renamed, with_words
from ..timeline import INTERRUPTION, VERBAL_LISTENING, Span, Word, family_of
from ..turns import covered, talk_of
from .hearing import ENGLISH, Conversation, Hearing
from .nearby_words import around, hear_words
from .sounds import with_speakers
from .spurt_events import FAMILIES, retyped, without_unheard_overlaps

logger = logging.getLogger(__name__)

CONFIDENT = 0.6
HOLDS_EVENTS, HOLDS_SPEECH = 0.6, 0.8  # the shares of what is heard that a full transcript has


class Analysis(Hearing):
    """Joins what is heard with what is written."""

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
        heard, slots = self.heard()
        if script:
            check_match(script, heard.spurts, recording.name, heard.duration, recording.exclude)
            if not slots:
                heard, script = self._share_names(heard, script)
            if script.overlaps and self._is_full(script, heard):
                return self._as_written(script, heard, tracked=not slots)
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

    def _unheard(self, reason: str) -> Conversation:
        return Conversation(blind=dict.fromkeys(self.model.config.spoken_families, reason))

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
