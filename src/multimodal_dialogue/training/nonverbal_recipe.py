"""The stage of training that adds faces to an event checkpoint."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from transformers import set_seed

from ..data.face_examples import FaceExamples
from ..data.head_gestures import read_conduct, read_head_motion
from ..data.simulation.face_scenes import FaceScene, FaceScenes
from ..data.splits import AMI_TRAIN
from ..data.window_examples import collate_rows
from ..encoders.face_traces import Trace
from ..models.mixer import MixerForDialogueEvents
from ..models.mixer.face_windows import VIDEO_STREAM, resting_face
from ..pipelines.cues import EDGE, Cue, CueCalibration, find_cues, joined, score_trace
from ..timeline import CUES
from .calibration import fit_chances, store
from .event_sources import VALIDATION_EVERY
from .event_trainer import DialogueEventTrainer
from .stages import resume, setting, stage_arguments

LIKELY_ENOUGH = 0.8  # simulated smiles are so clear that F1 stays flat up to any threshold, and real ones are not


@dataclass
class NonverbalRecipe:
    """Trains the video stream on simulated faces. The model's other weights stay as they are."""

    ami: Path = field(metadata={"help": "Folder with AMI's unpacked manual annotations, head gestures included."})
    head_motion: Path | None = field(default=None, metadata={"help": "An .npz of recorded head motion to mix in."})
    output_dir: Path = field(default=Path("runs/nonverbal"), metadata={"help": "Where the work and result go."})
    seed: int = 0
    steps: int = 6000
    batch_size: int = setting(16, "Scenes per step and process; each gives up to 8 windows.")
    learning_rate: float = 4e-3
    validation_scenes: int = setting(1000, "Scenes that the scores are calibrated on.")

    def scenes(self) -> tuple[FaceScenes, FaceScenes]:
        """For training and for calibration, which share no meeting."""
        meetings = list(read_conduct(self.ami, AMI_TRAIN))
        motions = read_head_motion(self.head_motion) if self.head_motion else {}
        held_out = meetings[::VALIDATION_EVERY]
        training = [person for people in meetings if people not in held_out for person in people]
        return FaceScenes(training, motions), FaceScenes([person for people in held_out for person in people], motions)

    def train(self, model: MixerForDialogueEvents) -> MixerForDialogueEvents:
        """A copy of the model with a new, calibrated video stream. A stopped run resumes."""
        set_seed(self.seed)
        frozen = {name: value for name, value in model.state_dict().items() if ".video." not in name}
        trunk = hashlib.sha256(b"".join(value.cpu().numpy().tobytes() for value in frozen.values()))
        trunk.update(repr(self).encode())
        model, folder = (
            model.extended({"video": VIDEO_STREAM}, CUES),
            self.output_dir / f"video-{trunk.hexdigest()[:8]}",
        )
        arguments = stage_arguments(
            folder, self.steps, self.batch_size, self.learning_rate, weight_decay=0.05, seed=self.seed
        )
        training, validation = self.scenes()
        examples = FaceExamples(training, model.config, self.steps * self.batch_size * arguments.world_size, self.seed)
        resume(DialogueEventTrainer(model, arguments, train_dataset=examples, data_collator=collate_rows))
        rng = np.random.default_rng([self.seed, 6])
        calibrate_cues(model.eval(), [validation.draw(rng) for _ in range(self.validation_scenes)])
        return model


def calibrate_cues(model: MixerForDialogueEvents, scenes: Sequence[FaceScene]) -> None:
    """Fit each cue's score and threshold, and store them in the model's config."""
    scored = [score_trace(model, scene.values, resting_face([Trace(0, scene.values)])) for scene in scenes]
    fits = {}
    for column, name in enumerate(CUES):
        logits, outcomes, positives = [], [], 0
        for scene, own in zip(scenes, scored, strict=True):
            candidates = find_cues(own[:, column])
            found = joined([cue for cue in candidates if cue.logit > EDGE])
            found += [cue for cue in candidates if not any(cue.overlaps(clear) for clear in found)]
            true = joined([Cue(span.start, span.end, 0) for span in scene.cues[name]])
            logits += [cue.logit for cue in found]
            outcomes += [any(cue.overlaps(span) for span in true) for cue in found]
            positives += len(true)
        slope, intercept, threshold = fit_chances(np.reshape(logits, (-1, 1)), np.array(outcomes), positives)
        fits[name] = CueCalibration(slope, intercept, min(threshold, LIKELY_ENOUGH))
    store(model.config, "video", fits)
