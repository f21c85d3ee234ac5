"""Pieces of scenes with a teacher's embeddings, as training examples for the speaker model."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from rich.progress import track
from safetensors.numpy import load_file, save_file
from torch.utils.data import Dataset

from ..encoders.segmentation import FRAME_RATE
from ..encoders.voices import BAND_RATE, BANDS, FRAMES, FRAMES_PER_TOKEN, band_powers, voice_input
from ..windows import positive_runs
from .features import SCENE_SECONDS, SHARD
from .scenes import Scene, Scenes

BRIEF = 70  # frames of a spurt that is too short for the teacher


def _curve(knots: np.ndarray) -> np.ndarray:
    return np.interp(np.arange(BANDS), np.linspace(0, BANDS - 1, len(knots)), knots)


def _changed(levels: np.ndarray, amount: float, rng: np.random.Generator) -> np.ndarray:
    """Log band powers as from another throat and microphone."""
    bands = np.arange(BANDS)
    source = (bands * np.exp(amount * _curve(rng.normal(0, 0.07) + rng.normal(0, 0.04, 4)))).clip(0, BANDS - 1)
    tone = _curve(rng.normal(0, 0.7, 9)) + np.linspace(0, rng.normal(0, 1.2), BANDS)
    return levels @ np.maximum(1 - np.abs(bands[:, None] - source), 0) + amount * tone


def _heard(levels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A synthetic voice varies less than a real one, so each piece gets a slight change of its own."""
    levels = _changed(levels, 0.35, rng) * rng.uniform(0.85, 1.15) + rng.normal(0, rng.uniform(0, 0.4), levels.shape)
    return voice_input(np.exp(levels - levels.max())).astype(np.float32)


def _voices(scene: Scene, rng: np.random.Generator) -> Iterator[tuple[list[np.ndarray], list[np.ndarray]]]:
    """Each person as several made-up voices: pieces in which they talk alone, and brief spurts, overlapped or not."""
    levels = np.log(band_powers(scene.audio) + 1e-12)
    talk = [np.repeat(frames > 0, BAND_RATE // FRAME_RATE)[: len(levels)] for frames in scene.talk().values()]
    for own in talk:
        alone = np.flatnonzero(own & (np.sum(talk, axis=0) == 1))
        brief = [np.arange(first, stop) for first, stop in positive_runs(own) if 10 < stop - first < BRIEF]
        for _ in range(1 + min(len(alone) // 300, 4) if len(alone) > BRIEF else 0):
            voice, count = _changed(levels, 1, rng), min(len(alone) // 100 + 1, 5)
            sizes = np.where(rng.random(count) < 0.8, FRAMES, rng.integers(BRIEF, FRAMES, count))
            long = [alone[rng.integers(max(len(alone) - size, 1)) :][:size] for size in sizes]
            short = [*brief, alone[rng.integers(len(alone) - BRIEF) :][: rng.integers(20, BRIEF)]]
            yield [_heard(voice[frames], rng) for frames in long], [_heard(voice[frames], rng) for frames in short]


def taught_pieces(
    scenes: Scenes, teacher: Callable[[np.ndarray], np.ndarray], folder: Path, hours: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Inputs and their targets. Finished shards are kept, so a stopped run resumes.

    A target lies between the teacher's embedding of the piece and its mean for that voice. A brief piece has the mean
    alone, so the student can learn to know an "mm" better than its teacher does.
    """
    count, shards = max(round(hours * 3600 / SCENE_SECONDS), 1), []
    folder.mkdir(parents=True, exist_ok=True)
    for first in track(range(0, count, SHARD), "Teaching voices"):
        if not (path := folder / f"{first:06}.safetensors").exists():
            rng, inputs, targets = np.random.default_rng([seed, 7, first]), [], []
            for index in range(first, min(first + SHARD, count)):
                if voices := list(_voices(scenes.scene([seed, 6, index], SCENE_SECONDS), rng)):
                    taught = iter(teacher(np.stack([piece for long, _ in voices for piece in long])))
                    for long, short in voices:
                        mean = np.mean(own := [next(taught) for _ in long], axis=0)
                        inputs += long + short
                        targets += [0.65 * embedding + 0.35 * mean for embedding in own] + [mean] * len(short)
            arrays = {"inputs": np.array(inputs, np.float16), "targets": np.array(targets, np.float16)}
            save_file(arrays, unfinished := path.with_suffix(".unfinished"))
            unfinished.rename(path)
        shards.append(load_file(path))
    return np.concatenate([s["inputs"] for s in shards]), np.concatenate([s["targets"] for s in shards])


class VoiceExamples(Dataset):
    """Each example is a batch of pieces."""

    def __init__(self, inputs: np.ndarray, targets: np.ndarray, size: int, seed: int) -> None:
        self.inputs, self.targets, self.size, self.seed = inputs, targets, size, seed

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> dict[str, np.ndarray]:
        rng = np.random.default_rng([self.seed, 8, index])
        chosen = rng.integers(len(self.inputs), size=96)
        levels = np.roll(self.inputs[chosen], rng.integers(FRAMES_PER_TOKEN), axis=1)
        return {"levels": levels.astype(np.float32), "labels": self.targets[chosen].astype(np.float32)}
