"""Training the word tagger, and the Mixer's text stream on its tags."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from transformers import Trainer, TrainingArguments, set_seed

from ..data import transcript_errors as versions
from ..data.labelling import Meeting
from ..data.spurt_examples import SpurtExamples, TaggerExamples, events_at
from ..data.window_examples import collate_rows
from ..encoders.words import WordTagger, WordTaggerConfig, spelling
from ..models.mixer import MixerForDialogueEvents
from ..models.mixer.spurt_windows import TEXT_STREAM, SpurtWindows
from ..pipelines.decoding import Calibration
from ..pipelines.spurt_events import FAMILIES, spurt_candidates
from ..timeline import INTERRUPTION, UNSCORED, VERBAL_LISTENING, Event, family_of
from .calibration import fit_chances, fit_types, store
from .event_trainer import DialogueEventTrainer
from .stages import resume

VOCABULARY = 3000
# Chosen on the validation meetings. A brief overlap that could be either is more often listening.
THRESHOLDS = {INTERRUPTION: 0.6, VERBAL_LISTENING: 0.4}
KINDS = {
    "words": (versions.by_word, versions.by_utterance),
    "timing": (versions.timing_alone,),
    "some_words": (versions.partly_worded,),
}

Labelled = tuple[SpurtWindows, dict[int, Event]]


def train_tagger(meetings: Sequence[Meeting], arguments: TrainingArguments) -> WordTagger:
    set_seed(arguments.seed)
    counts = Counter(spelling(word.text) for meeting in meetings for spurt in meeting.spurts for word in spurt.words)
    tagger = WordTagger(WordTaggerConfig(vocabulary=[word for word, _ in counts.most_common(VOCABULARY) if word]))
    rng, size = np.random.default_rng([arguments.seed, 8]), arguments.max_steps * arguments.train_batch_size
    transcripts = (version(meeting, rng) for meeting in meetings for version in versions.VERSIONS)
    examples = TaggerExamples(transcripts, tagger, size * arguments.world_size, arguments.seed)
    resume(Trainer(tagger, arguments, train_dataset=examples))
    return tagger.half().float().eval()


def labelled(
    meetings: Sequence[Meeting], kinds: Iterable[versions.Version], tagger: WordTagger, seed: int
) -> list[Labelled]:
    rng = np.random.default_rng([seed, 9])
    transcripts = ((version(meeting, rng), meeting) for version in kinds for meeting in meetings)
    return [(SpurtWindows(spurts, tagger), events_at(spurts, meeting)) for spurts, meeting in transcripts if spurts]


def train_text_stream(
    model: MixerForDialogueEvents,
    meetings: Sequence[Meeting],
    tagger_of_half: Callable[[int], WordTagger],
    arguments: TrainingArguments,
) -> MixerForDialogueEvents:
    """A copy of the model with a text stream.

    A tagger is too sure of the meetings that it learned from. So each half is tagged by one that knows only the other.
    """
    transcripts = [
        transcript
        for half in (0, 1)
        for transcript in labelled(meetings[half::2], versions.VERSIONS, tagger_of_half(1 - half), arguments.seed)
    ]
    set_seed(arguments.seed)
    model, size = model.extended({"text": TEXT_STREAM}), arguments.max_steps * arguments.train_batch_size
    examples = SpurtExamples(transcripts, model.config, size * arguments.world_size, arguments.seed)
    resume(DialogueEventTrainer(model, arguments, train_dataset=examples, data_collator=collate_rows))
    return model.eval()


def calibrate_text(model: MixerForDialogueEvents, tagger: WordTagger, meetings: Sequence[Meeting], seed: int) -> None:
    """Fit the scores for each kind of transcript on held-out meetings, and store them in the model's config."""
    for kind, made in KINDS.items():
        asked = [
            (candidate, events.get(index))
            for windows, events in labelled(meetings, made, tagger, seed)
            for index, candidates in spurt_candidates(model, windows)
            for candidate in candidates
        ]
        fits = {}
        for family in FAMILIES:
            own = [(candidate, event) for candidate, event in asked if candidate.family == family]
            logits, outcomes = [one.evidence[:1] for one, _ in own], [_family(event) == family for _, event in own]
            slope, intercept, _ = fit_chances(np.reshape(logits, (-1, 1)), np.array(outcomes), sum(outcomes))
            types = fit_types([(one.logits, event.label) for one, event in own if event], model.config, family)
            fits[family] = replace(Calibration(slope, intercept=intercept, threshold=THRESHOLDS[family]), **types)
        store(model.config, kind, fits)


def _family(event: Event | None) -> str:
    return UNSCORED if not event else INTERRUPTION if event.likely_interruption else family_of(event.label)
