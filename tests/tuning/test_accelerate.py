import json
import os
import signal
import socket
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from multimodal_dialogue.data.own_labels import load_annotated
from multimodal_dialogue.training.fine_tuning import EventFineTuning

SETTINGS = {"steps": 12, "min_events": 5}

# Runs the script as it is. It notes the world size, and can kill itself halfway through writing a checkpoint.
WATCHED = """
import os, runpy, signal, sys, transformers
save = transformers.Trainer._save_optimizer_and_scheduler
def watched(self, folder):
    with open(os.environ["NOTES"], "a") as notes:
        print(self.args.world_size, self.args.process_index, self.accelerator.mixed_precision, file=notes)
    if folder.endswith(os.environ.get("DIE_AT", "never")):
        os.kill(os.getpid(), signal.SIGKILL)
    save(self, folder)
transformers.Trainer._save_optimizer_and_scheduler = watched
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


def weights(folder):
    return load_file(folder / "checkpoint" / "model.safetensors")


def stage_weights(folder):
    """Of the known labels at their last step, whether or not validation then kept them."""
    (path,) = folder.glob("stages/mixed-*/checkpoint-12/model.safetensors")
    return load_file(path)


@pytest.fixture(scope="module")
def single(practice, output, tuned):
    EventFineTuning(folder := output(), **SETTINGS).run(load_annotated(practice))
    return folder


@pytest.fixture
def launch(root, practice, tmp_path):
    def run(launcher, folder, **variables):
        (script := tmp_path / "watched.py").write_text(WATCHED)
        options = [f"--{name}={value}" for name, value in (SETTINGS | {"output_dir": folder}).items()]
        command = [sys.executable, *launcher, script, root / "examples" / "fine_tune_events.py", practice, *options]
        variables |= {"NOTES": str(tmp_path / "notes"), "CUDA_VISIBLE_DEVICES": ""}
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        return done, set((tmp_path / "notes").read_text().splitlines()) if (tmp_path / "notes").exists() else set()

    return run


def test_two_processes_learn_what_one_learns(single, launch, output):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2", f"--main_process_port={port}"]
    done, notes = launch([*launcher, "--main_process_ip=127.0.0.1"], folder := output(), OMP_NUM_THREADS="1")
    assert done.returncode == 0, done.stderr
    assert notes == {"2 0 no", "2 1 no"}
    assert done.stdout.count("Try it") == 1
    for read in (weights, stage_weights):
        torch.testing.assert_close(read(folder), read(single), atol=2e-4, rtol=0)


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_killed_run_resumes_to_the_same_result(single, launch, output, practice):
    done, _ = launch([], folder := output(), DIE_AT="checkpoint-8", OMP_NUM_THREADS=str(torch.get_num_threads()))
    assert done.returncode == -signal.SIGKILL, done.stderr
    (state,) = folder.glob("stages/*/*/trainer_state.json")
    assert json.loads(state.read_text())["global_step"] == 4
    first = json.loads(state.read_text())["log_history"]
    EventFineTuning(folder, **SETTINGS).run(load_annotated(practice))
    assert json.loads((state.parents[1] / "checkpoint-12" / state.name).read_text())["log_history"][:4] == first
    for read in (weights, stage_weights):
        torch.testing.assert_close(read(folder), read(single), atol=0, rtol=0)
