"""The runner's promises, with a task that costs nothing: its result is the input's text."""

import csv
import logging
import os
import shutil
from contextlib import suppress
from pathlib import Path
from threading import Barrier

import pytest
from hypothesis import given
from hypothesis import strategies as st

from multimodal_dialogue import InputError
from multimodal_dialogue.batches import Batch, Finder, Job, Task, read_manifest
from multimodal_dialogue.batches.workers import balanced_shares


def analyse(job, progress):
    text = job.source.read_text()
    if text == "stop":
        raise KeyboardInterrupt
    if text == "bad":
        raise InputError(f"{job.source} is bad.")
    if text == "=worn":
        logging.getLogger("multimodal_dialogue.media.audio").warning("It is worn.")
    return text + "!" * (1 // len(text))


def run(*inputs, output="out", settings=1, **options):
    task = Task(settings, [".json", ".csv"], analyse, lambda text, *_: f"{text} {settings}", lambda t: [{"person": t}])
    jobs = [*Finder()(path for path in inputs if isinstance(path, str)), *(j for j in inputs if isinstance(j, Job))]
    outcome = Batch(task, jobs, output, **options).run()
    return outcome.analysed, outcome.skipped, len(outcome.errors)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def held(folder, pattern="*.json"):
    return {
        path.relative_to(folder).as_posix(): path.read_text() for path in Path(folder).rglob(pattern) if path.is_file()
    }


def table(name):
    with Path(name).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_only_what_changed_is_done_again():
    make({"in/a.wav": "aa", "in/b.wav": "bb"})
    assert [run("in"), run("in", "in/../in/a.wav")] == [(2, 0, 0), (0, 2, 0)]
    os.utime("in/a.wav", (1, 1))
    make({"in/b.wav": "cc"})
    os.utime("in/b.wav", (2, 2))
    assert run("in") == (1, 1, 0)
    shutil.copytree("in", "moved", copy_function=shutil.copy)
    shutil.rmtree("in")
    assert run("moved") == (0, 2, 0)
    Path("out/a.json").unlink()
    assert [run("moved"), run("moved", settings=2)] == [(1, 1, 0), (2, 0, 0)]
    assert held("out") == {"a.json": "aa 2", "b.json": "cc 2"}


def test_failures_are_listed_until_they_are_mended():
    make({"in/a.wav": "bad", "in/b.wav": "", "in/c.wav": "=worn"})
    assert run("in") == (1, 0, 2)
    reasons = [row["reason"].replace(os.sep, "/") for row in table("out/failures.csv")]
    assert reasons[0] == "in/a.wav is bad."
    assert reasons[1].startswith("in/b.wav: ZeroDivisionError")
    assert table("out/summary.csv") == [{"recording": "c", "person": "'=worn", "warnings": "It is worn."}]
    make({"in/a.wav": "aa", "in/b.wav": "bb"})
    assert (run("in"), table("out/failures.csv"), len(table("out/summary.csv"))) == ((2, 1, 0), [], 3)


def test_edits_and_inputs_are_never_overwritten():
    make({"in/a.wav": "aa", "in/summary.wav": "ss", "in/t.json": '"text": 1'})
    assert run("in", output="in", formats=["json", "csv"]) == (3, 0, 0)
    make({"in/a.json": "mine", "in/summary.csv": "mine"})
    assert run("in", output="in", formats=["json", "csv"], settings=2) == (2, 0, 2)
    assert held("in") == {
        "a.json": "mine",
        "summary.wav.json": "ss 2",
        "t.json": '"text": 1',
        "t.json.json": '"text": 1 2',
    }
    assert Path("in/summary.csv").read_text() == "mine"
    assert run("in", output="in", overwrite=True) == (3, 0, 0)
    assert (held("in")["a.json"], held("in")["t.json"]) == ("aa 1", '"text": 1')
    with pytest.raises(InputError, match="is an input"):
        run("in/t.json", output="in/t.json", overwrite=True)


def test_one_name_never_collides_in_one_run_or_several():
    make({"mon/call.wav": "mon", "tue/call.wav": "tue", "wed/Call.wav": "wed", "wed/call.mp3": "mp3"})
    assert [run("mon"), run("tue"), run("mon", "tue", "wed"), run("wed")] == [
        (1, 0, 0),
        (1, 0, 0),
        (2, 2, 0),
        (0, 2, 0),
    ]
    expected = {"call.json": "mon 1", "call.wav.json": "tue 1", "wed_Call.wav.json": "wed 1", "call.mp3.json": "mp3 1"}
    assert held("out") == expected
    assert len(table("out/summary.csv")) == 4


def test_a_manifests_columns_pass_through():
    make(
        {
            "a.wav": "Ann",
            "m.csv": "recording,person,track,role,warnings\n../v,Ann,a.wav,doctor,x\n../v,Bo,b.wav,nurse,\n",
        }
    )
    run(*read_manifest("m.csv"))
    (row,) = table("out/summary.csv")
    assert row == {"recording": "_._v", "person": "Ann", "warnings": "", "role": "doctor", "manifest_warnings": "x"}


def test_ctrl_c_loses_only_the_recording_in_hand():
    make({"in/a.wav": "aa", "in/b.wav": "stop", "in/c.wav": "cc"})
    with pytest.raises(KeyboardInterrupt):
        run("in")
    assert (held("out"), len(table("out/summary.csv"))) == ({"a.json": "aa 1"}, 1)


@pytest.mark.parametrize("earlier", [False, True])
def test_a_kill_at_any_write_ends_as_a_clean_run(monkeypatch, earlier):
    make({"in/a.wav": "aa", "in/b.wav": "bad", "in/c.wav": "cc"})
    run("in", output="clean")
    replace = Path.replace
    for count in range(13 if earlier else 8):
        shutil.rmtree("out", ignore_errors=True)
        if earlier:
            run("in", settings=0)
        allowed = iter(range(count))

        def dying(path, target, allowed=allowed):
            if next(allowed, None) is None:
                raise SystemExit
            return replace(path, target)

        with monkeypatch.context() as patch, suppress(SystemExit):
            patch.setattr(Path, "replace", dying)
            run("in")
        assert run("in")[2] == 1
        assert held("out", "*") == held("clean", "*")


@given(st.lists(st.floats(0, 1000)), st.integers(1, 5))
def test_shares_hold_each_job_once_and_differ_by_at_most_the_longest(lengths, count):
    shares = balanced_shares([(seconds, number) for number, seconds in enumerate(lengths)], count)
    assert sorted(number for share in shares for number in share) == list(range(len(lengths)))
    loads = [sum(lengths[number] for number in share) for share in shares]
    assert max(loads) - min(loads) <= max(lengths, default=0) + 1e-6


def test_small_jobs_run_side_by_side_and_keep_their_own_warnings_and_errors(threads):
    threads(2)
    both = Barrier(2, timeout=20)

    def together(job, progress):
        both.wait()
        result = analyse(job, progress) if job.source.read_text() != "bad" else None
        both.wait()
        return result or analyse(job, progress)

    make({"in/a.wav": "=worn", "in/b.wav": "fine", "in/c.wav": "bad", "in/d.wav": "good"})
    task = Task(1, [".json"], together, lambda text, *_: text, lambda text: [{"person": text}], is_small=bool)
    outcome = Batch(task, Finder()(["in"]), "out").run()
    assert (outcome.analysed, outcome.errors) == (3, [f"{Path('in/c.wav')} is bad."])
    assert held("out") == {"a.json": "=worn", "b.json": "fine", "d.json": "good"}
    assert [row["warnings"] for row in table("out/summary.csv")] == ["It is worn.", "", ""]


def test_failures_are_shown_where_logging_is_not_set_up(monkeypatch, capsys):
    package = logging.getLogger("multimodal_dialogue")
    monkeypatch.setattr(package, "propagate", False)
    monkeypatch.setattr(package, "handlers", [])
    make({"in/a.wav": "bad"})
    run("in")
    assert capsys.readouterr().err.count("is bad.") == 1
