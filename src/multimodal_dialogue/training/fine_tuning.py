"""Fine-tuning an event checkpoint on a user's own annotations."""

import copy
import logging
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import datasets
import numpy as np
from transformers import AutoModel, AutoProcessor, PrinterCallback, set_seed

from ..checkpoints import checkpoint
from ..data.feature_cache import fingerprint
from ..data.own_examples import OnsetExamples
from ..data.own_features import Encoded, encode_recordings
from ..data.own_labels import SPLITS, Row, annotated_seconds, family_counts
from ..data.window_examples import collate_rows, collate_windows
from ..errors import InputError
from ..hub.model_card import history, markdown_table
from ..models.mixer import DialogueEventProcessor
from ..models.mixer.sound_windows import sound_head
from ..pipelines import DialogueEventPipeline
from ..pipelines.decoding import Calibration
from ..timeline import NONVERBAL_LISTENING
from .adapters import with_lora
from .calibration import store
from .comparison import evaluate_events, side_by_side
from .event_trainer import DialogueEventTrainer
from .refitting import Outcomes
from .routes import Route, routes_for
from .stages import processes, resume, setting, stage_arguments
from .tuned import Tuned, check_settings

logger = logging.getLogger(__name__)

Fits = dict[str, dict[str, Calibration]]


