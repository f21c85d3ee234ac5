"""Train TNvE on labelled clips. `docs/style-training.md` explains each source and stage.

accelerate launch examples/train_vssr.py --lvu LVU/way_speaking --videos VIDEOS
accelerate launch examples/train_vssr.py --table clips.csv

With no source it runs a demonstration on 35 tiny synthetic videos.
"""

import gc
import json
from pathlib import Path

import datasets
import transformers

from multimodal_dialogue import InputError
from multimodal_dialogue.data.style_clips import read_scenes
from multimodal_dialogue.data.style_demonstration import make_demonstration
from multimodal_dialogue.training import StyleRecipe, StyleSources, stages
from multimodal_dialogue.training.style_ablations import FIGURES, STUDIES, departures, run_ablations
from multimodal_dialogue.training.style_recipe import evaluate_style


def main(sources: StyleSources, recipe: StyleRecipe, ablations: list[str] | None, seeds: int) -> None:
    processes, folder = stages.processes(), recipe.output_dir
    if not sources.given and not sources.videos:
        processes.print("No clips were given, so this is a demonstration on synthetic videos.")
        with processes.main_process_first():
            scenes = read_scenes(Path(__file__).with_name("model_written_scenes"))
            sources.table = make_demonstration(scenes, folder / "demonstration")

    examples, processor = sources.load(folder)
    processes.print(sources.describe(examples, folder))
    examples = recipe.with_shared_space(examples, processor)
    split = "test" if "test" in examples.splits else "validation"
    differences = departures(recipe, recipe.model_config(examples), processor)
    processes.print("Departures from the paper:", *differences, sep="\n- ")

    if ablations is not None:
        for line in run_ablations(recipe, examples, ablations or STUDIES, seeds, split):
            processes.print(line, flush=True)
        return

    model = recipe.train(examples)
    if processes.is_main_process:
        model.save_pretrained(folder / "checkpoint")
        results = evaluate_style(model, examples.split(split))
        (folder / "results.json").write_text(
            json.dumps({"split": split, "departures": differences} | results, indent=2)
        )
        print(f"On the {split} clips:", ", ".join(f"{name} {results[name]:.3f}" for name in FIGURES))
        print(f"Intervals, the confusion matrix and feature distances are in {folder / 'results.json'}")
        if processor:
            processor.save_pretrained(folder / "checkpoint")
            print(f"Try it: multimodal-dialogue style VIDEO --model {folder / 'checkpoint'}")
        else:
            (folder / "checkpoint" / "processor_config.json").unlink(missing_ok=True)
            print(f"{folder / 'checkpoint'} holds the model alone, which takes features like these.")


if __name__ == "__main__":
    parser = transformers.HfArgumentParser((StyleSources, StyleRecipe), description=__doc__)
    parser.add_argument("--ablations", nargs="*", choices=STUDIES, help="Print these tables; with no name, all.")
    parser.add_argument("--seeds", type=int, default=5, help="Runs of each ablation.")
    transformers.logging.disable_progress_bar()
    datasets.disable_progress_bars()
    gc.freeze()  # each Trainer collects garbage, and going through the imported libraries outlasts a short stage
    try:
        sources, recipe, more = parser.parse_args_into_dataclasses()
        main(sources, recipe, more.ablations, more.seeds)
    except InputError as error:
        parser.exit(1, f"{error}\n")
