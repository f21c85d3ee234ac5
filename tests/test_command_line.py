import csv
import json
import re
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from multimodal_dialogue import DialogueEvents
from multimodal_dialogue.encoders.face_files import FaceModelsUnavailable, ModelFile
from multimodal_dialogue.media.encoding import write_audio, write_video
from multimodal_dialogue.report.export import write_events
from multimodal_dialogue.report.wording import clock
from multimodal_dialogue_cli import app
from multimodal_dialogue_cli.options import EVENT_FORMATS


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
        sample_events.people,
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
    assert (result.exit_code, [path.name for path in tmp_path.glob("found/*.json")]) == (1, ["talk.json"])
    assert sentence in (tmp_path / "found" / "failures.csv").read_text()


def test_recordings_of_one_name_do_not_collide(run, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        shutil.copy("talk.opus", folder)
    assert run("events", "a", "b", "-o", "found").exit_code == 0
    assert sorted(path.name for path in tmp_path.glob("found/*.json")) == ["a_talk.opus.json", "b_talk.opus.json"]


def test_another_recordings_output_is_kept_and_its_annotations_are_not_shared(run, tmp_path):
    write_audio(tmp_path / "talk.ogg", np.zeros(16000))
    assert run("events", "talk.opus", "-o", "v1.2/").exit_code == 0
    assert "another recording" in run("events", "talk.ogg", "-o", "v1.2/talk.json").stderr
    assert "both be scored" in run("evaluate", ".").stderr


def test_an_edited_output_is_kept(run, tmp_path):
    command, output = ("events", "talk.opus", "-o", "talk.json"), tmp_path / "talk.json"
    assert run(*command).exit_code == run(*command).exit_code == 0
    output.write_text(edited := output.read_text().replace("verbal_listening", "interruption"))
    assert "is kept" in run(*command).stdout
    assert "--overwrite" in run(*command, "--threshold", "0.9").stderr
    assert output.read_text() == edited
    assert run(*command, "--overwrite").exit_code == 0
    assert output.read_text() != edited


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["other.wav", "-o", "talk.json"], "give a folder"),
        (["-o", "talk.events.csv"], "not written by this program"),
        (["--exclude", "soon"], "not a stretch"),
        (["other.wav", "--transcript", "a.vtt"], "one recording"),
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


def table(path):
    with open(path, encoding="utf-8-sig") as file:  # noqa: PTH123
        return list(csv.DictReader(file))


def test_every_format_scores_as_its_source(run, tmp_path):
    assert (
        run("events", "talk.opus", "-o", "found", "-f", "json,csv,tsv,eaf", "-f", "TextGrid,txt,vtt,html").exit_code
        == 0
    )
    assert len(list(tmp_path.glob("found/talk.*"))) == len(EVENT_FORMATS)
    for suffix in ("csv", "tsv", "eaf", "TextGrid", "txt"):
        figures = json.loads(run("evaluate", "found/talk.json", "-r", f"found/talk.{suffix}", "--json").stdout)
        assert (figures["agreement"]["kappa"], figures["disagreements"]) == (1, [])


def test_two_coders(run, tmp_path):
    (tmp_path / "a.csv").write_text("label,start,speaker\nverbal_listening,1,A\ninterruption,5,A\ninterruption,100,B\n")
    (tmp_path / "b.txt").write_text("1.2\t2\tverbal listening\n5\t6\tverbal listening\n")
    result = run("evaluate", "a.csv", "-r", "b.txt", "--disagreements", "differ.csv")
    assert "Cohen's kappa over all labels: 0.59" in result.stdout
    assert [(row["start"], row["kind"]) for row in table("differ.csv")] == [("5.0", "label"), ("100.0", "only input")]


def test_the_summary_of_a_corrected_file_takes_talk_times_from_the_original(run, tmp_path):
    people = {name: {"talk_time": 30.0, "others_talk_time": 120.0, "turns": 2} for name in ("Ann", "Bo")}
    events = [
        {"label": "verbal_listening", "start": t, "end": t + 1, "speaker": "Bo", "addressee": "Ann"} for t in (1, 5)
    ]
    write_events(DialogueEvents(events, ["verbal_listening"], 150, people), "found/call.json")
    assert run("convert", "found/call.json", "-o", "found/call.eaf").exit_code == 0
    eaf = tmp_path / "found" / "call.eaf"
    eaf.write_text(eaf.read_text().replace(">verbal_listening<", ">unscored<", 1))
    assert "1 (0.5)" in run("summary", "found/call.eaf").stdout
    assert run("summary", "found", "-o", "people.csv").exit_code == 0
    ann, bo = table("people.csv")
    assert (bo["verbal_listening_made"], ann["verbal_listening_received_per_minute"]) == ("1", "2.0")
    assert bo["interruption_made"] == ""
    assert "was edited" in run("convert", "found/call.json", "-o", "found/call.eaf").stderr
    assert "is an input" in run("convert", "found/call.json", "-o", "found/call.json", "--overwrite").stderr


def test_converted_corrections_are_kept_and_count_as_a_persons(run, tmp_path):
    run("convert", "talk.events.csv", "-o", "talk.eaf")
    (tmp_path / "talk.events.csv").unlink()
    before = (tmp_path / "talk.eaf").read_text()
    assert "someone's annotations" in run("events", "talk.opus", "-o", "talk.eaf").stderr
    assert (tmp_path / "talk.eaf").read_text() == before
    assert run("evaluate", "talk.opus").exit_code == 0