@dataclass
class EventFineTuning:
    """Only the weights that serve the annotated labels train, so every other label and input gives what it gave."""

    output_dir: Path = field(default=Path("runs/fine-tuned"), metadata={"help": "Where the work and result go."})
    model: str | None = setting(None, "The checkpoint to start from, a folder or Hub id; by default the shipped one.")
    lora: int = setting(0, "The rank of LoRA adapters, such as 8; 0 trains the weights themselves.")
    steps: int = setting(300, "Steps for each part of the model that trains.")
    batch_size: int = setting(4, "Stretches of a recording per step, shared out between all processes.")
    learning_rate: float | None = setting(None, "For the labels that the model knows: 3e-4, or 2e-3 with LoRA.")
    new_learning_rate: float = setting(2e-3, "For the heads of new labels.")
    min_events: int = setting(10, "A label needs this many events in the training split.")
    seed: int = 0

    def __post_init__(self) -> None:
        check_settings(self, "min_events")
        self.output_dir = Path(self.output_dir)

    def run(self, dataset: datasets.DatasetDict, required: Collection[str] = ()) -> Tuned:
        """Train on what `load_annotated` gave, and save `checkpoint` and any `adapter` in the output folder.

        Args:
            required: Labels that are an error, and not left out with a warning, if they have too few events.
        """
        state, name = processes(), self.model or checkpoint("events")
        rows: dict[str, list[Row]] = {split: dataset[split].to_list() if split in dataset else [] for split in SPLITS}
        start, processor = AutoModel.from_pretrained(name).to(state.device), AutoProcessor.from_pretrained(name)
        if not isinstance(processor, DialogueEventProcessor):
            raise InputError(f"{name} is not a checkpoint of the default event model.")
        families = trainable_families(rows, self.min_events, required, unable=[NONVERBAL_LISTENING])
        processor.encoders.device, count = state.device, len(rows["train"])
        cache = self.output_dir / "features"
        encoded = encode_recordings(rows["train"] + rows["validation"], start, processor, cache, state)

        set_seed(self.seed)
        size = encoded[0].features["sound"].shape[1]
        new = [family for family in families if family not in start.config.families]
        model = start.with_sounds({label: sound_head(size, _is_personal(label, rows["train"])) for label in new})
        routes = routes_for(families, model, any(one.spurts for one in encoded[:count]))
        heads = [module for route in routes if route.fresh for module in route.modules]
        streams = [module for route in routes if not route.fresh for module in route.modules]
        adapted = with_lora(model, self.lora, streams or ["activity"], heads) if self.lora else None
        for route in routes:
            self._tune(route, model.to(state.device), start, encoded[:count], encoded[count:])
        merged = (copy.deepcopy(adapted).merge_and_unload() if adapted else model).requires_grad_(True).eval()

        split = next((split for split in ("test", "validation") if rows[split]), None)
        before, after = (
            evaluate_events(one, processor, rows[split], families) if split else {} for one in (start, merged)
        )
        amount = f"{annotated_seconds(rows['train']) / 60:.1f} annotated minutes of {count} recordings"
        told = f"It was fine-tuned {Tuned.way(self.lora)} on {amount}, with these events:"
        provenance = {
            "data": [*history(start), told, markdown_table(event_counts(rows, families))],
            "figures": side_by_side(before, after) if after else None,
            "method": _method(split),
        }
        result = Tuned(DialogueEventPipeline(model=merged, processor=processor, device=state.device), before, after)
        return result.saved(self.output_dir, provenance, adapted, start)

    def _tune(
        self, route: Route, model: Any, start: Any, training: Sequence[Encoded], validation: Sequence[Encoded]
    ) -> None:
        """Train one route and fit its thresholds. What does worse than before on the validation split is undone."""
        for name, parameter in model.named_parameters():
            adapts = not self.lora or "lora_" in name or "modules_to_save" in name
            parameter.requires_grad_(route.owns(name) and adapts)
        first = {name: values.clone() for name, values in model.state_dict().items()}
        if not (trainer := self.trainer(route, model, start, training)):
            return
        known = set(route.families) <= set(start.config.families)
        former, former_f1 = _validated(route, model, validation) if known else ({}, 0.0)
        processes().print(f"Training {', '.join(route.families)} ({route.name})", flush=True)
        resume(trainer)
        fits, f1 = _validated(route, model, validation)
        if f1 < former_f1:
            model.load_state_dict(first)
            fits = former
            processes().print(f"Validation F1 fell from {former_f1:.2f} to {f1:.2f}, so those weights stay as before.")
        for kind, own in fits.items():
            stored = (model.config.calibration or {}).get(kind, {})
            store(model.config, kind, {family: Calibration(**fit) for family, fit in stored.items()} | own)

    def trainer(self, route: Route, model: Any, start: Any, training: Sequence[Encoded]) -> DialogueEventTrainer | None:
        """Its folder is named after all that the result depends on, so a stopped run resumes."""
        world = processes().num_processes
        share = -(-self.batch_size // world)
        usable = [one for one in training if one.spurts or route.examples is not OnsetExamples]
        examples = route.examples(usable, route.families, model.config, self.steps * share * world, self.seed)
        if not examples.recordings or (isinstance(examples, OnsetExamples) and not examples.onsets):
            return None
        rate = self.new_learning_rate if route.fresh else self.learning_rate or (2e-3 if self.lora else 3e-4)
        data = [(one.key, one.row["events"], one.row["annotated"], one.row["coded"]) for one in usable]
        key = fingerprint(data, route.families, model.state_dict(), self.steps, share, world, rate, self.seed)
        folder = self.output_dir / "stages" / f"{route.name.split()[0]}-{key[:8]}"
        arguments = stage_arguments(folder, self.steps, share, rate, seed=self.seed, disable_tqdm=True)
        arguments.save_steps = max(self.steps // 3, 1)
        collate = collate_windows if "activity" in route.modules else collate_rows
        trainer = DialogueEventTrainer(model, arguments, train_dataset=examples, data_collator=collate, guide=start)
        trainer.remove_callback(PrinterCallback)
        return trainer


def _validated(route: Route, model: Any, validation: Sequence[Encoded]) -> tuple[Fits, float]:
    """The route's calibrations, fitted again, and the mean of the F1 that they give."""
    found, config = defaultdict(list), model.eval().config
    for recording in validation:
        for kind, candidates in route.candidates(model, recording):
            found[kind].append((recording.row, candidates))
    fits, scores = defaultdict[str, dict[str, Calibration]](dict), []
    for kind, family in ((kind, family) for kind in found for family in route.families):
        outcomes, former = Outcomes.of(found[kind], family), (config.calibration or {}).get(kind, {}).get(family, {})
        fits[kind][family] = fit = outcomes.refitted(Calibration(**former), config, family)
        if outcomes.events and "+" not in kind:  # the optional `audio` stream has no say
            scores.append(outcomes.f1(fit, np.array([fit.threshold]))[0])
    return fits, float(np.mean(scores or [0]))


def event_counts(rows: Mapping[str, Sequence[Row]], families: Sequence[str]) -> list[list[Any]]:
    counts = {split: family_counts(own) for split, own in rows.items()}
    return [["Label", *counts], *([family, *(own[family] for own in counts.values())] for family in families)]


def trainable_families(
    rows: Mapping[str, Sequence[Row]], least: int, required: Collection[str] = (), unable: Collection[str] = ()
) -> list[str]:
    """Those with enough events to train on. The counts, and each family that is left out, are reported."""
    found, counts = sorted(family_counts(row for own in rows.values() for row in own)), family_counts(rows["train"])
    processes().print(markdown_table(event_counts(rows, found)), end="\n\n", flush=True)
    for family in set(found) & set(unable):
        logger.warning("%s is not fine-tuned, and stays as it is.", family)
    found = [family for family in found if family not in unable]
    few = [family for family in found if counts[family] < least]
    listed = ", ".join(f"{family} has {counts[family]}" for family in few)
    problem = f"A label needs {least} events in the training recordings, and {listed or 'there is none to train'}"
    if few == found or set(few) & set(required):
        raise InputError(f"{problem}; annotate more, or lower min_events.")
    if few:
        logger.warning("%s; so that is not trained.", problem)
    if not rows["validation"]:
        logger.warning("With one recording none can be held out, so thresholds are not fitted and nothing is scored.")
    return [family for family in found if family not in few]


def _is_personal(label: str, rows: Sequence[Row]) -> bool:
    """Whether the annotations say whose it is. One name throughout is more likely that of a tier."""
    speakers = [event["speaker"] for row in rows for event in row["events"] if event["label"] == label]
    return len(set(speakers) - {None}) > 1 and 2 * speakers.count(None) < len(speakers)


def _method(split: str | None) -> str:
    fitted = " Thresholds were fitted on the same ones, so the figures are a little high." * (split == "validation")
    return f"On the {split} recordings, which were not trained on. A hit starts within 0.5 s of an event.{fitted}"
