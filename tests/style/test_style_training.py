import gc
import json
from collections import Counter
from dataclasses import replace

import datasets
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from multimodal_dialogue import InputError, TNvEForStyleClassification
from multimodal_dialogue.data.style_examples import StyleExamples
from multimodal_dialogue.training import StyleRecipe, StyleTrainer
from multimodal_dialogue.training.style_ablations import departures, run_ablations, variants
from multimodal_dialogue.training.style_alignment import aligned, fit_alignment
from multimodal_dialogue.training.style_recipe import evaluate_style

SHOTS, TOPIC, LABELS = 15, 12, 5


def planted(count, seed=0):
    """Every video shot shows some label. The one that counts has the text's topic, turned by a fixed rotation."""
    rng = np.random.default_rng(seed)
    rotation = np.linalg.qr(rng.normal(size=(TOPIC, TOPIC)))[0]
    rows, telling = [], rng.integers(SHOTS, size=count)
    for shot in telling:
        topics, shown = rng.normal(size=(SHOTS, TOPIC)), rng.integers(LABELS, size=SHOTS)
        topics *= np.sqrt(TOPIC) / np.linalg.norm(topics, axis=1, keepdims=True)
        video = np.c_[topics, 3 * np.eye(LABELS)[shown]] + rng.normal(0, 0.2, (SHOTS, TOPIC + LABELS))
        text = np.r_[topics[shot] @ rotation, np.zeros(LABELS)] + rng.normal(0, 0.5, (SHOTS, TOPIC + LABELS))
        features = {"text_invariant": text, "video_invariant": video, "video_specific": video[:, ::-1]}
        rows.append(features | {"text_specific": rng.normal(size=(SHOTS, 3)), "label": f"class {shown[shot]}"})
    return StyleExamples.from_rows(rows), telling


