import json

import numpy as np
import pytest
from accelerate import PartialState
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import wavfile

from multimodal_dialogue import InputError
from multimodal_dialogue.data.feature_cache import cached_features
from multimodal_dialogue.data.own_labels import _split, load_annotated
from multimodal_dialogue.formats.eaf import tiers_as_eaf
from multimodal_dialogue.formats.event_files import events_as_text
from multimodal_dialogue.formats.event_json import json_content
from multimodal_dialogue.formats.tiers import Annotation, Tier
from multimodal_dialogue.pipelines.sounds import find_sounds
from multimodal_dialogue.timeline import DialogueEvents


def marks(label, starts, **more):
    return [{"label": label, "start": float(start), "end": start + 0.5, **more} for start in starts]


def record(path, events=None, seconds=20):
    """A recording of its own noise, beside the annotation file at `path`."""
    noise = np.random.default_rng(list(path.name.encode())).integers(-99, 99, seconds * 1000, np.int16)
    wavfile.write(path.with_name(path.name.split(".")[0] + ".wav"), 1000, noise)
    if events is not None:
        path.write_text(events if isinstance(events, str) else events_as_text(DialogueEvents(events), path), "utf-8")


def rows_of(folder, **options):
    rows = (row for split in load_annotated(folder, **options).values() for row in split)
    return sorted(rows, key=lambda row: row["media"])


def spans(row):
    return [(span["start"], span["end"]) for span in row["annotated"]]


def test_every_format_gives_the_same_events(tmp_path):
    for name in ("a.eaf", "b.TextGrid", "c.txt", "d.csv", "e.events.csv"):
        record(tmp_path / name, marks("laughter", [2, 9, 15]))
    rows = rows_of(tmp_path)
    assert [[(e["label"], e["start"], e["end"]) for e in row["events"]] for row in rows] == 5 * [
        [("laughter", start, start + 0.5) for start in (2, 9, 15)]
    ]
    assert not any(row["transcript"] for row in rows)
    assert [len(split) for split in load_annotated(tmp_path).values()] == [3, 1, 1]


def test_names_are_mapped_and_tiers_of_free_text_are_passed_over(tmp_path):
    words = [Annotation(start, start + 1, f"and then we said number {start}") for start in range(0, 18, 2)]
    laughs = [Annotation(3, 4, "loud"), Annotation(8, 9, "")]
    tiers = [Tier("Ann", words), Tier("Ann - Lachen", laughs), Tier("codes", [Annotation(5, 6, "BC")])]
    record(tmp_path / "a.eaf", tiers_as_eaf(tiers, [], tmp_path))
    (row,) = rows_of(tmp_path, labels=["Lachen=laughter", "bc=verbal_listening"])
    assert [event["label"] for event in row["events"]] == ["laughter", "verbal_listening", "laughter"]
    assert row["events"][0]["speaker"] == "Ann"
    assert {event["label"] for event in rows_of(tmp_path)[0]["events"]} == {"loud", "lachen", "bc"}
    with pytest.raises(InputError, match="No annotation file has the label or tier 'lachn'"):
        load_annotated(tmp_path, labels=["Lachn"])


def test_only_what_was_annotated_is_used(tmp_path):
    record(tmp_path / "a.csv", [*marks("cough", [5, 45]), {"label": "annotated", "start": 0, "end": 30}], 200)
    record(tmp_path / "b.csv", marks("cough", range(4, 60, 5)), 200)
    record(tmp_path / "c.csv", marks("cough", range(4, 195, 5)), 200)
    checked = [*marks("cough", [5, 10], review="accepted"), *marks("cough", range(50, 150, 10))]
    record(tmp_path / "d.events.json", json.dumps(json_content(DialogueEvents(checked, ["cough"], 200))), 200)
    record(tmp_path / "e.eaf", marks("cough", [5, 70]), 200)
    (tmp_path / "e.annotated.csv").write_text("start,end\n1:00,1:30\n")
    rows = rows_of(tmp_path)
    assert list(map(spans, rows)) == [[(0, 30)], [(0, 62.5)], [(0, 200)], [(0, 50)], [(60, 90)]]
    assert [len(row["events"]) for row in rows] == [1, 12, 39, 2, 1]


def test_a_label_that_a_file_plainly_did_not_code_is_no_negative(tmp_path):
    record(tmp_path / "a.csv", [*marks("laughter", range(1, 19, 2)), *marks("sneeze", [4])])
    record(tmp_path / "b.csv", marks("cough", [3, 12]))
    record(tmp_path / "c.csv", "label,start,end\n")
    everything = ["cough", "laughter", "sneeze"]
    assert [row["coded"] for row in rows_of(tmp_path)] == [everything, ["cough", "sneeze"], everything]


def test_faults_are_named(tmp_path, caplog):
    record(tmp_path / "a.csv")
    with pytest.raises(InputError, match="has an annotation file of its name"):
        load_annotated(tmp_path)
    record(tmp_path / "b.csv", marks("cough", [3, 9]))
    assert len(rows_of(tmp_path)) == 1
    assert "left out: a.wav" in caplog.text
    record(tmp_path / "b.csv", marks("cough", [3000]))
    with pytest.raises(InputError, match="times are in seconds"):
        load_annotated(tmp_path)


@given(st.lists(st.integers(0, 20), min_size=1, max_size=30), st.integers(0, 9))
def test_splits_share_no_recording_nor_a_copy_of_one(contents, seed):
    rows = [
        {"content": str(n), "events": marks("x", range(n)), "annotated": [{"start": 0, "end": 9}]} for n in contents
    ]
    splits = [[row["content"] for row in own] for own in _split(rows, seed).values()]
    assert all(splits)
    assert sum(map(len, splits)) == len(rows)
    assert sum(len(set(own)) for own in splits) == len(set(contents))


def test_features_are_extracted_once_and_again_for_a_new_key(tmp_path):
    calls = []

    def extract(index):
        calls.append(index)
        return [{"x": np.full((2, 3), index, np.float32)}] * 2

    for keys in (["a", "b"], ["a", "b"], ["a", "changed"]):
        features = cached_features(tmp_path, keys, extract, PartialState(cpu=True))
    assert calls == [0, 1, 1]
    assert isinstance(features[1]["x"], np.memmap)
    assert features[1]["x"].tolist() == [[1] * 3] * 4


@given(st.lists(st.tuples(st.integers(5, 20), st.integers(1, 20)), max_size=6))
def test_runs_of_likely_frames_decode_to_their_times(runs):
    logits = np.concatenate([*([-6.0] * gap + [6.0] * length for gap, length in runs), [-6.0]])
    found = [(sound.start, sound.end) for sound in find_sounds(logits, "x")]
    assert np.allclose(np.ravel(found), np.cumsum(runs) / 5)


def test_a_file_that_is_taken_as_not_coded_for_a_label_is_named(tmp_path, caplog):
    record(tmp_path / "a.csv", marks("laughter", range(1, 19, 2)))
    record(tmp_path / "b.csv", marks("cough", [3, 12]))
    assert [row["media"] for row in rows_of(tmp_path, labels=["laughter"])] == [str(tmp_path / "a.wav")]
    assert "b.csv has no laughter" in caplog.text


def test_a_second_annotation_file_that_is_not_used_is_named(tmp_path, caplog):
    record(tmp_path / "a.eaf", marks("laughter", [3, 12]))
    record(tmp_path / "a.csv", marks("cough", [5, 9]))
    (row,) = rows_of(tmp_path)
    unused = {"laughter": "a.csv", "cough": "a.eaf"}[row["events"][0]["label"]]
    assert f"not from {unused}" in caplog.text
