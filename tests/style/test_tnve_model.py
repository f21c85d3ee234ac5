"""The model against the paper's equations, worked out again one example at a time in NumPy."""

import json

import numpy as np
import pytest
import torch
from transformers import AutoModel

from multimodal_dialogue import InputError, TNvEConfig, TNvEForStyleClassification

SIZES = {"text": 5, "audio": 7, "video": 3}
WIDTH, SHOTS = 4, 6


def build(**changes):
    torch.manual_seed(0)
    settings = {"hidden_size": WIDTH, "specific_sizes": SIZES, "selected_shots": {"audio": 3, "video": 1}}
    model = TNvEForStyleClassification(TNvEConfig(**settings | changes)).eval()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.7)
    return model


def batch(count=3):
    generator = torch.Generator().manual_seed(1)
    widths = {f"{name}_invariant": WIDTH for name in SIZES} | {f"{name}_specific": n for name, n in SIZES.items()}
    return {key: torch.randn(count, SHOTS, width, generator=generator) for key, width in widths.items()}


def cosines(first, second):
    return (first @ second.T) / np.outer(np.linalg.norm(first, axis=1), np.linalg.norm(second, axis=1))


def by_hand(model, inputs, row, label):
    config, weights = model.config, {name: value.numpy() for name, value in model.state_dict().items()}

    def linear(name, values):
        return values @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def shared(name):
        if config.representations == "specific":
            return linear(f"decouplers.{name}.encoder", inputs[f"{name}_specific"][row].numpy())
        return inputs[f"{name}_invariant"][row].numpy()

    total, diffs, recons, attentions, chosen = 0, [], [], {}, {}
    for name in config.modalities:
        chosen[name] = np.arange(SHOTS)
        if name != "text" and config.selection:
            query = linear(f"selectors.{name}.query", shared(config.guide))  # 1
            key = linear(f"selectors.{name}.key", shared(name))  # 2
            scores = np.exp(query @ key.T / np.sqrt(WIDTH))
            attentions[name] = (scores / scores.sum(1, keepdims=True)).mean(0)  # 3, 4
            chosen[name] = np.sort(np.argsort(-attentions[name])[: config.selected_shots[name]])
        h, z = shared(name)[chosen[name]], inputs[f"{name}_specific"][row].numpy()[chosen[name]]
        if config.representations != "both" or config.stage == 1:
            total = total + h.mean(0)
            continue
        u = linear(f"decouplers.{name}.encoder", z)  # 5
        diffs.append(np.abs(cosines(h, u)).mean() if config.normalize_diff else np.abs(h @ u.T).sum())  # 6
        shortfall = config.margin - cosines(z, linear(f"decouplers.{name}.decoder", u)).diagonal()  # 7, 8
        recons.append((np.maximum(shortfall, 0) if config.hinge else shortfall).mean())
        c, u = h.mean(0), u.mean(0)
        if config.fusion == "gate":
            gate = 1 / (1 + np.exp(-linear(f"fusions.{name}.gate", np.r_[c, u])))  # 9
            total = total + (1 - gate) * c + gate * u  # 10
        else:
            total = total + (c + u if config.fusion == "add" else np.r_[c, u])
    logits = linear("classifier", total)
    losses = {"task_loss": np.log(np.exp(logits).sum()) - logits[label]}  # 11
    losses |= {"diff_loss": np.mean(diffs), "recon_loss": np.mean(recons)} if diffs else {}
    weighted = config.diff_weight * losses.get("diff_loss", 0) + config.recon_weight * losses.get("recon_loss", 0)
    return logits, attentions, chosen, losses | {"loss": losses["task_loss"] + weighted}  # 12


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"hinge": False, "normalize_diff": False, "margin": 0.2},
        {"margin": 0.1},
        {"selection": False},
        {"guide": "audio"},
        {"modalities": ["video"]},
        {"modalities": ["text"]},
        {"modalities": ["audio", "video"], "guide": "video", "selected_shots": {"audio": 9, "video": 2}},
        {"representations": "invariant"},
        {"representations": "specific", "modalities": ["audio"]},
        {"fusion": "add", "diff_weight": 0},
        {"fusion": "concat", "recon_weight": 0},
        {"stage": 1},
    ],
    ids=str,
)
def test_every_equation_and_ablation(changes):
    model, inputs, labels = build(**changes), batch(), [0, 3, 4]
    with torch.no_grad():
        output = model(**inputs, labels=torch.tensor(labels))
    expected = [by_hand(model, inputs, row, label) for row, label in enumerate(labels)]
    for row, (logits, attentions, chosen, _) in enumerate(expected):
        assert output.logits[row].numpy() == pytest.approx(logits, abs=1e-4)
        assert output.attentions.keys() == attentions.keys()
        for name, attention in attentions.items():
            assert output.attentions[name][row].numpy() == pytest.approx(attention, abs=1e-5)
        assert {n: kept[row].nonzero()[:, 0].tolist() for n, kept in output.selected_shots.items()} == {
            name: list(shots) for name, shots in chosen.items()
        }
    assert {name for name in output if "loss" in name} == set(expected[0][3])
    for name in expected[0][3]:
        assert output[name].item() == pytest.approx(np.mean([parts[name] for *_, parts in expected]), rel=1e-4)