@pytest.fixture(scope="module", autouse=True)
def cheap_garbage_collection():
    """Each `Trainer` runs a full collection, which takes longer than these tests' training."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture(scope="module")
def small():
    return planted(70)[0]


@pytest.fixture
def quick(tmp_path):
    return StyleRecipe(tmp_path, epochs=[2, 2], validations=2, quiet=True)


def test_training_finds_the_shot_that_the_text_points_to(tmp_path):
    examples, telling = planted(2100)
    recipe = StyleRecipe(tmp_path, epochs=[8, 1], learning_rates=[1e-2, 1e-3], validations=2, quiet=True)
    test, telling = examples.split("test"), telling[np.array(examples.splits) == "test"]

    def found(model):
        return model.eval()(**test[:]).selected_shots["video"][range(len(test)), telling].float().mean().item()

    assert found(TNvEForStyleClassification(recipe.model_config(examples))) < 0.3
    selecting, pooling = recipe.train(examples), recipe.train(examples, selection=False)
    accuracies = [evaluate_style(model, test)["accuracy"] for model in (selecting, pooling)]
    print(f"The shot is found in {found(selecting):.1%}; accuracy with and without selection: {accuracies}")
    assert found(selecting) >= 0.9
    assert accuracies[0] >= accuracies[1] + 0.1


def test_each_stage_trains_its_own_part_logs_its_losses_and_keeps_its_best(small, quick):
    start = TNvEForStyleClassification(quick.model_config(small))
    start.set_stage(1)
    start(**small[:8]).loss.backward()
    assert all(getattr(start.selectors["video"], name).weight.grad.abs().sum() > 0 for name in ("query", "key"))

    final = quick.train(small).state_dict()
    states = [
        json.loads(next(quick.output_dir.glob(f"stage{n}-*/checkpoint-4/trainer_state.json")).read_text())
        for n in (1, 2)
    ]
    first, second = (load_file(f"{state['best_model_checkpoint']}/model.safetensors") for state in states)
    assert all(torch.equal(final[name], second[name]) for name in second)
    for name in ("selectors.video.query.weight", "selectors.video.key.weight"):
        assert not torch.equal(first[name], start.state_dict()[name])
        assert torch.equal(first[name], second[name])
    assert not torch.equal(first["decouplers.video.encoder.weight"], second["decouplers.video.encoder.weight"])
    assert {"task_loss", "diff_loss", "recon_loss"} <= set(states[1]["log_history"][0])
    assert all(s["best_metric"] == max(log.get("eval_merit", -1) for log in s["log_history"]) for s in states)


@pytest.mark.parametrize("stop", [3, 7])
def test_a_stopped_run_resumes_in_either_stage_to_the_same_weights(small, quick, monkeypatch, stop):
    whole = replace(quick, output_dir=quick.output_dir / "whole").train(small).state_dict()
    step, calls = StyleTrainer.training_step, []

    def interrupted(self, *args):
        calls.append(self.state.global_step)
        if len(calls) == stop:
            raise KeyboardInterrupt
        return step(self, *args)

    monkeypatch.setattr(StyleTrainer, "training_step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        quick.train(small)
    (next(quick.output_dir.glob(f"stage{1 + stop // 4}-*")) / "checkpoint-4").mkdir()  # killed while saving
    resumed = quick.train(small).state_dict()
    assert len(calls) == 9
    assert all(torch.allclose(whole[name], resumed[name], atol=1e-6) for name in whole)
    again = quick.train(small).state_dict()
    assert len(calls) == 9
    assert all(torch.equal(again[name], resumed[name]) for name in whole)


def test_the_alignment_pairs_unseen_shots_with_no_labels():
    rng = np.random.default_rng(0)
    mixes = {name: rng.normal(size=(6, size)) for name, size in (("text", 9), ("audio", 7), ("video", 20))}
    contents = rng.normal(size=(140, 4, 6))
    rows = [
        {f"{name}_specific": 50 + c @ mix for name, mix in mixes.items()} | {"label": i % 2}
        for i, c in enumerate(contents)
    ]
    examples = StyleExamples.from_rows(rows)
    test = aligned(examples.split("test"), fit_alignment(examples.split("train"), 12))
    text, audio, video = (torch.nn.functional.normalize(test.shots(f"{name}_invariant")) for name in mixes)
    for first, second in ((text, audio), (text, video), (audio, video)):
        assert ((first @ second.T).argmax(1) == torch.arange(len(first))).float().mean() > 0.7  # of 80


def test_features_from_elsewhere_may_be_ragged_and_invariant_alone(quick, tmp_path):
    rows = [
        {"text_invariant": [[i, 1.0]] * (1 + i % 3), "video_invariant": [[1.0, i]] * (i % 2) or None, "label": i % 2}
        for i in range(14)
    ]
    part = datasets.Dataset.from_list(rows).cast_column("label", datasets.ClassLabel(names=["friend", "foe"]))
    datasets.DatasetDict(train=part, test=part).save_to_disk(tmp_path / "given")
    examples = StyleExamples.load(tmp_path / "given")
    assert Counter(examples.splits) == {"train": 12, "validation": 2, "test": 14}
    assert examples.features["text_mask"][:3].tolist() == [[1, 0, 0], [1, 1, 0], [1, 1, 1]]
    assert examples.features["video_mask"][:2].sum(1).tolist() == [0, 1]
    examples.save(tmp_path / "again")
    assert StyleExamples.load(tmp_path / "again").fingerprint() == examples.fingerprint()
    config = quick.train(quick.with_shared_space(examples)).config
    assert (config.labels, config.representations, config.hidden_size) == (["foe", "friend"], "invariant", 2)
    for wrong, message in (([[1.0]], "row 2: text_invariant must have shape"), ([[1, np.nan]], "NaN")):
        with pytest.raises(InputError, match=message):
            StyleExamples.from_rows([rows[0], rows[1] | {"text_invariant": wrong}])


def test_ablations_cover_the_papers_rows_and_print_intervals(small, tmp_path):
    sound = {key.replace("video", "audio"): values for key, values in small.features.items()}
    three = replace(small, features=small.features | sound)
    assert [len(list(variants(study, three))) for study in ("table3", "table4", "figure3")] == [13, 7, 24]
    recipe = StyleRecipe(tmp_path, epochs=[1, 1], validations=1)
    lines = list(run_ablations(recipe, small, ["table4"], seeds=2))
    assert sum(line.count("±") == 6 for line in lines) == 7
    assert sum(line.count("±") == 2 for line in lines) == 4  # table 5
    assert list(run_ablations(recipe, small, ["table4"], seeds=2)) == lines


def test_the_presets_hold_the_papers_settings_and_changes_are_reported(small):
    recipe = StyleRecipe(preset="relationship", config=["fusion=add", "selection=False"], epochs=[3, 45])
    config = recipe.model_config(small)
    assert (config.margin, config.diff_weight, config.recon_weight, config.hinge) == (0.2, 0.8, 0.1, False)
    reported = " ".join(departures(recipe, config, None))
    assert all(text in reported for text in ("fusion is add", "selection is False", "epochs is [3, 45], not [50, 45]"))
    assert "margin" not in reported
    for wrong in ("fuzion=add", "fusion=sum", "dropout=much"):
        with pytest.raises(InputError, match=wrong[:6]):
            StyleRecipe(config=[wrong])


def test_changing_one_count_of_shots_keeps_the_presets_other(small):
    recipe = StyleRecipe(preset="relationship", config=["selected_shots.video=2"])
    assert recipe.model_config(small).selected_shots == {"audio": 6, "video": 2}
    assert StyleRecipe(preset="relationship").model_config(small).selected_shots == {"audio": 6, "video": 1}
