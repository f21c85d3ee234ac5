import json
import shutil

import numpy as np
import pytest
import torch
from scipy.io import wavfile
from transformers import AutoModel, pipeline

from multimodal_dialogue import InputError, checkpoint
from multimodal_dialogue.data.own_labels import load_annotated
from multimodal_dialogue.formats.event_files import read_events
from multimodal_dialogue.models.mixer.listener_windows import stretches
from multimodal_dialogue.models.mixer.sound_windows import sound_tokens
from multimodal_dialogue.pipelines.sounds import HeardSounds
from multimodal_dialogue.training.adapters import load_adapter
from multimodal_dialogue.training.fine_tuning import EventFineTuning

STARTS = [1.5, 9.5]


@pytest.fixture(scope="module")
def unseen(maker, sample_audio):
    return maker["with_whistles"](sample_audio[: 16 * 16000], np.array(STARTS), np.random.default_rng(99))[0]


def raw(sound):
    return {"raw": sound, "sampling_rate": 16000}


def whistles(events):
    return [event["start"] for event in events if event["label"] == "whistle"]


def outputs(model, stream):
    config = model.config.streams[stream]
    features = torch.rand(4, config["tokens"], config["size"], generator=torch.Generator().manual_seed(0))
    return model(**{stream: features}).frame_logits[..., :5]


def test_a_new_label_is_found_and_the_known_ones_are_untouched(tuned, detect, unseen):
    assert tuned.after["whistle"]["f1"] == 1
    assert "| whistle | 4 | new label | 1.00 |" in str(tuned)
    events = tuned.pipeline(raw(unseen))
    assert whistles(events) == pytest.approx(STARTS, abs=0.3)
    assert "whistle" in events.analysed
    assert [event for event in events if event["label"] != "whistle"] == detect(raw(unseen))
    for stream in detect.model.tokens:
        assert torch.equal(outputs(tuned.pipeline.model, stream), outputs(detect.model, stream))


def test_a_new_label_is_found_on_every_route(tuned, unseen):
    first = np.arange(len(unseen)) < 8 * 16000
    one, other = unseen * first, unseen * ~first
    said = [
        {"speaker": "A", "start": 0.3, "end": 7.9, "text": "so"},
        {"speaker": "B", "start": 8, "end": 15, "text": "no"},
    ]
    for given in (
        raw(np.stack([one, other])) | {"channels": "separate"},
        {"tracks": {"Ann": raw(one), "Bo": raw(other)}},
        raw(unseen) | {"transcript": said},
    ):
        events = tuned.pipeline(given)
        assert whistles(events) == pytest.approx(STARTS, abs=0.3)
        assert {event["speaker"] for event in events if event["label"] == "whistle"} == {None}
    assert "pass the recording" in tuned.pipeline({"transcript": said}).not_analysed["whistle"]
    assert whistles(tuned.pipeline(raw(unseen) | {"exclude": [(0, 5)]})) == pytest.approx(STARTS[1:], abs=0.3)


def test_a_new_label_needs_no_voice_near_it(tuned, maker, sample_audio):
    quiet = np.r_[sample_audio[:40000], np.random.default_rng(0).normal(0, 1e-3, 160000)].astype(np.float32)
    sound, _ = maker["with_whistles"](quiet, np.array([9.0]), np.random.default_rng(5))
    assert whistles(tuned.pipeline(raw(sound))) == pytest.approx([9], abs=0.3)
    assert tuned.pipeline(raw(np.zeros(48000, np.float32))) == []


def test_scores_do_not_depend_on_where_blocks_end(tuned):
    rng, model = np.random.default_rng(0), tuned.pipeline.model
    whole = {"activity": rng.random((1500, 3), np.float32), "sound": rng.normal(size=(150, 768)).astype(np.float32)}
    parts = [{name: np.split(rows, 3)[index] for name, rows in whole.items()} for index in range(3)]
    at_once = model(sound=torch.from_numpy(sound_tokens(next(stretches([whole]))))[None]).frame_logits[0, 20:-10]
    assert np.allclose(np.concatenate(HeardSounds(model).listen(parts).heard), at_once.detach(), atol=0.02)


def test_a_label_with_too_few_events_is_reported_before_any_work(practice, tmp_path):
    with pytest.raises(InputError, match=r"needs 12 events .* interruption has 8"):
        EventFineTuning(tmp_path, min_events=12).run(load_annotated(practice), required=["interruption"])
    assert not any(tmp_path.iterdir())