def test_a_transcript_is_scored_against_its_recordings_annotations(run, sample):
    assert run("evaluate", sample.with_suffix(".transcript.csv")).exit_code == 0


def test_a_video_is_done_again_once_the_face_models_can_be_had(run, monkeypatch, sample_audio):
    def unavailable(*_):
        raise FaceModelsUnavailable("They are missing.")

    write_video("a.mp4", [np.zeros((48, 64, 3), np.uint8)] * 3, 1, sample_audio[:48000])
    for read, faces in ((unavailable, unavailable), (lambda _: b"model", lambda *_: [])):
        monkeypatch.setattr(ModelFile, "read", read)
        monkeypatch.setattr("multimodal_dialogue.pipelines.nonverbal._find_faces", faces)
        assert "1 analysed" in run("events", "a.mp4", "-o", "found").stdout
        assert "1 already done" in run("events", "a.mp4", "-o", "found").stdout


def test_more_than_64_tracks_are_refused(run):
    result = run("events", *(f"--track={number}=talk.opus" for number in range(65)))
    assert result.exit_code == 1
    assert "64 tracks" in result.stderr


def test_a_label_with_no_addressee_is_not_received(run, tmp_path):
    (tmp_path / "a.csv").write_text("label,start,speaker,addressee\nsneeze,1,,\npraise,2,Bo,Ann\n")
    assert "sneeze made" in run("summary", "a.csv", "-o", "people.csv").stdout
    header = (tmp_path / "people.csv").read_text().splitlines()[0]
    assert "praise_received" in header
    assert "sneeze_received" not in header


def test_times_read_as_on_a_player():
    assert [clock(time) for time in (0, 59.96, 61.24, 3725)] == ["0:00.0", "1:00.0", "1:01.2", "1:02:05.0"]


@pytest.mark.parametrize(
    "arguments",
    [
        "--help",
        "events",
        "events a.wav -o b -f pdf",
        "events a.wav -o x.bad",
        "events a.wav -o x.json -f csv",
        "style a.wav -o x.eaf",
        "summary a.json -o x.bad",
        "convert a.json -o json",
        "evaluate a.wav --disagreements x.bad",
    ],
)
def test_help_and_usage_errors_do_not_load_the_library(arguments):
    status = 0 if arguments == "--help" else 2
    command = [sys.executable, "-X", "importtime", "-m", "multimodal_dialogue_cli", *arguments.split()]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, "typer" in result.stderr, "torch" in result.stderr) == (status, True, False)


def test_two_processes_share_a_batch(run, tmp_path, sample_audio):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "bad.wav").write_text("no sound")
    for seconds in (3, 4, 5, 9):
        write_audio(tmp_path / "in" / f"{seconds}.ogg", sample_audio[: seconds * 16000])
    with socket.create_server(("127.0.0.1", 0)) as free:
        launch = (
            f"-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {free.getsockname()[1]}"
        )
    command = [sys.executable, *f"{launch} -m multimodal_dialogue_cli events in -o two --device cpu".split()]
    shared = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (shared.returncode, shared.stdout.count("4 analysed, 0 already done, 1 failed")) == (1, 1)
    assert shared.stderr.count("bad.wav is not audio") == 1
    run("events", "in", "-o", "one", "--device", "cpu")
    one, two = ({path.name: path.read_text() for path in tmp_path.glob(f"{name}/[!.]*")} for name in ("one", "two"))
    assert one == two


def test_a_manifest_of_tracks_and_transcripts(run, tmp_path, sample_audio):
    write_audio(tmp_path / "ann.ogg", sample_audio[: 8 * 16000])
    write_audio(tmp_path / "bo.ogg", np.zeros(16000))
    words = "Ann,0,6,So we took the early train and then walked up the hill to see it\nBo,2.5,2.9,Mm-hmm\n"
    (tmp_path / "words.csv").write_text("speaker,start,end,text\n" + words)
    rows = "tracked,Ann=ann.ogg|Bo=bo.ogg,,,x\ntyped,,words.csv,Bo=patient,y\n"
    (tmp_path / "list.csv").write_text("recording,tracks,transcript,names,site\n" + rows)
    assert run("events", "list.csv", "-o", "found").exit_code == 0
    people = [(row["recording"], row["person"], row["site"]) for row in table("found/summary.csv")]
    assert people == [("tracked", "Ann", "x"), ("tracked", "Bo", "x"), ("typed", "Ann", "y"), ("typed", "patient", "y")]
    assert re.search(r"0:02.5 +0:02.9 +verbal listening +Bo +Ann", run("events", "words.csv").stdout)
    assert "no events" in run("events", "--transcript", "words.csv", "--exclude", "0:02-0:03").stdout


def test_style_for_a_folder_of_scripts(run, tmp_path):
    (tmp_path / "scenes").mkdir()
    (tmp_path / "scenes" / "a.txt").write_text("A: Pay me by Friday, or you will <b>regret</b> it.\nB: Please, no.\n")
    result = run("style", "scenes", "-o", "found", "-f", "json,csv,html")
    best = json.loads((tmp_path / "found" / "a.json").read_text())["scores"][0]["label"]
    assert (result.exit_code, best in result.stdout) == (0, True)
    assert table("found/summary.csv")[0]["style"] == table("found/a.csv")[0]["style"] == best
    page = (tmp_path / "found" / "a.html").read_text(encoding="utf-8")
    assert "Pay me by Friday" in page
    assert "<b>regret" not in page
