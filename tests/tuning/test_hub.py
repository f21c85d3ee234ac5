import json

import pytest

from multimodal_dialogue import DialogueEventProcessor, InputError
from multimodal_dialogue.hub import push_checkpoint

TURNS = {
    "turns": [{"speaker": "A", "text": "You lied to me, and you know it."}, {"speaker": "B", "text": "I never did."}]
}

PUSH = """
import runpy, sys
from transformers import AutoModel, AutoProcessor, TrainingArguments
from multimodal_dialogue.training import DialogueEventTrainer

practice, work, trained = sys.argv[1:]
def run(script, *arguments):
    sys.argv = [script, *arguments]
    runpy.run_path(script, run_name="__main__")

run("examples/fine_tune_events.py", practice, "--output_dir", work, "--steps", "40", "--min_events", "16",
    "--labels", "whistle=odd|label", "--push_to_hub", "kim/whistles", "--private", "--license", "mit")
run("examples/publish_checkpoints.py", "lab")
arguments = TrainingArguments(work, hub_model_id="kim/trainer", use_cpu=True)
model, processor = AutoModel.from_pretrained(trained), AutoProcessor.from_pretrained(trained)
DialogueEventTrainer(model, arguments, processor=processor).push_to_hub()
"""

PULL = """
import json, sys
from transformers import AutoModel, AutoProcessor, pipeline

assert "multimodal_dialogue" not in sys.modules
call, turns, saved = sys.argv[1:]
detect = pipeline("dialogue-event-detection", model="kim/whistles", trust_remote_code=True, device="cpu")
results = {"whistles": detect(call), "processor": type(AutoProcessor.from_pretrained("lab/speaking-style")).__name__}
detect.save_pretrained(saved)
results["model"] = type(AutoModel.from_pretrained("kim/trainer")).__name__
results["events"] = pipeline("dialogue-event-detection", model="lab/dialogue-events", device="cpu")(call)
classify = pipeline("speaking-style-classification", model="lab/speaking-style", device="cpu")
results["style"] = classify(json.loads(turns))
print(json.dumps(results))
"""


@pytest.fixture(scope="module")
def pushed(hub, practice, output, tuned, work):
    hub.python("-c", PUSH, practice, folder := output(), work / "checkpoint")
    return folder


def test_each_push_is_one_commit_of_the_whole_checkpoint(hub, pushed, practice, root):
    assert {name: len(commits) for name, commits in hub.commits.items()} == dict.fromkeys(
        ["kim/whistles", "lab/dialogue-events", "lab/speaking-style", "kim/trainer"], 1
    )
    assert [name for name, private in hub.private.items() if private] == ["kim/whistles"]
    (files,) = hub.commits["kim/whistles"]
    models = {
        f"{part}{name}"
        for part in ("", "segmentation/", "voices/", "words/")
        for name in ("config.json", "model.safetensors")
    }
    assert set(files) == models | {"README.md", "processor_config.json", "multimodal_dialogue_classes.py"}
    assert set(hub.commits["kim/trainer"][0]) == set(files)
    for content in (content for (commit,) in hub.commits.values() for content in commit.values()):
        assert not any(str(local).encode() in content for local in (practice.parent, root, "call1"))


def test_the_card_has_data_metrics_encoders_and_usage(hub, pushed):
    card = hub.commits["kim/whistles"][0]["README.md"].decode()
    for part in (
        "license: mit",
        'model="kim/whistles"',
        "learned from synthetic voices",
        "annotated minutes of 4 recordings",
        "| odd\\|label | 16 | 4 | 4 |",
        "| odd\\|label | 4 | new label |",
        "| openai/whisper-tiny | Apache-2.0 |",
    ):
        assert part in card


def test_what_is_pulled_gives_identical_results_without_our_import(hub, pushed, practice, detect, tmp_path):
    from transformers import pipeline

    call = practice / "call1.wav"
    pulled = json.loads(hub.python("-c", PULL, call, json.dumps(TURNS), tmp_path).splitlines()[-1])
    assert pulled["whistles"] == pipeline("dialogue-event-detection", str(pushed / "checkpoint"), device="cpu")(call)
    assert "odd|label" in {event["label"] for event in pulled["whistles"]}
    assert pulled["events"] == detect(call)
    assert pulled["style"] == pipeline("speaking-style-classification", device="cpu")(TURNS)
    assert (pulled["model"], pulled["processor"]) == ("MixerForDialogueEvents", "TNvEProcessor")
    assert [path.name for path in tmp_path.rglob("*.py")] == ["multimodal_dialogue_classes.py"]


def test_a_processor_loads_without_our_import(hub, pushed):
    loading = "transformers.AutoProcessor.from_pretrained('lab/speaking-style', trust_remote_code=True)"
    assert hub.python("-c", f"import transformers; print({loading}.shared_space)").strip() == "alignment"


def test_a_local_encoder_or_a_missing_processor_is_refused_before_any_upload(detect, tmp_path):
    local = DialogueEventProcessor(speech_encoder={"repo_id": str(tmp_path), "revision": "main"})
    with pytest.raises(InputError, match="is the local folder"):
        push_checkpoint(detect.model, local, "kim/local")
    with pytest.raises(InputError, match="without its processor"):
        push_checkpoint(detect.model, None, "kim/local")
