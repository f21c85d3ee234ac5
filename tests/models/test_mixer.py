import json

import pytest
import torch
from torch.nn import functional
from transformers import AutoModel

from multimodal_dialogue import MixerConfig, MixerForDialogueEvents

SHAPES = {"activity": (10, 4), "audio": (5, 8), "text": (7, 12), "video": (3, 6)}


def tiny(names=tuple(SHAPES), **settings):
    torch.manual_seed(0)
    streams = {
        name: {"tokens": SHAPES[name][0], "size": SHAPES[name][1], "timed": int(name != "text")} for name in names
    }
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "token_mlp_size": 6, "channel_mlp_size": 9, "num_frames": 10}
    model = MixerForDialogueEvents(MixerConfig(streams=streams, **sizes | settings)).eval()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.4)
    return model


@pytest.fixture
def inputs():
    return {name: torch.randn(2, *shape, generator=torch.Generator().manual_seed(1)) for name, shape in SHAPES.items()}


def test_it_is_the_papers_mixer_over_the_joined_tokens(inputs):
    model = tiny()
    hidden = torch.cat([model.embeddings[name](features) for name, features in inputs.items()], dim=1)
    for layer in model.layers:
        first = torch.cat([layer.token_in[name].weight for name in SHAPES], dim=1)
        second, bias = (torch.cat([getattr(layer.token_out[name], p) for name in SHAPES]) for p in ("weight", "bias"))
        hidden = (
            hidden + (functional.gelu(layer.token_norm(hidden).mT @ first.T + layer.token_bias) @ second.T + bias).mT
        )
        hidden = hidden + layer.channel_out(functional.gelu(layer.channel_in(layer.channel_norm(hidden))))
    torch.testing.assert_close(model(**inputs).logits, model.classifier(model.norm(hidden).mean(1)))


@pytest.mark.parametrize("absent", SHAPES)
def test_a_masked_stream_equals_an_absent_one(inputs, absent):
    model = tiny()
    masked = model(**inputs, **{f"{absent}_mask": torch.zeros(2, SHAPES[absent][0])})
    without = model(**{name: features for name, features in inputs.items() if name != absent})
    torch.testing.assert_close(masked.logits, without.logits)
    torch.testing.assert_close(masked.frame_logits, without.frame_logits)
    assert not torch.allclose(model(**inputs).logits, without.logits)


@pytest.mark.parametrize("name", SHAPES)
def test_any_stream_alone(inputs, name):
    output = tiny()(**{name: inputs[name]})
    assert output.logits.shape == (2, 3)
    assert output.frame_logits is None if name == "text" else output.frame_logits.shape == (2, 10, 3)


def test_missing_and_unknown_streams_are_named(inputs):
    with pytest.raises(ValueError, match="at least one"):
        tiny()()
    with pytest.raises(ValueError, match="no video stream"):
        tiny(["activity"])(video=inputs["video"])


def test_adding_a_stream_keeps_what_was_learned(inputs, tmp_path):
    model = tiny(["activity"])
    model.save_pretrained(tmp_path)
    grown = AutoModel.from_pretrained(tmp_path, streams=tiny().config.streams, ignore_mismatched_sizes=True)
    torch.testing.assert_close(grown(inputs["activity"]).frame_logits, model(inputs["activity"]).frame_logits)
    assert grown(**inputs).logits.isfinite().all()


def test_an_unknown_type_trains_detection_but_not_type(inputs):
    model = tiny(window_weight=1)
    unknown, known = (model(**inputs, labels=torch.tensor([row] * 2)) for row in ([0.5, 0.5, 0], [1.0, 0, 0]))
    torch.testing.assert_close(unknown.window_loss, known.window_loss)
    assert unknown.type_loss == 0
    torch.testing.assert_close(known.type_loss, -known.logits[:, :2].log_softmax(-1)[:, 0].mean())


def test_weightless_frames_do_not_count_and_onsets_count_more(inputs):
    ones = torch.ones(2, 10, 3)
    assert tiny()(**inputs, frame_labels=ones, frame_label_weights=0 * ones).loss == 0
    light, heavy = (tiny(positive_weight=weight)(**inputs, frame_labels=ones).onset_loss for weight in (1, 4))
    torch.testing.assert_close(heavy, 4 * light)


def test_a_later_format_is_refused(tmp_path):
    tiny().save_pretrained(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    assert config["format_version"] == 1
    (tmp_path / "config.json").write_text(json.dumps(config | {"format_version": 2}))
    with pytest.raises(ValueError, match="upgrade"):
        AutoModel.from_pretrained(tmp_path)


def test_training_an_added_stream_changes_nothing_for_the_old_ones(inputs):
    old = MixerForDialogueEvents(MixerConfig(streams={"activity": {"tokens": 10, "size": 4}}, num_frames=10))
    new = old.extended({"video": {"tokens": 3, "size": 6, "convolutions": 1}}, ["nod"])
    optimizer, targets = torch.optim.AdamW(new.parameters(), 0.01), torch.tensor([[0, 0, 0, 1.0], [0, 0, 0, 0]])
    for _ in range(60):
        optimizer.zero_grad()
        new(video=inputs["video"], labels=targets).loss.backward()
        optimizer.step()
    assert (new(video=inputs["video"]).logits[:, 3] > 0).tolist() == [True, False]
    torch.testing.assert_close(new(inputs["activity"]).frame_logits[..., :3], old(inputs["activity"]).frame_logits)
