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
from transformers import AutoModel, AutoProcessor

from multimodal_dialogue import checkpoint
from multimodal_dialogue.data.own_examples import encode_recordings
from multimodal_dialogue.data.own_labels import family_counts
from multimodal_dialogue.hub.model_card import markdown_table
from multimodal_dialogue.models.mixer.sound_windows import sound_head
from multimodal_dialogue.training import EventFineTuning, load_annotated
from multimodal_dialogue.training.routes import routes_for
from multimodal_dialogue.training.stages import processes


def timed(trainer):
    """Processor seconds for the whole of `train`, and for its passes alone."""
    batches = list(trainer.get_train_dataloader())
    began = time.process_time()
    for batch in batches:
        trainer.compute_loss(trainer.model.train(), batch).backward()
        trainer.model.zero_grad()
    middle = time.process_time()
    trainer.train()
    return time.process_time() - middle, middle - began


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
    times["all"] = tuple(map(sum, zip(*times.values(), strict=True)))
    lines = [[name, f"{whole:.1f} s", f"{bare:.1f} s", f"{whole / bare:.2f}"] for name, (whole, bare) in times.items()]
    print(markdown_table([["Stage", "Training", "Bare passes", "Ratio"], *lines]))


if __name__ == "__main__":
    parser = transformers.HfArgumentParser(EventFineTuning, description=__doc__)
    parser.add_argument("folder", type=Path)
    transformers.logging.disable_progress_bar()
    main(*parser.parse_args_into_dataclasses())
