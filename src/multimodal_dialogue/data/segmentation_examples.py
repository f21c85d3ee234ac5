"""Scenes as training examples for the segmentation model."""

import numpy as np
from torch.utils.data import Dataset

from ..encoders.segmentation import CHUNK_SECONDS, FRAME_RATE, SLOTS
from ..media.echo import cancel_echo
from ..timeline import Span
from .scenes import Scenes
from .simulation.signals import samples_in

ONSET_SECONDS = 0.6
ONSET_WEIGHT = 3.0


class SegmentationExamples(Dataset):
    """Fresh chunks, made when asked for. The moments when someone joins in count most, being easily lost."""

    def __init__(self, scenes: Scenes, size: int, seed: int) -> None:
        self.scenes, self.size, self.seed = scenes, size, seed

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> dict[str, np.ndarray]:
        scene = self.scenes.scene([self.seed, 1, index], CHUNK_SECONDS)
        labels = np.zeros((CHUNK_SECONDS * FRAME_RATE, SLOTS), np.float32)
        weights = np.ones_like(labels)
        for slot, (speaker, talk) in enumerate(sorted(scene.talk().items(), key=lambda item: -item[1].sum())[:SLOTS]):
            labels[: len(talk), slot] = talk
            for event in scene.meeting.events:
                if event.speaker == speaker:
                    opening = Span(event.start, min(event.end, event.start + ONSET_SECONDS))
                    weights[scene.frames(opening), slot] = ONSET_WEIGHT
        audio = np.pad(cancel_echo(scene.audio), (0, samples_in(CHUNK_SECONDS) - len(scene.audio)))
        return {"input_values": audio, "labels": labels, "label_weights": weights}
