"""The recipe behind the shipped event checkpoint."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import datasets
from transformers import Trainer, TrainingArguments, set_seed

from ..checkpoints import checkpoint
from ..data.feature_cache import fingerprint
from ..data.features import extract_features
from ..data.scenes import Scenes
from ..data.segmentation_examples import SegmentationExamples
from ..data.voice_examples import VoiceExamples, taught_pieces
from ..data.window_examples import WindowExamples, collate_rows
from ..encoders.segmentation import SegmentationModel
from ..encoders.voices import VoiceConfig, VoiceModel
from ..encoders.words import WordTagger
from ..models.mixer import DialogueEventProcessor, MixerConfig, MixerForDialogueEvents
from .event_sources import EventSources
from .event_trainer import DialogueEventTrainer
from .stages import processes, resume, setting, stage_arguments
from .text_stage import calibrate_text, train_tagger, train_text_stream
from .voice_teacher import VoiceTeacher


@dataclass
class EventRecipe:
    """The stages of training. Each keeps its work in a folder named after its settings, so a stopped run resumes."""

    output_dir: Path = field(default=Path("runs/dialogue-events"), metadata={"help": "Where the work and result go."})
    seed: int = 0
    workers: int = setting(0, "Processes that make scenes beside the one that trains.")
    segmentation_steps: int = setting(6400, "Steps of fine-tuning the segmentation model; 0 leaves it as published.")
    segmentation_batch_size: int = setting(16, "Chunks of 10 s per step and process.")
    segmentation_learning_rate: float = 8e-4
    segmentation_move_back: float = setting(0.25, "The share of fine-tuning to undo, which suits real voices better.")
    audio_every: int = setting(4, "One training scene in this many also gets the audio stream.")
    hours: float = setting(36.0, "Hours of scenes that the Mixer trains on.")
    validation_hours: float = setting(6.0, "Hours of scenes that its scores are calibrated on.")
    steps: int = setting(4000, "Steps of training the Mixer.")
    batch_size: int = setting(24, "Scenes per step and process; each gives about eight windows.")
    learning_rate: float = 4e-3
    tagger_steps: int = setting(4000, "Steps of training the word tagger.")
    text_steps: int = setting(2500, "Steps of training the Mixer's text stream.")
    voice_teacher: Path | None = field(default=None, metadata={"help": "Weights to teach a new speaker model with."})
    voice_hours: float = setting(22.0, "Hours of scenes that the speaker model learns from.")
    voice_steps: int = setting(9000, "Steps of training the speaker model.")

    def _folder(self, stage: str, sources: EventSources, last_setting: str) -> Path:
        """A stage's folder, which depends on the data and on the settings up to `last_setting`."""
        settings = {name: value for name, value in asdict(self).items() if name not in ("output_dir", "workers")}
        used = list(settings.items())[: list(settings).index(last_setting) + 1]
        return self.output_dir / f"{stage}-{fingerprint(sources, used)[:8]}"

    def _arguments(self, folder: Path, steps: int, batch_size: int, rate: float, **more: Any) -> TrainingArguments:
        shared = {"seed": self.seed, "dataloader_num_workers": self.workers}
        return stage_arguments(folder, steps, batch_size, rate, **shared, **more)

    def adapt_segmentation(self, sources: EventSources) -> DialogueEventProcessor:
        """Fine-tune the segmentation model on damaged scenes, and return a processor that uses it."""
        processor = DialogueEventProcessor()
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
            resume(trainer)
            if trainer.is_world_process_zero():
                model.half().save_pretrained(folder)
            processes().wait_for_everyone()
        model = SegmentationModel.from_pretrained(folder, dtype="float32")
        model.move_back(SegmentationModel.from_onnx(**processor.segmentation), self.segmentation_move_back)
        processor.adopt(segmentation=model)
        return processor

    def extract(self, sources: EventSources, processor: DialogueEventProcessor, split: str) -> datasets.Dataset:
        """Pass a split's scenes through the processor."""
        hours, audio_every = (self.hours, self.audio_every) if split == "train" else (self.validation_hours, 1)
        folder = self._folder("features", sources, "audio_every") / split
        processor.encoders.device = processes().device
        scenes = self._scenes(sources, split)
        return extract_features(scenes, processor, folder, hours, audio_every, self.seed, self.workers, processes())

    def _scenes(self, sources: EventSources, split: str) -> Scenes:
        if processes().is_local_main_process:
            sources.prepare()
        processes().wait_for_everyone()
        return sources.scenes(split)

    def train_mixer(self, sources: EventSources, features: datasets.Dataset) -> DialogueEventTrainer:
        set_seed(self.seed)
        model, folder = MixerForDialogueEvents(MixerConfig()), self._folder("mixer", sources, "learning_rate")
        arguments = self._arguments(folder, self.steps, self.batch_size, self.learning_rate, weight_decay=0.05)
        examples = WindowExamples(
            features, model.config, self.steps * self.batch_size * arguments.world_size, self.seed
        )
        trainer = DialogueEventTrainer(model, arguments, train_dataset=examples)
        resume(trainer)
        return trainer

    def add_text(
        self, sources: EventSources, model: MixerForDialogueEvents, processor: DialogueEventProcessor
    ) -> MixerForDialogueEvents:
        """Give the processor its word tagger, and return the model with a text stream."""
        meetings = sources.meetings_of("train")

        def tagger(half: int | None = None) -> WordTagger:
            own, steps = (meetings, self.tagger_steps) if half is None else (meetings[half::2], self.tagger_steps // 2)
            folder = self._folder("words", sources, "tagger_steps") / ("all" if half is None else f"half-{half}")
            return train_tagger(own or meetings, self._arguments(folder, steps, 32, 5e-3, weight_decay=0.2))

        processor.adopt(words=tagger())
        folder = self._folder("text", sources, "text_steps")
        arguments = self._arguments(folder, self.text_steps, self.batch_size, self.learning_rate, weight_decay=0.05)
        model = train_text_stream(model, meetings, tagger, arguments)
        calibrate_text(model, processor.encoders.part("words"), sources.meetings_of("validation"), self.seed)
        return model

    def add_voices(self, sources: EventSources, processor: DialogueEventProcessor) -> None:
        """Give the processor its speaker model."""
        if not self.voice_teacher:
            processor.adopt(voices=VoiceModel.from_pretrained(checkpoint("events"), subfolder="voices"))
            return
        scenes, teacher = self._scenes(sources, "train"), VoiceTeacher(self.voice_teacher)
        with processes().main_process_first():
            folder = self._folder("voice-pieces", sources, "voice_hours")
            pieces = taught_pieces(scenes, teacher.embed, folder, self.voice_hours, self.seed)
        set_seed(self.seed)
        model, folder = VoiceModel(VoiceConfig()), self._folder("voices", sources, "voice_steps")
        arguments = self._arguments(folder, self.voice_steps, 1, 3e-3, weight_decay=0.05, bf16=True)
        examples = VoiceExamples(*pieces, self.voice_steps * arguments.world_size, self.seed)
        resume(Trainer(model, arguments, train_dataset=examples, data_collator=collate_rows))
        processor.adopt(voices=model)
