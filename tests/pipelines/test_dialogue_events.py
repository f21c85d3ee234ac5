import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import datasets
import numpy as np
import pandas
import pytest
import soxr
from transformers import pipeline
from transformers.pipelines.pt_utils import KeyDataset

from multimodal_dialogue import InputError
from multimodal_dialogue.data.simulation.acoustics import echo_of, telephone
from multimodal_dialogue.formats.event_table import read_table
from multimodal_dialogue.metrics import DialogueEventMetric
from multimodal_dialogue.metrics.matching import pair_onsets
from multimodal_dialogue.models.mixer import processing_mixer

FIELDS = ["label", "start", "end", "score", "type_score", "speaker", "addressee", "overlap", "cue"]
LABELS = ["competitive_interruption", "cooperative_interruption", "verbal_listening"]


def raw(samples, rate=16000):
    return {"raw": samples, "sampling_rate": rate}


def starts(events):
    return [event["start"] for event in events]


def share_kept(before, after, shift=0.0):
    """The share of confident events that are found again within 0.3 s."""
    confident = [event["start"] + shift for event in before if event["score"] > 0.6]
    return len(pair_onsets(confident, starts(after), 0.3)) / len(confident)


def test_results_keep_the_contract(sample_events, sample_audio):
    assert (sample_events.analysed, list(sample_events.not_analysed)) == (LABELS, ["nonverbal_listening"])
    assert list(sample_events.people) == ["SPEAKER_1", "SPEAKER_2"]
    assert sample_events.duration == len(sample_audio) / 16000
    assert starts(sample_events) == sorted(starts(sample_events))
    assert json.loads(json.dumps(sample_events)) == sample_events
    for event in sample_events:
        assert list(event) == FIELDS
        assert 0 <= event["start"] < event["end"] <= sample_events.duration + 0.005
        assert 0 <= event["overlap"] <= event["end"] - event["start"] + 1e-9
        assert 0 < event["score"] <= 1
        assert event["type_score"] is None if event["label"] == "verbal_listening" else event["type_score"] >= 0.5


@pytest.mark.parametrize("streams", [["activity"], ["activity", "audio"]])
def test_it_finds_the_samples_events(detect, sample, streams):
    reference = read_table(sample.with_suffix(".events.csv"))
    figures = DialogueEventMetric().compute(predictions=[detect(sample, streams=streams)], references=[reference])
    assert figures["interruption"]["f1"] >= 0.5
    assert figures["verbal_listening"]["f1"] >= 0.5


