"""Training TNvE in the paper's two stages."""
# ruff: noqa: RUF009

import json
import math
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.errors import StrictDataclassError
from transformers import PrinterCallback, TrainingArguments, set_seed

from ..data.feature_cache import fingerprint
from ..data.style_examples import FEATURES, StyleExamples
from ..errors import InputError
from ..metrics.style import StyleMetric, earth_movers_distance, proxy_a_distance
from ..models.tnve import TNvEConfig, TNvEForStyleClassification, TNvEProcessor
from ..models.tnve.modeling_tnve import KINDS
from .stages import processes, resume, setting
from .style_alignment import aligned, fit_alignment
from .style_presets import PRESETS
from .style_trainer import StyleTrainer


@dataclass
class StyleRecipe:
    """Each stage keeps its work in a folder named after its data and settings, so a stopped run resumes."""

    output_dir: Path = field(default=Path("runs/speaking-style"), metadata={"help": "Where the work and result go."})
    preset: str = setting("default", "default; style or relationship for the paper's settings; written for text.")
    config: list[str] | None = setting(None, "Fields of TNvEConfig, such as fusion=add or selected_shots.audio=3.")
    epochs: list[int] | None = setting(None, "For each of the two stages, in place of the preset's.")
    batch_sizes: list[int] | None = setting(None, "The same, per process.")
    learning_rates: list[float] | None = setting(None, "The same.")
    label_offsets: list[float] | None = setting(None, "Added to each label's logit after training, to shift a prior.")
    validations: int = setting(5, "Times a stage is validated and saved. The best by macro F1 is kept.")
    seed: int = 0
    quiet: bool = setting(False, "Print no progress or losses.")

    def __post_init__(self) -> None:
        if self.preset not in PRESETS:
            raise InputError(f"The preset must be one of {list(PRESETS)}, not {self.preset!r}.")
        self.output_dir, self.settings = Path(self.output_dir), dict(PRESETS[self.preset])
        for name in ("epochs", "batch_sizes", "learning_rates"):
            self.settings[name] = values = getattr(self, name) or self.settings[name]
            if len(values) != 2 or min(values) <= 0:
                raise InputError(f"{name} takes two positive numbers, one for each stage, not {values}.")
        self.settings["config"] = _changed(self.settings["config"], self.config or [])

    def with_shared_space(self, examples: StyleExamples, processor: TNvEProcessor | None = None) -> StyleExamples:
        """Learn an alignment for examples that lack invariant features, and give it to the processor."""
        if all(f"{name}_invariant" in examples.features for name in examples.modalities):
            return examples
        alignment = fit_alignment(_needed(examples, "train"), self.settings["config"]["hidden_size"], self.seed)
        if processor is not None:
            processor.modalities = examples.modalities
            processor.use_alignment(alignment)
        return aligned(examples, alignment)

    def model_config(self, examples: StyleExamples, **changes: Any) -> TNvEConfig:
        widths = {key: values.shape[-1] for key, values in examples.features.items()}
        sizes = {name: widths[key] for name in examples.modalities if (key := f"{name}_specific") in widths}
        shared = {width for key, width in widths.items() if key.endswith("invariant")}
        if len(shared) != 1:
            raise InputError(f"The invariant features must have one width in all modalities, not {sorted(shared)}.")
        found = {"modalities": examples.modalities, "specific_sizes": sizes, "guide": examples.modalities[0]}
        found["representations"] = "both" if len(sizes) == len(examples.modalities) else "invariant"
        fixed = {"hidden_size": shared.pop(), "id2label": dict(enumerate(examples.label_names))}
        config = TNvEConfig(**found | self.settings["config"] | changes | fixed)
        usable = examples.modalities if config.representations == "invariant" else sizes
        if lacking := [name for name in config.inputs if name not in usable]:
            raise InputError(f"The config needs {lacking[0]} features, which these clips lack.")
        return config

    def train(self, examples: StyleExamples, **changes: Any) -> TNvEForStyleClassification:
        """Both stages, on examples with invariant features. `changes` are fields of the config."""
        set_seed(self.seed)
        model = TNvEForStyleClassification(self.model_config(examples, **changes))
        if self.label_offsets and len(self.label_offsets) != len(examples.label_names):
            raise InputError(f"label_offsets takes a number for each of {examples.label_names}, in that order.")
        read = [key for key in FEATURES if key in model.sizes or key.removesuffix("_mask") in model.config.inputs]
        training, validation = (_needed(examples.only(read), split) for split in ("train", "validation"))
        scaler: Any
        for key, scaler in model.standardizers.items() if self.settings["standardize"] else ():
            scaler.fit(training.shots(key), each_column=key.endswith("specific"))
        inputs = [training.fingerprint(), validation.fingerprint(), model.config.to_json_string(), self.seed]
        for stage in (1, 2):
            pace = [self.settings[name][stage - 1] for name in ("epochs", "batch_sizes", "learning_rates")]
            inputs += [self.preset, pace, self.validations, processes().num_processes]
            folder = self.output_dir / f"stage{stage}-{fingerprint(inputs)[:8]}"
            arguments = self.arguments(folder, len(training), *pace)
            skips = stage == 1 and model.config.representations == "both"  # the widest features are not read yet
            keys = [key for key in read if not (skips and key.endswith("specific"))]
            data = {"train_dataset": training.only(keys), "eval_dataset": validation.only(keys)}
            trainer = StyleTrainer(model, arguments, **data, stage=stage)
            if self.quiet:
                trainer.remove_callback(PrinterCallback)
            resume(trainer)
        model.classifier.bias.data += model.classifier.bias.new_tensor(self.label_offsets or 0)
        return model.requires_grad_(True).eval()

    def arguments(self, folder: Path, clips: int, epochs: int, batch_size: int, rate: float) -> TrainingArguments:
        steps = epochs * math.ceil(clips / batch_size / processes().num_processes)
        between = math.ceil(steps / max(self.validations, 1))
        return TrainingArguments(
            str(folder),
            max_steps=steps,
            per_device_train_batch_size=batch_size,
            per_device_eval_batch_size=max(batch_size, 32),
            learning_rate=rate,
            lr_scheduler_type="constant",
            weight_decay=self.settings["weight_decay"],
            max_grad_norm=0,
            eval_strategy="steps",
            logging_steps=between,
            save_steps=between,
            load_best_model_at_end=True,
            metric_for_best_model="merit",
            label_names=["labels"],
            seed=self.seed,
            disable_tqdm=self.quiet,
            dataloader_pin_memory=torch.cuda.is_available(),
            use_cpu=not torch.cuda.is_available(),
            remove_unused_columns=False,
            ddp_find_unused_parameters=True,
            report_to="none",
        )


