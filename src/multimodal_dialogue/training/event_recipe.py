"""The recipe behind the shipped event checkpoint."""

import hashlib
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

import datasets
import torch
from accelerate import PartialState
from transformers import Trainer, TrainingArguments, set_seed
from transformers.trainer_utils import get_last_checkpoint

from ..data.features import extract_features
from ..data.scenes import Scenes
from ..data.segmentation_examples import SegmentationExamples
from ..data.window_examples import WindowExamples
from ..encoders.segmentation import SegmentationModel
from ..models.mixer import DialogueEventProcessor, MixerConfig, MixerForDialogueEvents
from .event_sources import EventSources
from .event_trainer import DialogueEventTrainer


def _setting(default: Any, explanation: str) -> Any:
    return field(default=default, metadata={"help": explanation})


def _processes() -> PartialState:
    """The processes of this run. They may wait a long time for one that synthesizes voices."""
    return PartialState(cpu=not torch.cuda.is_available(), timeout=timedelta(days=1))


@dataclass
class EventRecipe:
    """The stages of training. Each keeps its work in a folder named after its settings, so a stopped run resumes."""

    output_dir: Path = field(default=Path("runs/dialogue-events"), metadata={"help": "Where the work and result go."})
    seed: int = 0
    workers: int = _setting(0, "Processes that make scenes beside the one that trains.")
    segmentation_steps: int = _setting(6400, "Steps of fine-tuning the segmentation model; 0 leaves it as published.")
    segmentation_batch_size: int = _setting(16, "Chunks of 10 s per step and process.")
    segmentation_learning_rate: float = 8e-4
    segmentation_move_back: float = _setting(0.25, "The share of fine-tuning to undo, which suits real voices better.")
    audio_every: int = _setting(4, "One training scene in this many also gets the audio stream.")
    hours: float = _setting(36.0, "Hours of scenes that the Mixer trains on.")
    validation_hours: float = _setting(6.0, "Hours of scenes that its scores are calibrated on.")
    steps: int = _setting(4000, "Steps of training the Mixer.")
    batch_size: int = _setting(24, "Scenes per step and process; each gives about eight windows.")
    learning_rate: float = 4e-3

    def _folder(self, stage: str, sources: EventSources, last_setting: str) -> Path:
        """A stage's folder, which depends on the data and on the settings up to `last_setting`."""
        settings = {name: value for name, value in asdict(self).items() if name not in ("output_dir", "workers")}
        used = list(settings.items())[: list(settings).index(last_setting) + 1]
        return self.output_dir / f"{stage}-{hashlib.sha256(repr((sources, used)).encode()).hexdigest()[:8]}"

    def _arguments(self, folder: Path, steps: int, batch_size: int, rate: float, **more: Any) -> TrainingArguments:
        return TrainingArguments(
            str(folder),
            max_steps=steps,
            per_device_train_batch_size=batch_size,
            learning_rate=rate,
            warmup_steps=steps // 40,
            logging_steps=max(steps // 20, 1),
            save_steps=max(steps // 10, 1),
            save_total_limit=1,
            seed=self.seed,
            dataloader_num_workers=self.workers,
            dataloader_pin_memory=torch.cuda.is_available(),
            use_cpu=not torch.cuda.is_available(),
            remove_unused_columns=False,
            ddp_find_unused_parameters=True,
            report_to="none",
            **more,
        )

    def adapt_segmentation(self, sources: EventSources) -> DialogueEventProcessor:
        """Fine-tune the segmentation model on damaged scenes, and return a processor that uses it."""
        processor, processes = DialogueEventProcessor(), _processes()
        if not self.segmentation_steps:
            return processor
        folder = self._folder("segmentation", sources, "segmentation_learning_rate")
        steps, batch_size = self.segmentation_steps, self.segmentation_batch_size
        arguments = self._arguments(folder, steps, batch_size, self.segmentation_learning_rate)
        if not (folder / "config.json").exists():
            scenes, model = self._scenes(sources, "train"), processor.encoders.segmentation
            set_seed(self.seed)
            model.add_harmonics()
            for module in (model.wave_norm, model.filters):
                module.requires_grad_(False)
            examples = SegmentationExamples(scenes, steps * batch_size * arguments.world_size, self.seed)
            trainer = Trainer(model, arguments, train_dataset=examples)
            trainer.train(resume_from_checkpoint=get_last_checkpoint(folder))
            if trainer.is_world_process_zero():
                model.half().save_pretrained(folder)
            processes.wait_for_everyone()
        model = SegmentationModel.from_pretrained(folder, dtype="float32")
        model.move_back(SegmentationModel.from_onnx(**processor.segmentation), self.segmentation_move_back)
        processor.use_segmentation(model.half().float())  # the Mixer learns from the weights as they will be saved
        return processor

    def extract(self, sources: EventSources, processor: DialogueEventProcessor, split: str) -> datasets.Dataset:
        """Pass a split's scenes through the processor."""
        hours, audio_every = (self.hours, self.audio_every) if split == "train" else (self.validation_hours, 1)
        folder = self._folder("features", sources, "audio_every") / split
        processor.encoders.device = _processes().device
        scenes = self._scenes(sources, split)
        return extract_features(scenes, processor, folder, hours, audio_every, self.seed, self.workers, _processes())

    def _scenes(self, sources: EventSources, split: str) -> Scenes:
        if _processes().is_local_main_process:
            sources.prepare()
        _processes().wait_for_everyone()
        return sources.scenes(split)

    def train_mixer(self, sources: EventSources, features: datasets.Dataset) -> DialogueEventTrainer:
        set_seed(self.seed)
        model, folder = MixerForDialogueEvents(MixerConfig()), self._folder("mixer", sources, "learning_rate")
        arguments = self._arguments(folder, self.steps, self.batch_size, self.learning_rate, weight_decay=0.05)
        examples = WindowExamples(
            features, model.config, self.steps * self.batch_size * arguments.world_size, self.seed
        )
        trainer = DialogueEventTrainer(model, arguments, train_dataset=examples)
        trainer.train(resume_from_checkpoint=get_last_checkpoint(folder))
        return trainer
