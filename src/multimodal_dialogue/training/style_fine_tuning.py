"""Fine-tuning a style checkpoint on a user's own clips."""

import copy
import logging
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoProcessor, PrinterCallback, set_seed

from ..checkpoints import checkpoint
from ..data.feature_cache import fingerprint
from ..data.style_examples import StyleExamples
from ..errors import InputError
from ..hub.model_card import history, markdown_table
from ..metrics.style import StyleMetric
from ..models.tnve import TNvEConfig, TNvEForStyleClassification, TNvEProcessor
from ..pipelines import SpeakingStylePipeline
from ..report.wording import figure
from .adapters import with_lora
from .stages import processes, resume, setting
from .style_recipe import StyleRecipe
from .style_sources import StyleSources
from .style_trainer import StyleTrainer
from .tuned import Tuned, check_settings

logger = logging.getLogger(__name__)

KEPT = 0.3  # the share of each target that is the starting model's own answer, which keeps labels that the clips lack
FIGURES = {"accuracy": "Accuracy", "f1": "Macro F1"}


@dataclass
class StyleFineTuning:
    """New labels join the known ones. Clips with none of the known labels get a model of their own labels alone."""

    output_dir: Path = field(default=Path("runs/fine-tuned-style"), metadata={"help": "Where the work and result go."})
    model: str | None = setting(None, "The checkpoint to start from, a folder or Hub id; by default the shipped one.")
    lora: int = setting(0, "The rank of LoRA adapters, such as 8; 0 trains the weights themselves.")
    steps: int = setting(200, "About how many steps to train. The best on the validation clips is kept.")
    batch_size: int = setting(16, "Clips per step, shared out between all processes.")
    learning_rate: float = 1e-3
    min_clips: int = setting(5, "A label with fewer clips in the training split is reported.")
    seed: int = 0

    def __post_init__(self) -> None:
        check_settings(self)

    def run(self, sources: StyleSources) -> Tuned:
        """Train, and save `checkpoint` and any `adapter` in the output folder."""
        folder, name, state = Path(self.output_dir), self.model or checkpoint("style"), processes()
        start, processor = AutoModel.from_pretrained(name), AutoProcessor.from_pretrained(name)
        if not isinstance(processor, TNvEProcessor):
            raise InputError(f"{name} is not a checkpoint of the style model.")
        if state.is_main_process:
            processor.save_pretrained(folder / "start")
        state.wait_for_everyone()
        sources = replace(sources, encoders=str(folder / "start"))
        examples = self._checked(sources.load(folder)[0], start.config)
        state.print(sources.describe(examples, folder))

        set_seed(self.seed)
        model = _with_labels(start, examples.label_names)
        adapted = with_lora(model, self.lora, new=["classifier"]) if self.lora else None
        self._train(model, start, examples.split("train"), examples.split("validation"))
        merged = (copy.deepcopy(adapted).merge_and_unload() if adapted else model).requires_grad_(True).eval()

        split = "test" if "test" in examples.splits else "validation"
        before, after = (_scored(one, examples.split(split)) for one in (start, merged))
        table = [["", "Starting model", "After fine-tuning"]]
        table += [[title, figure(before, name), figure(after, name)] for name, title in FIGURES.items()]
        counts = [["Label", "Clips"], *_label_counts(examples.split("train")).items()]
        data = [*history(start), f"It was fine-tuned {Tuned.way(self.lora)} on these clips:", markdown_table(counts)]
        method = f"On {examples.splits.count(split)} {split} clips, which were not trained on."
        result = Tuned(SpeakingStylePipeline(model=merged, processor=processor, device=merged.device), before, after)
        return result.saved(folder, {"data": data, "figures": table, "method": method}, adapted, start)

    def _checked(self, examples: StyleExamples, config: TNvEConfig) -> StyleExamples:
        """With the labels numbered as the new model will have them."""
        if not {"train", "validation"} <= set(examples.splits):
            raise InputError(f"Fine-tuning needs train and validation clips, and these {len(examples)} lack one.")
        counts = _label_counts(examples.split("train"))
        for label in (label for label in examples.label_names if counts[label] < self.min_clips):
            logger.warning("The label %s has only %d training clips, too few to learn it well.", label, counts[label])
        spellings = {label.casefold(): label for label in config.labels}
        given = [spellings.get(label.casefold(), label) for label in examples.label_names]
        known = config.labels if set(config.labels) & set(given) else []
        names = list(dict.fromkeys([*known, *given]))
        numbers = torch.tensor([names.index(label) for label in given])
        return replace(examples, labels=numbers[examples.labels], label_names=names)

    def _train(self, model: Any, start: Any, training: StyleExamples, validation: StyleExamples) -> None:
        targets, known = torch.eye(len(training.label_names))[training.labels], start.config.labels
        if training.label_names[: len(known)] == known:
            former = torch.nn.functional.pad(_logits(start, training).softmax(1), (0, targets.shape[1] - len(known)))
            targets = targets.lerp(former, KEPT)
        world = processes().num_processes
        share, epochs = -(-self.batch_size // world), -(-self.steps * self.batch_size // len(training))
        pace = epochs, share, self.learning_rate
        key = fingerprint(training.fingerprint(), validation.fingerprint(), model.state_dict(), pace, world, self.seed)
        recipe = StyleRecipe(seed=self.seed, validations=10, quiet=True)
        arguments = recipe.arguments(Path(self.output_dir, "stages", key), len(training), *pace)
        trainer = StyleTrainer(
            model, arguments, train_dataset=replace(training, labels=targets), eval_dataset=validation
        )
        trainer.remove_callback(PrinterCallback)
        for name, parameter in model.named_parameters():
            parameter.requires_grad_(not self.lora or "lora_" in name or "modules_to_save" in name)
        resume(trainer)


def _label_counts(examples: StyleExamples) -> Counter[str]:
    return Counter(examples.label_names[index] for index in examples.labels.tolist())


def _with_labels(start: TNvEForStyleClassification, labels: list[str]) -> TNvEForStyleClassification:
    """A copy, whose classifier keeps the rows of the labels that stay."""
    model = TNvEForStyleClassification(
        TNvEConfig.from_dict(start.config.to_dict() | {"id2label": dict(enumerate(labels))})
    )
    kept, weights = [label for label in labels if label in start.config.labels], start.state_dict()
    for name in ("classifier.weight", "classifier.bias"):
        weights[name] = torch.cat([weights[name][: len(kept)], model.state_dict()[name][len(kept) :]])
    model.load_state_dict(weights)
    return model


@torch.no_grad()
def _logits(model: Any, examples: StyleExamples) -> torch.Tensor:
    batches = (examples[first : first + 256] for first in range(0, len(examples), 256))
    inputs = ({key: values.to(model.device) for key, values in batch.items() if key != "labels"} for batch in batches)
    return torch.cat([model.eval()(**batch).logits.cpu() for batch in inputs])


def _scored(model: Any, examples: StyleExamples) -> dict[str, Any]:
    said = [model.config.labels[index] for index in _logits(model, examples).argmax(1)]
    meant = [examples.label_names[index] for index in examples.labels]
    return StyleMetric().compute(predictions=said, references=meant, labels=list(dict.fromkeys([*meant, *said])))