@torch.no_grad()
def evaluate_style(model: TNvEForStyleClassification, examples: StyleExamples) -> dict[str, Any]:
    """The figures of [`StyleMetric`], and table 5's `distances` between each modality's two kinds of features."""
    batches = (examples[first : first + 256] for first in range(0, len(examples), 256))
    outputs = [model.eval()(**{key: values.to(model.device) for key, values in batch.items()}) for batch in batches]
    names = examples.label_names
    said = [names[index] for output in outputs for index in output.logits.argmax(1)]
    result = StyleMetric().compute(predictions=said, references=[names[i] for i in examples.labels], labels=names)
    result["distances"] = {}
    for name in model.fusions:
        present = examples.features[f"{name}_mask"].any(1)
        both = [torch.cat([o.pooled[f"{name}_{kind}"] for o in outputs]).cpu()[present] for kind in KINDS]
        if present.sum() > 1:
            result["distances"][name] = {"emd": earth_movers_distance(*both), "pad": proxy_a_distance(*both)}
    return result


def _needed(examples: StyleExamples, split: str) -> StyleExamples:
    if split not in examples.splits:
        raise InputError(f"None of the {len(examples)} usable clips is in the {split} split.")
    return examples.split(split)


def _changed(preset: dict[str, Any], assignments: list[str]) -> dict[str, Any]:
    """A preset's config fields after `a=1 b.c=x modalities=text,audio`, checked."""
    changes = dict(preset)
    for assignment in assignments:
        key, _, text = assignment.partition("=")
        key, _, inner = key.partition(".")
        if key not in {entry.name for entry in fields(TNvEConfig)}:
            raise InputError(f"TNvEConfig has no field {key!r}; write each as name=value.")
        try:
            value = json.loads(text.lower())
        except ValueError:
            value = text.split(",") if key == "modalities" else text
        changes[key] = changes.get(key, {}) | {inner: value} if inner else value
    try:
        TNvEConfig(**changes)
    except (ValueError, TypeError, StrictDataclassError) as error:
        raise InputError(" ".join(str(error).split())) from error
    return changes