def test_an_adapter_saves_loads_and_merges(tuned, practice, output, unseen, work):
    """On top of the first fine-tuning, under another name for the whistles, and with the known labels."""
    tuning = EventFineTuning(folder := output(), str(work / "checkpoint"), lora=4, steps=12, min_events=5)
    result = tuning.run(load_annotated(practice, labels={"whistle": "bird"}))
    assert result.pipeline.model.config.labels[-2:] == ["whistle", "bird"]
    with pytest.raises(InputError, match="trained from other weights"):
        load_adapter(folder / "adapter")
    adapted, saved = (
        load_adapter(folder / "adapter", work / "checkpoint"),
        AutoModel.from_pretrained(folder / "checkpoint"),
    )
    assert not torch.equal(outputs(saved, "activity"), outputs(tuned.pipeline.model, "activity"))
    assert torch.allclose(outputs(adapted, "activity"), outputs(saved, "activity"), atol=1e-3)
    for stream in ("text", "video"):
        assert torch.equal(outputs(saved, stream), outputs(tuned.pipeline.model, stream))
    merged = adapted.merge_and_unload()
    assert all(torch.equal(values, saved.state_dict()[name]) for name, values in merged.state_dict().items())
    assert merged.config.calibration == saved.config.calibration
    again = pipeline("dialogue-event-detection", str(folder / "checkpoint"), device="cpu")(raw(unseen))
    assert again == result.pipeline(raw(unseen))
    assert whistles(again) == whistles(tuned.pipeline(raw(unseen)))
    assert not any(str(work.parent).encode() in path.read_bytes() for path in (folder / "adapter").iterdir())


def test_corrections_to_a_stereo_call_change_what_is_found_in_stereo_calls(sample, sample_audio, detect, tmp_path):
    """B's acknowledgements go to a channel of their own, and the coder takes them for something else."""
    reference = [e for e in read_events(sample.with_suffix(".events.csv")) if e["end"] < 12]
    times, talk = np.arange(12 * 16000) / 16000, sample_audio[: 12 * 16000]
    own = np.any([(times > event["start"]) & (times < event["end"]) for event in reference], axis=0)
    wavfile.write(call := tmp_path / "call.wav", 16000, np.stack([talk * ~own, talk * own], axis=1))
    found = detect(call)
    assert [event["label"] for event in found] == ["verbal_listening"] * 2
    corrected = {"format_version": 1, "duration": 12, "analysed": found.analysed, "events": found[:1]}
    (tmp_path / "call.events.json").write_text(json.dumps(corrected))
    result = EventFineTuning(tmp_path / "run", steps=25, learning_rate=2e-3, min_events=1).run(load_annotated(tmp_path))
    assert [event["start"] for event in result.pipeline(call)] == [found[0]["start"]]
    assert "No recording was held out" in str(result)


def edited(folder, file, **changes):
    (folder / file).write_text(json.dumps(json.loads((folder / file).read_text()) | changes))


def wider(folder):
    streams = json.loads((folder / "config.json").read_text())["streams"]
    edited(folder, "config.json", streams=streams | {"audio": streams["audio"] | {"size": 512}})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "processor_config.json").unlink(), "no processor_config.json"),
        (lambda folder: (folder / "voices" / "config.json").unlink(), "voices/config.json"),
        (lambda folder: shutil.rmtree(folder / "words"), "words"),
        (lambda folder: edited(folder, "config.json", format_version=99), "format version 99"),
        (lambda folder: edited(folder, "processor_config.json", format_version=99), "format version 99"),
        (lambda folder: edited(folder, "config.json", num_hidden_layers=3), "do not belong together"),
        (wider, "feature width"),
    ],
)
def test_a_damaged_checkpoint_says_what_is_wrong(damage, message, tmp_path):
    damage(folder := shutil.copytree(checkpoint("events"), tmp_path / "copy"))
    with pytest.raises((OSError, ValueError), match=message):
        pipeline("dialogue-event-detection", str(folder), device="cpu")


def test_features_of_another_width_are_refused(tuned):
    for name, tokens in (("audio", 25), ("sound", 9)):
        with pytest.raises(InputError, match=f"takes {name} features of width"):
            tuned.pipeline.model(**{name: torch.zeros(1, tokens, 512)})
