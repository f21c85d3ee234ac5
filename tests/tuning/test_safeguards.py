import pytest
import torch
from transformers import AutoModel, TrainingArguments

from multimodal_dialogue import DialogueEventProcessor, InputError, checkpoint
from multimodal_dialogue.hub import sharing
from multimodal_dialogue.hub.model_card import model_card
from multimodal_dialogue.training import DialogueEventTrainer, EventFineTuning, StyleFineTuning, shared_trainer


@pytest.mark.parametrize("tuning", [EventFineTuning, StyleFineTuning])
def test_the_starting_checkpoint_is_never_overwritten(tuning, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="would overwrite"):
        tuning(tmp_path / "mine", model="mine/checkpoint/")


@pytest.mark.parametrize("tuning", [EventFineTuning, StyleFineTuning])
@pytest.mark.parametrize("settings", [{"steps": 0}, {"batch_size": 0}, {"lora": -1}])
def test_impossible_settings_are_refused_at_once(tuning, settings):
    with pytest.raises(InputError, match="or more"):
        tuning(**settings)


@pytest.mark.parametrize("path", ["../gone/encoder", "~/encoder", "runs/kim/encoder", r"C:\Users\kim\encoder"])
def test_a_path_that_is_not_found_from_here_is_not_pushed(path, monkeypatch):
    monkeypatch.setattr(sharing, "HfApi", lambda **_: pytest.fail("It went on to upload."))
    with pytest.raises(InputError, match="is the local folder"):
        sharing.push_checkpoint(None, DialogueEventProcessor(speech_encoder={"repo_id": path}), "kim/local")


def test_a_card_drops_the_figures_of_weights_that_trained_further(tmp_path, monkeypatch):
    monkeypatch.setattr(shared_trainer, "push_checkpoint", lambda *args, **_: model_card(*args))
    model = AutoModel.from_pretrained(checkpoint("events"))
    model.config.provenance = {"data": ["Old data."], "figures": [["F1"], ["0.987"]], "method": "Old method."}
    stream = model.config.streams["activity"]
    rows = [{"activity": torch.ones(stream["tokens"], stream["size"]), "labels": torch.zeros(len(model.config.labels))}]
    arguments = TrainingArguments(tmp_path, max_steps=2, use_cpu=True, save_strategy="no", report_to="none")
    trainer = DialogueEventTrainer(
        model,
        arguments,
        train_dataset=rows,
        data_collator=torch.utils.data.default_collate,
        processor=DialogueEventProcessor(),
    )
    assert "0.987" in trainer.push_to_hub(repo_id="kim/more")
    trainer.train()
    trainer.push_to_hub(repo_id="kim/more")
    card = trainer.push_to_hub(repo_id="kim/more")
    assert "0.987" not in card
    assert "Old data." in card
    assert card.count("2 more steps") == 1
