"""How well speaking style is told.

python benchmarks/style_accuracy.py --scenes scenes.jsonl     a checkpoint on lines of {"label", "turns"}
python benchmarks/style_accuracy.py --genres RUN/features     the `written` preset, leaving out one genre at a time
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import torch
import transformers

from multimodal_dialogue import checkpoint
from multimodal_dialogue.data.style_clips import filled_splits, read_scenes
from multimodal_dialogue.data.style_examples import StyleExamples
from multimodal_dialogue.metrics import StyleMetric
from multimodal_dialogue.training import StyleRecipe
from multimodal_dialogue.training.style_recipe import evaluate_style


def score_scenes(path: Path, model: str) -> None:
    classify, scenes = transformers.pipeline("speaking-style-classification", model), read_scenes(path)
    best = [scores[0] for scores in classify([scene.given for scene in scenes])]
    result = StyleMetric().compute(
        predictions=[entry["label"] for entry in best],
        references=[scene.label for scene in scenes],
        labels=classify.model.config.labels,
    )
    print(f"{len(scenes)} scenes; the best label's mean score is {sum(e['score'] for e in best) / len(best):.2f}")
    for name in ("f1", "accuracy", "precision", "recall", "weighted_f1", "weighted_precision"):
        print("{:20}{:.2f} ({:.2f} to {:.2f})".format(name, result[name], *result[f"{name}_interval"]))
    for label, row in zip(result["labels"], result["confusion"], strict=True):
        print(f"{label:12}", *(f"{count:3}" for count in row))


def leave_out_genres(examples: StyleExamples, **settings: object) -> dict[str, float]:
    """Mean macro F1 on whole scenes, which are too easy to choose settings by, and on any three shots of each."""
    genres, results = [name.split("-")[0] for name in examples.names], {"whole": [], "three shots": []}
    for genre in sorted(set(genres)):
        splits = ["test" if own == genre else "train" for own in genres]
        fold = replace(examples, splits=filled_splits(examples.names, examples.labels.tolist(), splits))
        with tempfile.TemporaryDirectory() as folder:
            recipe = StyleRecipe(folder, "written", quiet=True, **settings)
            fold = recipe.with_shared_space(fold)
            model, test = recipe.train(fold), fold.split("test")
        results["whole"].append(evaluate_style(model, test)["f1"])
        mask = test.features["text_mask"]
        draws = torch.rand(mask.shape, generator=torch.Generator().manual_seed(0)) * (mask > 0)
        mask *= draws >= draws.topk(3).values[:, -1:]
        results["three shots"].append(evaluate_style(model, test)["f1"])
    return {name: round(sum(values) / len(values), 3) for name, values in results.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--scenes", type=Path)
    source.add_argument("--genres", type=Path)
    parser.add_argument("--model", default=checkpoint("style"))
    arguments = parser.parse_args()
    transformers.logging.disable_progress_bar()
    if arguments.scenes:
        score_scenes(arguments.scenes, arguments.model)
    else:
        print(leave_out_genres(StyleExamples.load(arguments.genres)))
