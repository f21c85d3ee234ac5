"""TNvE's ablations on CMU-MOSI's three-modality features, with an utterance and its neighbours as shots.

python benchmarks/style_mosi.py mosi.npz

The file holds `text`, `audio` and `video` of shape (videos, utterances, size), `labels`, `lengths` and `split`.
"""

import argparse
import gc
from pathlib import Path

import numpy as np
import transformers
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from multimodal_dialogue.data.style_examples import StyleExamples
from multimodal_dialogue.training import StyleRecipe
from multimodal_dialogue.training.style_ablations import run_ablations

NEIGHBOURS = 3


def read_mosi(path: Path, neighbours_words: float) -> StyleExamples:
    """Every fifth training video is for validation.

    The label is the middle utterance's and the model knows no positions, so the text mask says which one that is.
    """
    stored, rows = dict(np.load(path)), []
    for video, (length, split) in enumerate(zip(stored["lengths"], stored["split"], strict=True)):
        for middle in range(length):
            shots = np.arange(max(middle - NEIGHBOURS, 0), min(middle + NEIGHBOURS + 1, length))
            row = {f"{name}_specific": stored[name][video, shots] for name in ("text", "audio", "video")}
            row["text_mask"] = np.where(shots == middle, 1, neighbours_words)
            row["split"] = "validation" if split == "train" and video % 5 == 0 else split
            rows.append(row | {"label": ("negative", "positive")[stored["labels"][video, middle]]})
    return StyleExamples.from_rows(rows)


def logistic_regression(examples: StyleExamples) -> float:
    """Test accuracy from the middle utterance's text alone."""
    middles = examples.features["text_mask"].argmax(1)
    text = examples.features["text_specific"][range(len(examples)), middles].numpy()
    labels, test = examples.labels.numpy(), np.array(examples.splits) == "test"
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(text[~test], labels[~test])
    return model.score(text[test], labels[test])


def mosi_recipe(folder: Path) -> StyleRecipe:
    config = ["hidden_size=64", "selected_shots.audio=3"]
    return StyleRecipe(folder, config=config, epochs=[3, 3], batch_sizes=[64, 64], validations=3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", type=Path)
    parser.add_argument("--studies", nargs="+", default=["table3", "table4"])
    parser.add_argument("--neighbours-words", type=float, default=0.0, help="The weight of each neighbour's text.")
    parser.add_argument("--output-dir", type=Path, default=Path("runs/mosi"))
    arguments = parser.parse_args()
    transformers.logging.disable_progress_bar()
    gc.freeze()
    examples, recipe = read_mosi(arguments.features, arguments.neighbours_words), mosi_recipe(arguments.output_dir)
    print(f"Logistic regression on the text: {100 * logistic_regression(examples):.1f}")
    for line in run_ablations(recipe, recipe.with_shared_space(examples), arguments.studies):
        print(line, flush=True)
