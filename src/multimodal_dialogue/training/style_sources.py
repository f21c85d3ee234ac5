"""Where TNvE's training examples come from."""
# ruff: noqa: RUF009

import pkgutil
import sys
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..data.style_clips import Clip, read_clip_table, read_lvu, read_scenes
from ..data.style_examples import StyleExamples
from ..data.style_features import extract_style_features
from ..encoders.shot_encoders import SharedEncoder
from ..errors import InputError
from ..formats.files import write_text
from ..formats.table import table_text
from ..models.tnve import TNvEProcessor
from ..models.tnve.configuration_tnve import MODALITIES, checked_modalities
from .stages import processes, setting

LVU_TRAILER = 30.0
SOURCES = ("lvu", "table", "scenes", "features")


@dataclass
class StyleSources:
    """One source of labelled clips, and how to encode them."""

    lvu: Path | None = setting(None, "A folder with an LVU task's train.csv, val.csv and test.csv. Needs --videos.")
    table: Path | None = setting(None, "A table of file,label, and perhaps split, transcript and shots.")
    scenes: Path | None = setting(None, "A .jsonl file of labelled turns, or a folder of them.")
    features: Path | None = setting(None, "A dataset of features, from an earlier run or computed elsewhere.")
    videos: Path | None = setting(None, "The folder of the videos. For a table it defaults to the table's own.")
    encoders: str = setting("default", "The encoders' preset, default or paper, or a folder with a saved processor.")
    modalities: list[str] | None = setting(None, "What to encode; by default all that the clips can hold.")
    shared_encoder: str | None = setting(None, "module:name of a shared encoder, or of its class.")
    trailer_seconds: float | None = setting(None, "Cut from the end of each clip; 30 for LVU and otherwise 0.")
    hold_out: bool = setting(True, "Whether a seventh of the clips that name no split is kept for a test.")
    cache: Path | None = setting(None, "Where each clip's features are kept; by default in the output folder.")
    left_out: list[tuple[Clip, str]] = field(default_factory=list, init=False)

    @property
    def given(self) -> list[str]:
        return [name for name in SOURCES if getattr(self, name)]

    def load(self, output_dir: Path) -> tuple[StyleExamples, TNvEProcessor | None]:
        """The examples, and the processor that made them. Features computed elsewhere have none."""
        if len(self.given) != 1 or (self.lvu and not self.videos):
            raise InputError("Give one of --lvu with --videos, --table, --scenes or --features.")
        if self.features:
            known = (self.features / "processor_config.json").is_file()
            examples = StyleExamples.load(self.features)
            chosen = tuple(self._chosen(examples.modalities, self.features))
            examples = examples.only(key for key in examples.features if key.startswith(chosen))
            return examples, TNvEProcessor.from_pretrained(self.features) if known else None
        clips = [clip if clip.split or self.hold_out else replace(clip, split="train") for clip in self._clips()]
        processor = self._processor(any("media" in (clip.given or ()) for clip in clips))
        trailer = LVU_TRAILER * bool(self.lvu) if self.trailer_seconds is None else self.trailer_seconds
        cache = self.cache or output_dir / "cache"
        examples, self.left_out = extract_style_features(clips, processor, cache, trailer, processes())
        if processes().is_main_process:
            examples.save(output_dir / "features")
            processor.save_pretrained(output_dir / "features")
            rows = (
                {"clip": clip.name, "label": clip.label, "split": clip.split, "reason": why}
                for clip, why in self.left_out
            )
            write_text(output_dir / "left_out.csv", table_text(("clip", "label", "split", "reason"), rows))
        return examples, processor

    def describe(self, examples: StyleExamples, output_dir: Path) -> str:
        counts = Counter(examples.splits)
        used = ", ".join(f"{counts[split]} {split}" for split in ("train", "validation", "test"))
        text = f"Clips used: {used}; with {', '.join(examples.modalities)}."
        labels = Counter(examples.label_names[index] for index in examples.labels)
        text = f"Labels: {', '.join(f'{label} ({labels[label]})' for label in examples.label_names)}.\n{text}"
        if self.left_out:
            missing = sum(clip.given is None for clip, _ in self.left_out)
            text += f" Left out: {missing} missing and {len(self.left_out) - missing} unusable, "
            text += f"listed in {output_dir / 'left_out.csv'}."
        return text

    def load_shared_encoder(self) -> SharedEncoder | None:
        if not self.shared_encoder:
            return None
        sys.path.append(str(Path.cwd()))  # a script's path holds its own folder, not the one that it is run from
        try:
            found = pkgutil.resolve_name(self.shared_encoder)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"The shared encoder {self.shared_encoder} cannot be imported ({error}).") from error
        return found() if isinstance(found, type) else found

    def _chosen(self, available: list[str], source: object) -> list[str]:
        chosen = checked_modalities(self.modalities or available)
        if lacking := [name for name in chosen if name not in available]:
            raise InputError(f"--modalities asks for {lacking[0]}, which {source} lacks.")
        return chosen

    def _clips(self) -> list[Clip]:
        if self.lvu and self.videos:
            return read_lvu(self.lvu, self.videos)
        return read_clip_table(self.table, self.videos) if self.table else read_scenes(self.scenes or Path())

    def _processor(self, with_media: bool) -> TNvEProcessor:
        modalities = self.modalities or (MODALITIES if with_media else ["text"])
        if Path(self.encoders, "processor_config.json").is_file():
            processor = TNvEProcessor.from_pretrained(self.encoders)
            processor.modalities = self._chosen(processor.modalities, self.encoders)
        else:
            processor = TNvEProcessor.from_preset(self.encoders, modalities=modalities)
        if shared := self.load_shared_encoder():
            processor.use_shared_encoder(shared)
        processor.encoders.device = processes().device
        return processor
