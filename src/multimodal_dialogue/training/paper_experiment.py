"""The events paper's experiment (section 4): a model per event and row of its table 1, on any labelled data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import datasets
import numpy as np
from transformers import AutoModel, PrinterCallback, set_seed

from ..data.feature_cache import fingerprint
from ..data.own_labels import SPLITS, Row
from ..data.paper_examples import BalancedWindows, EncodedWindows, encode_windows, of_label
from ..errors import InputError
from ..hub import save_checkpoint
from ..hub.model_card import markdown_table
from ..metrics.matching import match_events
from ..models.transformer import PaperProcessor
from ..models.transformer.configuration_transformer import PAPER_TOKENS
from ..models.transformer.presets import SIZES, paper_config, preset
from ..pipelines.decoding import Calibration
from ..pipelines.paper_events import KIND, decode_paper, score_windows
from ..timeline import INTERRUPTION, LABELS, UNSCORED
from .calibration import store
from .event_trainer import DialogueEventTrainer
from .stages import processes, resume, setting, stage_arguments

# Each row's architecture and modalities. The paper does not say which architecture its first three use.
ROWS = {
    "Text": ("transformer", ["text"]),
    "Audio": ("transformer", ["audio"]),
    "Video": ("transformer", ["video"]),
    "Transformer": ("transformer", list(PAPER_TOKENS)),
    "Mixer": ("mixer", list(PAPER_TOKENS)),
}
RATES = {"paper": 1e-4, "small": 1e-3}
THRESHOLDS = np.linspace(0.5, 0.98, 13)
TOLERANCE = 1.0  # the paper's decoding gives whole seconds

Cell = dict[str, float]


@dataclass
class PaperExperiment:
    """Each model keeps its work in a folder named after its data and settings, so a stopped run resumes."""

    output_dir: Path = field(default=Path("runs/table-1"), metadata={"help": "Where the work and the models go."})
    size: str = setting("small", "Of the models: paper or small.")
    encoders: str = setting("small", "The encoders' preset: paper or small.")
    audio_encoder: str | None = setting(None, "A Hub id to use in place of the preset's.")
    text_encoder: str | None = setting(None, "The same.")
    video_encoder: str | None = setting(None, "The same.")
    steps: int = setting(1000, "Steps of training for each model.")
    batch_size: int = setting(32, "Windows per step, shared out between all processes; half hold the event.")
    learning_rate: float | None = setting(None, "By default 1e-4 at the paper's size, and otherwise 1e-3.")
    min_events: int = setting(10, "A label needs this many events in the training split.")
    seed: int = 0

    def __post_init__(self) -> None:
        preset(SIZES, self.size)
        self.output_dir = Path(self.output_dir)

    def run(self, dataset: datasets.DatasetDict) -> dict[str, dict[str, Cell]]:
        """For each row and label, the `accuracy` on balanced windows and the `f1` of events, on the test split."""
        if "test" not in dataset:
            raise InputError("The experiment needs five annotated recordings or more, to split them 80/10/10.")
        rows = {split: dataset[split].to_list() for split in SPLITS}
        labels = self._labels(rows)
        others = {name: source for name in PAPER_TOKENS if (source := getattr(self, f"{name}_encoder"))}
        processor = PaperProcessor.from_preset(self.encoders, **others)
        processor.encoders.device = processes().device
        encoded = {s: encode_windows(rows[s], processor, self.output_dir / "features", processes()) for s in SPLITS}
        widths = {
            name: rows.shape[1] for one in encoded["train"] for name, rows in one.features.items() if rows.ndim > 1
        }
        table: dict[str, dict[str, Cell]] = {name: {} for name in ROWS}
        for name, (architecture, modalities) in ROWS.items():
            read = {modality: widths[modality] for modality in modalities if modality in widths}
            for label in labels if read else ():
                processes().print(f"Training {name} on {label}", flush=True)
                model = self._train(paper_config(architecture, [label], read, self.size), encoded["train"])
                if model is not None and (cell := _evaluate(model, encoded["validation"], encoded["test"])):
                    table[name][label] = cell
                    self._save(model, processor, name, cell, rows["train"])
        return table

    def _labels(self, rows: dict[str, list[Row]]) -> list[str]:
        found = {event["label"] for own in rows.values() for row in own for event in row["events"]} - {UNSCORED}
        ordered = sorted(found, key=lambda label: ((*LABELS, label).index(label), label))
        counts = {label: [sum(len(of_label(row, label)) for row in rows[s]) for s in SPLITS] for label in ordered}
        processes().print(markdown_table([["Label", *SPLITS], *([label, *own] for label, own in counts.items())]))
        usable = [label for label, (train, _, test) in counts.items() if train >= self.min_events and test]
        problem = f"A label needs {self.min_events} events in the training recordings, and one in the test recordings"
        if not usable:
            raise InputError(f"{problem}; annotate more, or lower min_events.")
        if few := [label for label in counts if label not in usable]:
            processes().print(f"\n{problem}. Left out: {', '.join(few)}.")
        processes().print(f"`{INTERRUPTION}` is any interruption, of known type or not.\n" * (INTERRUPTION in usable))
        return usable

    def _train(self, config: Any, training: Sequence[EncodedWindows]) -> Any:
        world = processes().num_processes
        share, rate = -(-self.batch_size // world), self.learning_rate or RATES[self.size]
        examples = BalancedWindows(training, config, self.steps * share * world, self.seed)
        if not examples.is_possible:
            return None
        set_seed(self.seed)
        model, data = AutoModel.from_config(config), [(one.key, one.row) for one in training]
        key = fingerprint(data, config.to_dict(), self.steps, share, world, rate, self.seed)
        folder = self.output_dir / "stages" / key
        arguments = stage_arguments(folder, self.steps, share, rate, seed=self.seed, disable_tqdm=True)
        arguments.save_steps = max(self.steps // 3, 100)
        trainer = DialogueEventTrainer(model, arguments, train_dataset=examples, data_collator=examples.collate)
        trainer.remove_callback(PrinterCallback)
        resume(trainer)
        return model.eval()

    def _save(self, model: Any, processor: PaperProcessor, row: str, cell: Cell, training: Sequence[Row]) -> None:
        label, sources = model.config.labels[0], {name: processor.sources[name] for name in model.config.streams}
        count = sum(len(of_label(one, label)) for one in training)
        model.config.provenance = {
            "data": [f"It was trained on balanced windows of {len(training)} recordings, with {count} events."],
            "figures": [
                ["Label", "Window accuracy", "Event F1"],
                [label, f"{cell['accuracy']:.3f}", f"{cell['f1']:.2f}"],
            ],
            "method": f"On the test recordings. A hit starts within {TOLERANCE:g} s of an event.",
        }
        if processes().is_main_process:
            name = "".join(letter if letter.isalnum() else "_" for letter in label)
            save_checkpoint(model, PaperProcessor(sources), self.output_dir / "models" / f"{row.lower()}-{name}")


def _evaluate(model: Any, validation: Sequence[EncodedWindows], test: Sequence[EncodedWindows]) -> Cell | None:
    """Choose the threshold for events on the validation split, and score the test split."""
    config, label = model.config, model.config.labels[0]

    def scored(recordings: Sequence[EncodedWindows]) -> Iterator[tuple[EncodedWindows, np.ndarray]]:
        usable = (one for one in recordings if one.serves(config))
        return ((one, score_windows(model, one.features, one.row["duration"])) for one in usable)

    def f1(recordings: Sequence[tuple[EncodedWindows, np.ndarray]], threshold: float) -> float:
        hits = errors = 0
        for one, logits in recordings:
            found = one.as_scored(decode_paper(logits, config, one.row["duration"], threshold), label)
            matching = match_events(found, one.as_scored(one.row["events"], label), "event", TOLERANCE)
            hits, errors = hits + len(matching.hits), errors + len(matching.misses) + len(matching.false_alarms)
        return 2 * hits / max(2 * hits + errors, 1)

    held_out, tested = list(scored(validation)), list(scored(test))
    threshold = float(max(THRESHOLDS, key=lambda threshold: f1(held_out, threshold)))
    store(config, KIND, {label: Calibration(window_threshold=threshold)})
    said = [(logits[ends - 1, 0] > 0, kind) for one, logits in tested for kind, ends in enumerate(one.windows(label))]
    right = [np.concatenate([[], *(own == kind for own, its in said if its == kind)]) for kind in (0, 1)]
    if not all(map(len, right)):
        return None
    return {"accuracy": float(np.mean([own.mean() for own in right])), "f1": f1(tested, threshold)}


def table_text(table: dict[str, dict[str, Cell]]) -> str:
    labels = list(dict.fromkeys(label for cells in table.values() for label in cells))
    rows = [
        [name, *("{accuracy:.1%} ({f1:.2f})".format(**cells[label]) if label in cells else "n/a" for label in labels)]
        for name, cells in table.items()
    ]
    legend = f"Accuracy on balanced test windows, and in brackets the F1 of events that start within {TOLERANCE:g} s."
    return f"{markdown_table([['', *labels], *rows])}\n\n{legend} n/a: the recordings lack that input."
