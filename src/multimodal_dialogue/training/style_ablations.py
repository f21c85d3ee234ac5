"""The paper's ablations over several seeds, and how a run departs from the paper."""

import json
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from scipy import stats

from ..data.feature_cache import fingerprint
from ..data.style_examples import StyleExamples
from ..errors import InputError
from ..formats.files import read_json_value, write_text
from ..models.tnve import TNvEConfig, TNvEProcessor
from ..models.tnve.presets import ENCODER_PRESETS
from .stages import processes
from .style_presets import PRESETS
from .style_recipe import StyleRecipe, evaluate_style

STUDIES = ("table3", "table4", "figure3")
FIGURES = {
    "accuracy": "Acc",
    "f1": "F1",
    "precision": "P",
    "recall": "R",
    "weighted_f1": "WF1",
    "weighted_precision": "WP",
}
TABLE_4: dict[str, dict[str, Any]] = {
    "invariant alone": {"representations": "invariant"},
    "specific alone": {"representations": "specific"},
    "both, add": {"fusion": "add", "diff_weight": 0, "recon_weight": 0},
    "both, diff, add": {"fusion": "add", "recon_weight": 0},
    "both, diff, recon, add": {"fusion": "add"},
    "both, diff, recon, concat": {"fusion": "concat"},
    "both, diff, recon, gate (full)": {},
}
SHOT_COUNTS = (1, 3, 5, 10)


def variants(study: str, examples: StyleExamples) -> Iterator[tuple[str, dict[str, Any]]]:
    """The name and the config changes of each row that these examples allow."""
    present, invariant = examples.modalities, {"representations": "invariant"}
    if study == "table3":
        for subset in (subset for size in (1, 2, 3) for subset in combinations(present, size)):
            for selection in (False,) if subset == ("text",) else (False, True):
                name = " + ".join(subset) + ", selected" * selection
                yield name, invariant | {"modalities": list(subset), "selection": selection}
    elif study == "table4":
        specific = all(f"{name}_specific" in examples.features for name in present)
        yield from list(TABLE_4.items())[: None if specific else 1]
    else:
        for name in (name for name in present if name != "text"):
            counts = [count for count in SHOT_COUNTS if count < examples.features[f"{name}_mask"].shape[1]]
            for guide, count in ((guide, count) for guide in present for count in counts):
                changes = {"modalities": [name], "guide": guide, "selected_shots": {name: count}}
                yield f"{count} of {name}, guided by {guide}", invariant | changes


def run_ablations(
    recipe: StyleRecipe, examples: StyleExamples, studies: Sequence[str] = STUDIES, seeds: int = 5, split: str = "test"
) -> Iterator[str]:
    """The lines of Markdown tables, as each row finishes. A finished run's result is kept, and its weights are not."""
    if set(studies) - set(STUDIES) or seeds < 2:
        raise InputError(f"Ablations take any of {', '.join(STUDIES)}, and two or more seeds.")
    scored, data = examples.split(split), examples.fingerprint()
    yield f"Percent on the {split} clips: the mean of {seeds} seeds, and its 95% interval over seeds."
    for study in studies:
        yield from ("", f"| {study} | {' | '.join(FIGURES.values())} |", "|---" * (len(FIGURES) + 1) + "|")
        distances = {}
        for name, changes in variants(study, examples):
            runs = []
            for seed in range(recipe.seed, recipe.seed + seeds):
                key = fingerprint(data, recipe.settings, recipe.validations, recipe.label_offsets, changes, seed, split)
                folder = recipe.output_dir / "ablations" / key
                if not folder.with_suffix(".json").exists():
                    model = replace(recipe, output_dir=folder, seed=seed, quiet=True).train(examples, **changes)
                    processes().wait_for_everyone()
                    if processes().is_main_process:
                        write_text(folder.with_suffix(".json"), json.dumps(evaluate_style(model, scored)))
                        shutil.rmtree(folder)
                    processes().wait_for_everyone()
                runs.append(read_json_value(folder.with_suffix(".json")))
            yield f"| {name} | {' | '.join(_interval([100 * run[key] for run in runs], 1) for key in FIGURES)} |"
            if runs[0]["distances"] and name in ("both, add", "both, diff, recon, gate (full)"):
                distances[name] = [run["distances"] for run in runs]
        if distances:
            yield from ("", "| table5 | modality | EMD | PAD |", "|---|---|---|---|")
        for name, runs in distances.items():
            for modality in runs[0]:
                cells = (_interval([run[modality][key] for run in runs], 2) for key in ("emd", "pad"))
                yield f"| {name} | {modality} | {' | '.join(cells)} |"


def _interval(values: Sequence[float], digits: int) -> str:
    return f"{np.mean(values):.{digits}f} \u00b1 {stats.t.ppf(0.975, len(values) - 1) * stats.sem(values):.{digits}f}"


def departures(recipe: StyleRecipe, config: TNvEConfig, processor: TNvEProcessor | None) -> list[str]:
    """Each way in which a run differs from the paper, as far as the settings tell."""
    paper = PRESETS["relationship" if recipe.preset == "relationship" else "style"]
    found = ["The choice of shots gets a straight-through gradient; the paper does not say how it learns."]
    if processor is None:
        found.append(
            "The features were computed elsewhere; where they held no invariant ones, an alignment was learned."
        )
    else:
        found.append("Shots come from PySceneDetect, or from the clips' own lists, where the paper has TransNet V2.")
        if processor.shared_space == "alignment":
            found.append("The shared space is an alignment learned from the training clips, not ImageBind.")
        for name, source in processor.specific_encoders.items():
            theirs = {"text": "BERT", "audio": "XLS-R", "video": "VideoMAE V2"}[name]
            if name == "video" or source != ENCODER_PRESETS["paper"]["specific_encoders"][name]:
                found.append(f"The {name} encoder is {source['repo_id']}, not {theirs}.")
        found += ["A shot's text counts by its number of words."] * processor.weigh_words
    found += [
        f"{key} is {recipe.settings[key]}, not {value}."
        for key, value in paper.items()
        if key != "config" and recipe.settings[key] != value
    ]
    found += [f"The logits are offset by {recipe.label_offsets}."] * bool(recipe.label_offsets)
    ours, theirs_config = config.to_dict(), TNvEConfig(**paper["config"]).to_dict()
    for key in TNvEConfig.__annotations__:
        if key not in ("stage", "specific_sizes") and ours[key] != theirs_config[key]:
            found.append(f"{key} is {ours[key]}, not {theirs_config[key]}.")
    return found