def test_the_bare_task_runs_with_no_network_and_an_empty_cache(sample, sample_events, tmp_path):
    program = f"""
import os, sys
os.environ["HF_HOME"] = {str(tmp_path)!r}
os.environ.pop("HF_HUB_DISABLE_TELEMETRY", None)
sys.addaudithook(lambda event, args: event in ("socket.connect", "socket.getaddrinfo") and os._exit(9))
import multimodal_dialogue, huggingface_hub, transformers
print(len(transformers.pipeline("dialogue-event-detection", device="cpu")({str(sample)!r})))
assert not {{"onnxruntime", "multimodal_dialogue.training"}} & set(sys.modules)
assert "torch" not in huggingface_hub.utils.build_hf_headers()["user-agent"]
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, f"{len(sample_events)}\n"), done.stderr


def test_every_form_of_one_recording(detect, sample, sample_audio, sample_events):
    forms = [str(sample), sample.read_bytes(), {"media": sample}, raw(sample_audio)]
    assert detect(forms) == [sample_events] * 4
    assert detect({"path": "x", "array": sample_audio, "sampling_rate": 16000}) == sample_events


def test_every_form_of_many_recordings(detect, sample, sample_events):
    table = datasets.Dataset.from_dict({"media": [str(sample)], "site": ["north"]})
    for many in ((sample,), (path for path in [sample]), table, KeyDataset(table, "media")):
        assert list(detect(many)) == [sample_events]
    assert detect([]) == []
    assert detect([raw(np.zeros(0)), sample], batch_size=2)[0] == []


def test_a_data_frame_its_column_and_its_row(detect, sample, sample_events):
    table = pandas.DataFrame({"media": [str(sample)] * 2, "num_speakers": [2, None], "site": ["a", "b"]})
    assert detect(table) == [detect({"media": sample, "num_speakers": 2}), sample_events]
    assert list(detect(table["media"])) == [sample_events] * 2
    assert detect(table.iloc[1]) == sample_events


def test_batch_size_and_threads_change_no_event(detect, sample_audio, threads):
    sound = raw(np.tile(sample_audio, 4))
    expected = detect(sound)
    for count, batch_size in ((1, 1), (2, 3), (5, 64)):
        threads(count)
        assert detect(sound, batch_size=batch_size) == expected


def test_the_blocks_length_changes_no_event(detect, sample, sample_events, monkeypatch):
    monkeypatch.setattr(processing_mixer, "BLOCK_SECONDS", 7)
    assert detect(sample) == [pytest.approx(event, abs=0.021) for event in sample_events]


def test_a_list_of_short_and_long_recordings_gives_what_each_gives_alone(detect, sample, sample_audio, threads):
    threads(2)
    given = [raw(np.resize(sample_audio, round(seconds * 16000))) for seconds in (9.3, 14, 4.71, 70, 0.2, 25)] + [
        sample
    ]
    assert [detect.runs_beside_others(one) for one in given] == [True] * 3 + [False] + [True] * 3
    assert detect(given) == [detect(one) for one in given]
    with pytest.raises(InputError, match="sampling_rate"):
        detect([*given[:2], {"raw": sample_audio}])


def test_calls_from_several_threads_give_the_same_events(detect, sample, sample_events):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(detect, [sample] * 3)) == [sample_events] * 3


@pytest.mark.parametrize(
    ("change", "shift"),
    [
        (lambda x: raw(np.pad(x, (59_200, 0))), 3.7),
        (lambda x: raw(x * 1e-4), 0),
        (lambda x: raw(soxr.resample(x, 16000, 44100), 44100), 0),
        (lambda x: raw(telephone(x)), 0),
        (lambda x: raw(x + echo_of(x, 0.4, -15)), 0),
    ],
    ids=["later", "quiet", "44.1 kHz", "telephone", "echo"],
)
def test_confident_events_survive(detect, sample_audio, sample_events, change, shift):
    assert share_kept(sample_events, detect(change(sample_audio)), shift) >= 0.75


@pytest.mark.parametrize("level", [0, 1e-4, 0.3])
def test_nothing_in_silence_or_hiss(detect, level):
    found = detect(raw(np.random.default_rng(0).normal(0, level, 60 * 16000)))
    assert (found, found.analysed) == ([], LABELS)


@pytest.mark.parametrize("size", [1, 900, 8000])
def test_nothing_in_half_a_second(detect, sample_audio, sample_events, size):
    for event in sample_events:
        assert detect(raw(sample_audio[int((event["start"] - 0.32) * 16000) :][:size])) == []


def test_excluded_stretches_and_thresholds(detect, sample, sample_events):
    assert detect({"media": sample, "exclude": [(0, 20)]}) == [e for e in sample_events if e["start"] >= 20]
    assert detect(sample, threshold=0.7005) == [e for e in sample_events if e["score"] > 0.7005]


def test_the_papers_decoding_gives_whole_seconds(detect, sample, sample_events):
    found = detect(sample, decoding="windows")
    assert all(event["start"] % 1 == 0 for event in found)
    assert len(pair_onsets(starts(found), starts(sample_events), 1.5)) >= len(found) / 2 > 0


def test_progress_reaches_the_end(detect, sample, sample_events):
    steps = []
    detect(sample, progress=lambda *step: steps.append(step))
    assert steps[-1] == (sample_events.duration, pytest.approx(sample_events.duration, abs=0.1))


@pytest.mark.parametrize(
    ("given", "options", "cause"),
    [
        ("absent.wav", {}, "absent.wav does not exist"),
        (np.zeros(9), {}, "sampling_rate"),
        (None, {}, "NoneType"),
        ({"media": "a.wav", "exlude": []}, {}, "exlude"),
        ({"media": "a.wav", "exclude": (1, 2)}, {}, "pairs"),
        ({"media": "a.wav", "exclude": [(2, 1)]}, {}, "ends before"),
        ("a.wav", {"modalities": ["smell"]}, "audio"),
        ("a.wav", {"threshold": 50}, "from 0 to 1"),
    ],
)
def test_bad_input_names_the_cause(detect, given, options, cause):
    with pytest.raises(InputError, match=cause):
        detect(given, **options)


def test_a_saved_pipeline_gives_the_same_events(detect, sample, sample_events, tmp_path):
    detect.save_pretrained(tmp_path)
    assert {path.suffix for path in tmp_path.rglob("*.*") if "_classes" not in path.name} == {".json", ".safetensors"}
    assert not any("multimodal_dialogue/" in path.read_text() for path in tmp_path.rglob("*.json"))
    assert pipeline("dialogue-event-detection", str(tmp_path), device="cpu")(sample) == sample_events


def test_it_works_inside_datasets_map_with_two_processes(detect, sample, sample_events):
    table = datasets.Dataset.from_dict({"media": [str(sample)] * 2})
    mapped = table.map(lambda row: {"starts": starts(detect(row["media"]))}, num_proc=2)
    assert list(mapped["starts"]) == [pytest.approx(starts(sample_events), abs=0.02)] * 2


def test_video_over_the_limit_is_refused_before_its_sound_is_analysed(detect, data, monkeypatch):
    monkeypatch.setattr("multimodal_dialogue.media.video.MAX_PIXELS", 100)
    clip = data / "video/grid/bbaf2n.mpg"
    with pytest.raises(InputError, match="8K"):
        detect(clip, progress=lambda *_: pytest.fail("the sound was read"))
    assert list(detect(clip, modalities=["audio"]).people) == ["SPEAKER_1"]
