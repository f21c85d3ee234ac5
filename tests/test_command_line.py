import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from multimodal_dialogue.media.encoding import write_audio
from multimodal_dialogue_cli import app
from multimodal_dialogue_cli.events import clock


@pytest.fixture
def run(tmp_path, monkeypatch, sample):
    monkeypatch.chdir(tmp_path)
    shutil.copy(sample, "talk.opus")
    shutil.copy(sample.with_suffix(".events.csv"), "talk.events.csv")
    return lambda *arguments: CliRunner().invoke(app, [str(part) for part in arguments], catch_exceptions=False)


def test_a_table_and_json(run, tmp_path, sample_events):
    result = run("events", "talk.opus", "-o", "talk.json")
    assert result.exit_code == 0
    assert all(clock(event["start"]) in result.stdout for event in sample_events)
    assert "Not analysed" in result.stdout
    written = json.loads((tmp_path / "talk.json").read_text())
    assert (written["format_version"], written["events"]) == (1, sample_events)
    assert [written[key] for key in ("duration", "analysed", "people")] == [
        sample_events.duration,
        sample_events.analysed,
        {},
    ]


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "does not exist"), (b"", "is empty"), (b"not sound" * 99, "not audio or video")]
)
def test_a_bad_file_gets_one_sentence_and_the_others_go_on(run, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "[red]bad.wav").write_bytes(content)
    result = run("events", "[red]bad.wav", "talk.opus", "-o", "found")
    (sentence,) = result.stderr.splitlines()
    assert sentence.startswith("[red]bad.wav ")
    assert cause in sentence
    assert (result.exit_code, [path.name for path in (tmp_path / "found").iterdir()]) == (1, ["talk.json"])


def test_recordings_of_one_name_do_not_collide(run, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        shutil.copy("talk.opus", folder)
    assert run("events", "a", "b", "-o", "found").exit_code == 0
    assert sorted(path.name for path in (tmp_path / "found").iterdir()) == ["a_talk.opus.json", "b_talk.opus.json"]


def test_another_recordings_output_is_kept_and_its_annotations_are_not_shared(run, tmp_path):
    write_audio(tmp_path / "talk.ogg", np.zeros(16000))
    assert run("events", "talk.opus", "-o", "v1.2/").exit_code == 0
    assert "is not about talk.ogg" in run("events", "talk.ogg", "-o", "v1.2/").stderr
    assert "both be scored" in run("evaluate", ".").stderr


def test_an_edited_output_is_kept(run, tmp_path):
    command, output = ("events", "talk.opus", "-o", "talk.json"), tmp_path / "talk.json"
    assert run(*command).exit_code == run(*command).exit_code == 0
    output.write_text(edited := output.read_text().replace('"speaker": null', '"speaker": "A"'))
    assert "--overwrite" in run(*command).stderr
    assert output.read_text() == edited
    assert run(*command, "--overwrite").exit_code == 0
    assert output.read_text() != edited


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "talk.xyz"], "unknown format"),
        (["other.wav", "-o", "talk.json"], "give a folder"),
        (["--model", "."], "cannot be loaded"),
        (["--device", "abacus"], "not available"),
    ],
)
def test_bad_options(run, arguments, cause):
    result = run("events", "talk.opus", *arguments)
    assert result.exit_code == 1
    assert cause in result.stderr


def test_evaluating_a_recording_or_its_event_file(run):
    run("events", "talk.opus", "-o", "found")
    direct, stored = (json.loads(run("evaluate", *args, "--json").stdout) for args in (["."], ["found", "-r", "."]))
    assert direct == stored
    assert f"{direct['verbal_listening']['f1']:.2f}" in run("evaluate", "talk.opus").stdout
    assert json.loads(run("evaluate", "talk.opus", "-r", "found", "--json").stdout)["interruption"]["f1"] == 1


@pytest.mark.parametrize(
    ("row", "cause"),
    [("backchannel,3", "'backchannel'"), ("verbal_listening,3000", "in seconds"), (None, "no annotations")],
)
def test_annotations_that_do_not_fit(run, tmp_path, row, cause):
    (tmp_path / "talk.events.csv").unlink()
    if row:
        (tmp_path / "talk.csv").write_text(f"label,start\n{row}\n")
    result = run("evaluate", "talk.opus")
    assert result.exit_code == 1
    assert cause in result.stderr


def test_times_read_as_on_a_player():
    assert [clock(time) for time in (0, 59.96, 61.24, 3725)] == ["0:00.0", "1:00.0", "1:01.2", "1:02:05.0"]


def test_help_does_not_load_the_library():
    program = "import sys, multimodal_dialogue_cli as c; c.app(['--help'], standalone_mode=False); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "evaluate" in printed
    assert not {"torch", "transformers"} & set(printed)
