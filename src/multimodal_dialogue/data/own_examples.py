"""A user's annotated recordings as training examples, for each way in which the pipeline reads a recording.

An example depends on its index alone and has a fixed number of rows. So any number of processes learn the same.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from torch.utils.data import Dataset

from ..encoders.segmentation import FRAME_RATE, SLOTS
from ..encoders.speech import SPEECH_RATE
from ..metrics.matching import pair_onsets
from ..models.mixer import MixerConfig
from ..models.mixer.sound_windows import voice_tokens
from ..models.mixer.spurt_windows import ONSET_TOKEN
from ..timeline import UNSCORED, Event, family_of
from ..windows import WINDOW_SECONDS
from .own_features import Encoded
from .own_labels import annotated_spans, is_annotated
from .spurt_examples import label_shares
from .window_examples import window_targets

WINDOWS, STRETCHES = 16, 4  # per example, for a known label and for a new one
SCENE_SECONDS, SOUND_SECONDS = 16, 8
SHORTEST_SOUND = 0.4  # an instant is taught as lasting this long
NEAR_EVENT = 0.5  # the share of a new label's examples that are cut around one of its events
LAID_OVER = 0.8  # the most weight of the other stretch
DROPPED = 0.3  # the share of the features that each such example hides
# How firmly the starting model's scores are held to, for a family that was annotated and for one that was not.
GUIDE, KEEP = 0.3, 3.0


class OwnExamples(Dataset):
    """Draws from where `families` were annotated."""

    def __init__(
        self, recordings: Sequence[Encoded], families: Sequence[str], config: MixerConfig, size: int, seed: int
    ) -> None:
        self.recordings = [one for one in recordings if set(families) & set(one.row["coded"])]
        self.families, self.config, self.size, self.seed = families, config, size, seed
        self.spans = [(one, span) for one in self.recordings for span in annotated_spans(one.row)]
        self.ends = np.cumsum([span.duration for _, span in self.spans])
        self.spoken = np.isin(np.arange(len(config.labels)), config.spoken_ids)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> dict[str, np.ndarray]:
        return self.example(np.random.default_rng([self.seed, 12, index]))

    def example(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        raise NotImplementedError

    def moment(self, rng: np.random.Generator) -> tuple[Encoded, float]:
        index = np.searchsorted(self.ends, drawn := rng.uniform(0, self.ends[-1]))
        recording, span = self.spans[index]
        return recording, span.end - (self.ends[index] - drawn)

    def taught(self, recording: Encoded) -> np.ndarray:
        """For each label, whether this recording has targets for it."""
        coded = [family for family in recording.row["coded"] if family in self.families]
        return np.array([family_of(label) in coded for label in self.config.labels])

    def guide(self, taught: np.ndarray) -> np.ndarray:
        return (np.where(taught, GUIDE, KEEP) * self.spoken).astype(np.float32)


class ListenerExamples(OwnExamples):
    """Windows of one mixed sound, for interruptions and verbal listening. A quarter keep the `audio` stream in step."""

    def example(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        recording, time = self.moment(rng)
        streams = ["activity", *["audio"] * (rng.random() < 0.25 and "audio" in (self.config.streams or {}))]
        stretch = recording.stretch(round(time - SCENE_SECONDS / 2), SCENE_SECONDS, streams)
        first, last = stretch.window_ends[[0, -1]] * FRAME_RATE
        drawn = rng.integers(first, last + 1, WINDOWS) / FRAME_RATE
        ends, slots = stretch.exchanges(drawn)
        ends, slots = (ends, slots) if len(ends) else (drawn, np.zeros(WINDOWS, int))
        chosen = np.resize(rng.permutation(len(ends)), WINDOWS)
        ends, slots = ends[chosen], slots[chosen]
        spoken = (e for e in recording.events_in(stretch) if family_of(e["label"]) in (*self.families, UNSCORED))
        events = [event | {"slot": recording.slot_at(event["start"]), "likely": False} for event in spoken]
        targets, frames = window_targets(events, ends, slots, self.config), self.config.num_frames
        times = ends[:, None] + WINDOW_SECONDS * ((np.arange(frames) + 0.5) / frames - 1)
        taught = is_annotated(recording.row, times)[..., None] & self.taught(recording)
        targets["label_weights"] *= taught.all(1)
        targets["frame_label_weights"] *= taught
        return stretch.inputs(ends, slots) | targets | {"guide_weights": self.guide(taught)}


class OnsetExamples(OwnExamples):
    """Onsets of spurts, for the same labels in separate channels and transcripts."""

    @cached_property
    def onsets(self) -> list[tuple[Encoded, int, np.ndarray, bool]]:
        """Each spurt that the pipeline asks about, with its targets and whether it is scored."""
        onsets = []
        for recording in self.recordings:
            assert recording.spurts
            starts = recording.spurts.starts
            asked = [index for index in recording.spurts.holders if is_annotated(recording.row, starts[index])]
            events = [e for e in recording.row["events"] if family_of(e["label"]) in (*self.families, UNSCORED)]
            pairs = pair_onsets(starts[asked].tolist(), [event["start"] for event in events])
            for number, index in enumerate(asked):
                event = Event(**events[pairs[number]]) if number in pairs else None
                onsets.append(
                    (recording, index, label_shares(event, self.config), not event or event.label != UNSCORED)
                )
        return onsets

    def example(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        first = int(rng.integers(len(self.onsets)))
        recording, frames = self.onsets[first][0], self.config.num_frames
        near = [onset for onset in self.onsets[max(first - 100, 0) : first + 100] if onset[0] is recording]
        _, indices, shares, scored = zip(*(near[i] for i in rng.integers(len(near), size=WINDOWS)), strict=True)
        labels, weights, guide = np.zeros((3, WINDOWS, frames, len(self.config.labels)), np.float32)
        taught = np.outer(scored, self.taught(recording))
        labels[:, ONSET_TOKEN], weights[:, ONSET_TOKEN] = shares, frames * taught
        guide[:, ONSET_TOKEN] = frames * self.guide(taught)
        assert recording.spurts
        text = recording.spurts.inputs(list(indices))
        return {"text": text, "frame_labels": labels, "frame_label_weights": weights, "guide_weights": guide}


class SoundExamples(OwnExamples):
    """Stretches of sound, with a target wherever a new label is under way."""

    @cached_property
    def starts(self) -> list[list[tuple[Encoded, float]]]:
        found = [(one, event) for one in self.recordings for event in one.row["events"]]
        return [[(one, e["start"]) for one, e in found if e["label"] == label] for label in self.families]

    @cached_property
    def rows(self) -> dict[Encoded, np.ndarray]:
        """For each recording, each token's voices, labels and weights, from `SOUND_SECONDS` before it."""
        return {one: self._rows(one) for one in self.recordings}

    def _rows(self, recording: Encoded) -> np.ndarray:
        seconds = len(recording.features["activity"]) // FRAME_RATE + 3 * SOUND_SECONDS
        voices = voice_tokens(recording.stretch(-SOUND_SECONDS, seconds, ["activity"]))
        times = np.arange(len(voices)) / SPEECH_RATE - SOUND_SECONDS
        labels = np.zeros((len(times), len(self.config.labels)))
        for event in (event for event in recording.row["events"] if event["label"] in self.families):
            start, end = event["start"], max(event["end"], event["start"] + SHORTEST_SOUND)
            near = slice(*np.searchsorted(times, [start - 1, end]))
            share = (np.minimum(end, times[near] + 1 / SPEECH_RATE) - np.maximum(start, times[near])) * SPEECH_RATE
            labels[near, self.config.labels.index(event["label"])] += share.clip(0)
        weights = np.outer(is_annotated(recording.row, times), self.taught(recording))
        return np.hstack([voices, labels.clip(0, 1), weights], dtype=np.float32)

    def example(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Each stretch has another laid faintly over it, so that a few events are met in many surroundings."""
        heard, rows = map(np.stack, zip(*(self._stretch(rng) for _ in range(STRETCHES)), strict=True))
        labels, weights = np.split(rows[..., SLOTS + 1 :], 2, axis=-1)
        other = np.arange(STRETCHES) - 1
        heard += heard[other] * (LAID_OVER * rng.random((STRETCHES, 1, 1), np.float32))
        heard *= (rng.random((STRETCHES, 1, heard.shape[2]), np.float32) >= DROPPED) / np.float32(1 - DROPPED)
        weights *= (labels[other] == 0) | (labels > 0)
        sound = np.concatenate([heard, rows[..., : SLOTS + 1]], axis=-1)
        return {"sound": sound, "frame_labels": labels, "frame_label_weights": weights}

    def _stretch(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        own = self.starts[rng.integers(len(self.starts))]
        recording, time = own[rng.integers(len(own))] if rng.random() < NEAR_EVENT else self.moment(rng)
        start = round(time - rng.uniform(2, SOUND_SECONDS - 2))
        rows = self.rows[recording][(start + SOUND_SECONDS) * SPEECH_RATE :][: SOUND_SECONDS * SPEECH_RATE]
        return recording.cut("sound", start, SOUND_SECONDS), rows
