import json
import os
import shutil
import socket
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModel, AutoProcessor, pipeline

from multimodal_dialogue import checkpoint
from multimodal_dialogue.training import StyleFineTuning, StyleSources, load_adapter

THINGS = "vase car keys tickets laptop cake letter bike".split()
LINES = {
    "apologises": "I am so sorry about your {}. Please forgive me, it was my fault.",
    "explains": "The {} came late because the road was closed, and that is why it cost more.",
}
THREAT = {"turns": [{"speaker": "A", "text": "Pay me by Friday, or I will burn your shop down with you inside it."}]}


def said(label, thing):
    return {"turns": [{"speaker": "A", "text": LINES[label].format(thing)}]}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    lines = (
        json.dumps({"id": label + thing, "label": label} | said(label, thing)) for label in LINES for thing in THINGS
    )
    (folder / "scenes.jsonl").write_text("\n".join(lines))
    return StyleSources(scenes=folder / "scenes.jsonl", cache=folder / "cache")


@pytest.mark.parametrize("lora", [0, 4])
def test_a_new_style_is_learned_and_one_that_the_clips_lack_is_kept(sources, lora, tmp_path):
    result = StyleFineTuning(tmp_path, lora=lora, steps=60, learning_rate=3e-3).run(sources)
    assert result.before["accuracy"] <= 0.5
    assert result.after["accuracy"] == 1
    assert "| Accuracy | " in str(result)
    classify = pipeline("speaking-style-classification", str(tmp_path / "checkpoint"), device="cpu")
    scores = classify([said("apologises", "window"), THREAT])
    assert [own[0]["label"] for own in scores] == ["apologises", "threatens"]
    assert scores[1] == result.pipeline(THREAT)
    if lora:
        merged, saved = load_adapter(tmp_path / "adapter").merge_and_unload().state_dict(), classify.model.state_dict()
        assert merged.keys() == saved.keys()
        assert all(torch.equal(merged[name], saved[name]) for name in saved)


def test_a_damaged_style_checkpoint_says_what_is_wrong(tmp_path):
    AutoModel.from_pretrained(checkpoint("style")).save_pretrained(tmp_path)
    with pytest.raises(OSError, match=r"no processor_config\.json"):
        AutoProcessor.from_pretrained(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    for change, message in (({"specific_sizes": {"text": 7}}, "feature width"), ({"format_version": 9}, "version 9")):
        (tmp_path / "config.json").write_text(json.dumps(config | change))
        with pytest.raises(ValueError, match=message):
            AutoModel.from_pretrained(tmp_path)


def test_two_processes_learn_what_one_learns_without_dropout(sources, root, tmp_path):
    shutil.copytree(checkpoint("style"), start := tmp_path / "steady")
    config = json.loads((start / "config.json").read_text())
    (start / "config.json").write_text(json.dumps(config | {"dropout": 0, "shot_dropout": 0}))
    settings = {"model": str(start), "steps": 9, "batch_size": 4}
    StyleFineTuning(tmp_path / "one", **settings).run(sources)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings |= {"output_dir": tmp_path / "two", "scenes": sources.scenes, "cache": sources.cache}
    command = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2"]
    command += ["--main_process_ip=127.0.0.1", f"--main_process_port={port}", root / "examples" / "fine_tune_style.py"]
    command += [f"--{name}={value}" for name, value in settings.items()]
    variables = os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    one, two = (load_file(tmp_path / name / "checkpoint" / "model.safetensors") for name in ("one", "two"))
    torch.testing.assert_close(two, one, atol=2e-4, rtol=0)


def test_a_known_label_in_capitals_is_the_known_label(sources, tmp_path):
    (scenes := tmp_path / "scenes.jsonl").write_text(sources.scenes.read_text().replace('"explains"', '"Explains"'))
    result = StyleFineTuning(tmp_path, steps=1).run(StyleSources(scenes=scenes, cache=sources.cache))
    assert result.pipeline.model.config.labels == [
        *AutoConfig.from_pretrained(checkpoint("style")).labels,
        "apologises",
    ]