@pytest.mark.parametrize("changes", [{}, {"normalize_diff": False}, {"representations": "specific"}], ids=str)
def test_padding_changes_nothing_whatever_it_holds(changes):
    model, inputs, labels = build(**changes), batch(), torch.tensor([0, 1, 2])
    short = model(**{key: values[:, :2] for key, values in inputs.items()}, labels=labels)
    mask = torch.tensor([[1, 1, 0, 0, 0, 0]] * 3)
    junk = {key: values.masked_fill(mask[..., None] == 0, torch.nan) for key, values in inputs.items()}
    long = model(**junk, **{f"{name}_mask": mask for name in SIZES}, labels=labels)
    assert torch.allclose(short.logits, long.logits, atol=1e-5)
    assert long.loss.item() == pytest.approx(short.loss.item(), rel=1e-5)
    assert long.selected_shots["audio"].tolist() == mask.bool().tolist()
    long.loss.backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


@pytest.mark.parametrize("missing", list(SIZES))
def test_a_masked_modality_is_an_absent_one(missing):
    model, inputs, labels = build(), batch(), torch.tensor([0, 1, 2])
    masked = model(**inputs, **{f"{missing}_mask": torch.zeros(3, SHOTS)}, labels=labels)
    absent = model(**{key: values for key, values in inputs.items() if missing not in key}, labels=labels)
    assert torch.allclose(masked.logits, absent.logits, atol=1e-5)
    assert masked.loss.item() == pytest.approx(absent.loss.item(), rel=1e-5)


def test_an_example_with_nothing_gets_no_preference():
    output = build()(**batch(), **{f"{name}_mask": torch.zeros(3, SHOTS) for name in SIZES}, labels=torch.arange(3))
    assert not output.logits.any()
    assert output.loss.item() == pytest.approx(np.log(5))


def test_a_weight_counts_a_shot_that_many_times():
    model, inputs = build(modalities=["text"]), batch()
    weighted = model(**inputs, text_mask=torch.tensor([[2, 1, 0, 0, 0, 0]] * 3))
    assert torch.allclose(weighted.logits, model(**{k: v[:, [0, 0, 1]] for k, v in inputs.items()}).logits, atol=1e-5)


def test_shot_dropout_leaves_a_shot():
    kept = build(shot_dropout=0.99).train()(**batch(50)).selected_shots["text"].sum(1)
    assert kept.min() == 1
    assert kept.max() < SHOTS


def test_saving_keeps_the_fitted_scales_and_a_newer_format_is_refused(tmp_path):
    model, inputs = build(fusion="concat"), batch()
    model.standardizers["text_specific"].fit(5 + 3 * torch.randn(50, 5), each_column=True)
    model.save_pretrained(tmp_path)
    assert torch.equal(AutoModel.from_pretrained(tmp_path)(**inputs).logits, model(**inputs).logits)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    with pytest.raises(InputError, match="format version 99"):
        AutoModel.from_pretrained(tmp_path)


def test_a_wrong_width_or_setting_is_named():
    with pytest.raises(InputError, match=r"`audio_specific` of shape \(batch, shots, 7\), but got \(3, 6, 9\)"):
        build()(**batch() | {"audio_specific": torch.zeros(3, SHOTS, 9)})
    with pytest.raises(ValueError, match="`fusion` must be one of"):
        TNvEConfig(fusion="sum")
