"""Training on cached features, beside the bare forward and backward passes over the same batches.

python benchmarks/training_speed.py [FOLDER]

FOLDER holds annotated recordings with a new label and the known ones, such as `own` from `sneezes.py`. Without it, only
TNvE is timed, whose features are random. Long runs are cut short, with as many steps between saves as they have whole.
"""

import argparse
import gc
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import datasets
import numpy as np
import transformers
from timing import row, seconds
from transformers import AutoModel, AutoProcessor

from multimodal_dialogue import MixerConfig, MixerForDialogueEvents, TNvEForStyleClassification, checkpoint
from multimodal_dialogue.data.features import COLUMNS, SCENE_SECONDS
from multimodal_dialogue.data.own_features import encode_recordings
from multimodal_dialogue.data.own_labels import family_counts
from multimodal_dialogue.data.style_examples import StyleExamples
from multimodal_dialogue.data.window_examples import WindowExamples
from multimodal_dialogue.memory import keep_freed_memory
from multimodal_dialogue.models.mixer.sound_windows import sound_head
from multimodal_dialogue.training import DialogueEventTrainer, EventFineTuning, EventRecipe, StyleRecipe, load_annotated
from multimodal_dialogue.training.routes import routes_for
from multimodal_dialogue.training.stages import processes, stage_arguments

CLIPS = 784  # 560 for training: about what is left of LVU
STYLE_RUNS = {  # the widths of the specific features, and the recipe's options
    "default": ({"text": 1536, "audio": 384, "video": 384}, {}),
    "style": ({"text": 768, "audio": 1024, "video": 768}, {"epochs": [20, 10], "validations": 1}),
}


def passes(loss_of, model, batches, steps):
    """Seconds for so many passes over batches that are ready. Clearing the gradients is not counted."""
    total = 0.0
    for batch in islice(cycle(batches), steps):
        began = time.perf_counter()
        loss_of(dict(batch)).backward()
        total += time.perf_counter() - began
        model.zero_grad()
    return total


def timed(trainer):
    """Seconds for the whole of `train`, and for its passes alone, half of them before it and half after."""
    trainer.remove_callback(transformers.PrinterCallback)
    model, batches = trainer.model.train(), list(islice(trainer.get_train_dataloader(), 50))
    bare = (lambda batch: trainer.compute_loss(model, batch), model, batches, trainer.args.max_steps // 2)
    before, whole = passes(*bare), seconds(trainer.train, 1)
    return whole, before + passes(*bare)


def report(work, whole, bare, detail=""):
    row(work, "the bare passes", f"{whole / bare:.2f} times the time", f"{whole:.1f} s{detail}")


def time_style(preset, sizes, options, folder):
    """Both stages, with their validation and saving."""
    recipe, rng = StyleRecipe(folder / preset, preset, quiet=True, **options), np.random.default_rng(0)
    widths = {f"{name}_specific": size for name, size in sizes.items()}
    widths |= {f"{name}_invariant": recipe.settings["config"]["hidden_size"] for name in sizes}
    examples = StyleExamples.from_rows(
        {key: rng.normal(0, 0.03, (15, width)) for key, width in widths.items()} | {"label": clip % 5}
        for clip in range(CLIPS)
    )
    model, training = TNvEForStyleClassification(recipe.model_config(examples)).train(), examples.split("train")

    def half_of_the_passes():
        for stage, epochs, size in zip((1, 2), recipe.settings["epochs"], recipe.settings["batch_sizes"], strict=True):
            model.set_stage(stage)
            batches = [training[first : first + size] for first in range(0, len(training), size)]
            yield passes(lambda batch: model(**batch).loss, model, batches, epochs * len(batches) // 2)

    before, whole = sum(half_of_the_passes()), seconds(lambda: recipe.train(examples), 1)
    report(f"Training TNvE, preset `{preset}`", whole, before + sum(half_of_the_passes()))


def scenes_of(encoded, recipe):
    """The recordings, cut into rows like those of the event recipe's feature dataset."""
    for one in encoded:
        for number in range(int(one.row["duration"] // SCENE_SECONDS)):
            stretch = one.stretch(start := number * SCENE_SECONDS, SCENE_SECONDS, ["activity", "audio"])
            audio = stretch.features["audio"][:, : 0 if number % recipe.audio_every else None]
            events = [
                {"label": e["label"], "start": e["start"] - start, "end": e["end"] - start, "likely": False}
                | {"slot": one.slot_at(e["start"])}
                for e in one.events_in(stretch)
            ]
            flat = {"activity": stretch.features["activity"].ravel(), "audio": audio.ravel()}
            yield flat | {"duration": SCENE_SECONDS, "audio_size": audio.shape[1], "events": events}


def time_events(annotated, folder):
    rows = load_annotated(annotated)["train"].to_list()
    start, processor = (auto.from_pretrained(checkpoint("events")) for auto in (AutoModel, AutoProcessor))
    encoded = encode_recordings(rows, start, processor, folder / "features", processes())

    recipe, model = EventRecipe(), MixerForDialogueEvents(MixerConfig())
    steps, features = recipe.steps // 10, datasets.Dataset.from_list(list(scenes_of(encoded, recipe)), COLUMNS)
    arguments = stage_arguments(folder / "mixer", steps, recipe.batch_size, recipe.learning_rate, disable_tqdm=True)
    arguments.save_steps, examples = steps, WindowExamples(features, model.config, steps * recipe.batch_size, 0)
    report("Training the Mixer", *timed(DialogueEventTrainer(model, arguments, train_dataset=examples)))

    families, width, times = list(family_counts(rows)), encoded[0].features["sound"].shape[1], {}
    new = [name for name in families if name not in start.config.families]
    model = start.with_sounds(dict.fromkeys(new, sound_head(width, False)))
    for route in routes_for(families, model, with_spurts=False):
        for name, parameter in model.named_parameters():
            parameter.requires_grad_(route.owns(name))
        times[route.name] = timed(EventFineTuning(folder).trainer(route, model, start, encoded))
    stages = (f"; `{name}` {whole / bare:.2f} in {whole:.1f} s" for name, (whole, bare) in times.items())
    report("Fine-tuning the Mixer", *map(sum, zip(*times.values(), strict=True)), "".join(stages))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, nargs="?")
annotated = parser.parse_args().folder
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
gc.freeze()  # as the training scripts do
keep_freed_memory()  # as the recipes do, so that the bare passes gain from it too
with tempfile.TemporaryDirectory() as name:
    for preset, run in STYLE_RUNS.items():
        time_style(preset, *run, Path(name))
    if annotated:
        time_events(annotated, Path(name))
