import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy import special
from transformers import pipeline

from multimodal_dialogue import InputError
from multimodal_dialogue.media.encoding import write_audio
from multimodal_dialogue.training import EventSources
from multimodal_dialogue.training.calibration import fit_chances

SMALL = (
    "--segmentation_steps 2 --segmentation_batch_size 2 --hours 0.03 --validation_hours 0.02 --steps 40 --batch_size 4"
    " --tagger_steps 4 --text_steps 4"
)


def train(root, folder, *arguments):
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--cpu", root / "examples/train_dialogue_events.py"]
    done = subprocess.run([*launch, *SMALL.split(), *arguments], capture_output=True, text=True, cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder / "runs/dialogue-events"


def write_icsi_meeting(path):
    def line(start, speaker, words, act):
        timed = "|".join(f"{start + i / 4}+{start + (i + 1) / 4}+{word}" for i, word in enumerate(words))
        return f"{start},0,id,A,{timed},{act},channel,{speaker},{act},,,,,\n"

    rounds = (
        (t, "me", ["word"] * 20, "s", t + 2, "fe", ["yeah"], "b", t + 4, "fe", ["no"] * 8, "s^ar")
        for t in range(0, 90, 8)
    )
    path.write_text("".join(line(*parts[i : i + 4]) for parts in rounds for i in (0, 4, 8)))


def test_the_recipe_trains_a_working_checkpoint_and_is_seeded(root, tmp_path, voices, sample):
    for name in ("Bed001", "Bed002"):
        write_icsi_meeting(tmp_path / f"{name}.dadb")
    for split in ("train", "validation"):
        for index, voice in enumerate(voices):
            (folder := tmp_path / f"runs/cache/voices/{split}/{index}/speech").mkdir(parents=True)
            write_audio(folder / "0.opus", voice.clips["speech"][0] / 10)
    arguments = "--icsi", tmp_path, "--meetings", "Bed001", "Bed002"
    run = train(root, tmp_path, *arguments)

    history = json.loads(next(run.glob("mixer-*/*/trainer_state.json")).read_text())["log_history"]
    assert history[-1]["onset_loss"] < 0.7 * history[0]["onset_loss"]
    assert {"window_loss", "type_loss"} < set(history[0])
    detect = pipeline("dialogue-event-detection", str(run / "checkpoint"))
    assert set(detect.model.config.calibration) == {"mixed", "mixed+audio", "words", "timing", "some_words"}
    assert detect(sample).duration > 30

    first = run.rename(tmp_path / "first")
    second = train(root, tmp_path, *arguments)
    for name in ("checkpoint/model.safetensors", "checkpoint/segmentation/model.safetensors"):
        np.testing.assert_equal(load_file(second / name), load_file(first / name))


def test_the_recipe_trains_on_real_recordings(root, tmp_path, data, corpora):
    names = ["EN2001a", "EN2006b", "EN2009b"]  # a smoke test: these weights are thrown away
    for name in names:
        (folder := tmp_path / "amicorpus" / name / "audio").mkdir(parents=True)
        shutil.copy(data / f"meetings/{name}_00000.00_mix.flac", folder / f"{name}.Mix-Headset.flac")
    run = train(root, tmp_path, "--ami", corpora, "--recordings", "amicorpus", "--meetings", *names, "EN2003a")
    assert not (tmp_path / "runs/cache/voices").exists()
    assert pipeline("dialogue-event-detection", str(run / "checkpoint"))(data / "calls/phone_call.flac").duration == 30

    sources = EventSources(corpora, recordings=tmp_path / "amicorpus", meetings=names, cache=tmp_path / "cache")
    scene = sources.scenes("validation").scene([0], 30)
    listed = (data / "meetings/EN2001a_00000.00_mix.events.csv").read_text().split()[1:]
    assert [(e.label, round(e.start, 2)) for e in scene.events] == [
        (r.split(",")[0], float(r.split(",")[1])) for r in listed
    ]


@pytest.mark.parametrize(("folders", "cause"), [({}, "--ami"), ({"ami": True}, "does not hold AMI")])
def test_missing_data_is_named(tmp_path, folders, cause):
    with pytest.raises(InputError, match=cause):
        EventSources(**dict.fromkeys(folders, tmp_path)).scenes("train")


def test_calibration_recovers_true_chances():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 3, 20000)
    outcomes = rng.random(20000) < special.expit(0.5 * logits - 1)
    slope, intercept, threshold = fit_chances(logits[:, None], outcomes, outcomes.sum())
    assert (slope, intercept) == pytest.approx((0.5, -1), abs=0.05)
    assert 0.33 < threshold < 0.5  # a little above half the best F1, where the F1 of calibrated scores peaks
