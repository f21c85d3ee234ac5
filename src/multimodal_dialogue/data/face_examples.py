"""Simulated faces as training examples for the Mixer's video stream."""

import numpy as np
from torch.utils.data import Dataset

from ..encoders.face_traces import FACE_RATE, Trace, frames_in
from ..models.mixer import MixerConfig
from ..models.mixer.face_windows import TOKENS, face_features, face_windows, resting_face
from ..pipelines.scoring import frame_weights
from ..timeline import CUES
from .simulation.face_scenes import FaceScenes

FRAMES_PER_WINDOW = 4 * FACE_RATE


class FaceExamples(Dataset):
    """Each example is the windows of one new scene. A frame's target is whether the cue is under way there."""

    def __init__(self, scenes: FaceScenes, config: MixerConfig, size: int, seed: int) -> None:
        self.scenes, self.labels, self.size, self.seed = scenes, config.labels, size, seed

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> dict[str, np.ndarray]:
        rng = np.random.default_rng([self.seed, 5, index])
        scene = self.scenes.draw(rng)
        count = len(scene.values)
        firsts = np.arange(-rng.integers(FRAMES_PER_WINDOW), count - FACE_RATE, FRAMES_PER_WINDOW)
        targets = np.column_stack([frames_in(scene.cues.get(label, []), count) for label in self.labels])
        taught = np.tile(np.isin(self.labels, CUES).astype(np.float32), (count, 1))
        frame_labels, weights = face_windows(targets.astype(np.float32), firsts), face_windows(taught, firsts)
        return {
            "video": face_windows(face_features(scene.values, resting_face([Trace(0, scene.values)])), firsts),
            "labels": frame_labels.max(1),
            "label_weights": weights.max(1),
            "frame_labels": frame_labels,
            "frame_label_weights": weights * 2 * frame_weights(TOKENS)[:, None],
        }
