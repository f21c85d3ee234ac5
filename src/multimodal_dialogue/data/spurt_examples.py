"""Transcripts as training examples, for the word tagger and for the Mixer's text stream."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from torch.utils.data import Dataset

from ..encoders.words import TAGS, WordTagger
from ..metrics.matching import pair_onsets
from ..models.mixer import MixerConfig
from ..models.mixer.spurt_windows import ONSET_TOKEN, SpurtWindows
from ..timeline import COMPETITIVE, COOPERATIVE, INTERRUPTION, Event
from .labelling import Meeting, Spurt
from .window_examples import LIKELY_TARGET

WORDS = 96
UNKNOWN_SHARE = 0.04  # of words hidden from the tagger, which will meet other topics than the corpora's


def _tags(spurt: Spurt) -> list[list[float]]:
    """Each word's targets, with NaN where nobody annotated them."""
    whole = [spurt.is_acknowledgement, spurt.opens_against, spurt.opens_with]
    unannotated = [*[np.nan] * 5, whole[0], np.nan, np.nan]
    return [[*vars(word.act).values(), *whole] if word.act and word.text else unannotated for word in spurt.words]


class TaggerExamples(Dataset):
    """Runs of one person's words. A spurt's first and last words count most, since they decide its event."""

    def __init__(self, transcripts: Iterable[Sequence[Spurt]], tagger: WordTagger, size: int, seed: int) -> None:
        parts = []
        for spurts in filter(None, transcripts):
            ordered = sorted(spurts, key=lambda spurt: spurt.speaker)
            tags = np.array([row for spurt in ordered for row in _tags(spurt)], np.float16).reshape(-1, len(TAGS))
            parts.append(tagger.inputs(ordered) | {"labels": tags})
        self.rows = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        self.size, self.seed = size, seed

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> dict[str, np.ndarray]:
        rng = np.random.default_rng([self.seed, 4, index])
        chosen = np.arange(WORDS) + rng.integers(len(self.rows["labels"]))
        ids, cues, labels = (rows.take(chosen, axis=0, mode="wrap") for rows in self.rows.values())
        return {
            "input_ids": np.where((rng.random(WORDS) < UNKNOWN_SHARE) & (ids > 1), 0, ids),
            "cues": cues,
            "labels": np.nan_to_num(labels).astype(np.float32),
            "label_weights": ~np.isnan(labels) * (1 + 3 * cues[:, -3:-1].max(1, keepdims=True)),
        }


def events_at(spurts: Sequence[Spurt], meeting: Meeting) -> dict[int, Event]:
    """The meeting's event at each spurt of a transcript of it, whose times may be off."""
    indices, events = defaultdict(list), defaultdict(list)
    for index, spurt in enumerate(spurts):
        indices[spurt.speaker].append(index)
    for event in meeting.events:
        events[event.speaker].append(event)
    return {
        own[index]: events[speaker][other]
        for speaker, own in indices.items()
        for index, other in pair_onsets([spurts[i].start for i in own], [e.start for e in events[speaker]]).items()
    }


def label_shares(event: Event | None, config: MixerConfig) -> np.ndarray:
    """The target of each label at a spurt's onset."""
    shares = np.zeros(len(config.labels), np.float32)
    if event and (event.label == INTERRUPTION or event.likely_interruption):
        ids = config.families[INTERRUPTION]
        shares[ids] = (LIKELY_TARGET if event.likely_interruption else 1) / len(ids)
    elif event and event.label in config.labels:
        shares[config.labels.index(event.label)] = 1
    return shares


def _is_typed(event: Event | None) -> bool:
    return event is not None and event.label in (COMPETITIVE, COOPERATIVE)


class SpurtExamples(Dataset):
    """Each example is a few onsets of one transcript, with a target at the onset's frame alone.

    Interruptions of known type are few, so they are drawn twice as often.
    """

    def __init__(
        self, transcripts: Sequence[tuple[SpurtWindows, dict[int, Event]]], config: MixerConfig, size: int, seed: int
    ) -> None:
        self.transcripts = [
            (
                windows,
                [*windows.holders, *(i for i in windows.holders if _is_typed(events.get(i)))],
                events,
            )
            for windows, events in transcripts
        ]
        counts = np.array([len(asked) for _, asked, _ in self.transcripts])
        self.chances, self.config, self.size, self.seed = counts / counts.sum(), config, size, seed

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> dict[str, np.ndarray]:
        rng, frames = np.random.default_rng([self.seed, 5, index]), self.config.num_frames
        windows, asked, events = self.transcripts[rng.choice(len(self.chances), p=self.chances)]
        chosen = [asked[i] for i in rng.integers(len(asked), size=8)]
        labels = np.zeros((len(chosen), frames, len(self.config.labels)), np.float32)
        weights = np.zeros_like(labels)
        labels[:, ONSET_TOKEN] = [label_shares(events.get(i), self.config) for i in chosen]
        weights[:, ONSET_TOKEN, self.config.spoken_ids] = frames
        return {"text": windows.inputs(chosen), "frame_labels": labels, "frame_label_weights": weights}
