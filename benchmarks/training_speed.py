"""Training on cached features, beside the bare forward and backward passes over the same batches.

python benchmarks/training_speed.py FOLDER

FOLDER holds annotated recordings with a new label and the known ones, such as `own` from `sneezes.py`.
"""

import gc
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import transformers
from timing import row
from transformers import AutoModel, AutoProcessor

from multimodal_dialogue import checkpoint
from multimodal_dialogue.data.own_features import encode_recordings
from multimodal_dialogue.data.own_labels import family_counts
from multimodal_dialogue.models.mixer.sound_windows import sound_head
from multimodal_dialogue.training import EventFineTuning, load_annotated
from multimodal_dialogue.training.routes import routes_for
from multimodal_dialogue.training.stages import processes


def timed(trainer):
    """Seconds for the whole of `train`, and for its passes alone."""
    batches = list(trainer.get_train_dataloader())
    began = time.perf_counter()
    for batch in batches:
        trainer.compute_loss(trainer.model.train(), batch).backward()
        trainer.model.zero_grad()
    middle = time.perf_counter()
    trainer.train()
    return time.perf_counter() - middle, middle - began


def main(tuning, options):
    rows = load_annotated(options.folder)["train"].to_list()
    start, processor = (auto.from_pretrained(checkpoint("events")) for auto in (AutoModel, AutoProcessor))
    encoded = encode_recordings(rows, start, processor, tuning.output_dir / "features", processes())
    families, width = list(family_counts(rows)), encoded[0].features["sound"].shape[1]
    model = start.with_sounds(
        {name: sound_head(width, False) for name in families if name not in start.config.families}
    )
    times = {}
    gc.freeze()
    for route in routes_for(families, model, with_spurts=False):
        for name, parameter in model.named_parameters():
            parameter.requires_grad_(route.owns(name))
        with tempfile.TemporaryDirectory() as folder:
            times[route.name] = timed(replace(tuning, output_dir=folder).trainer(route, model, start, encoded))
    whole, bare = map(sum, zip(*times.values(), strict=True))
    stages = ", ".join(f"`{name}` stage {taken / passes:.2f}" for name, (taken, passes) in times.items())
    row("Fine-tuning the event model", "the bare passes", f"{whole / bare:.2f} times the time", stages)


if __name__ == "__main__":
    parser = transformers.HfArgumentParser(EventFineTuning, description=__doc__)
    parser.add_argument("folder", type=Path)
    transformers.logging.disable_progress_bar()
    main(*parser.parse_args_into_dataclasses())
