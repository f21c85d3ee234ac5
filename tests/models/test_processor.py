import shutil

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoProcessor

from multimodal_dialogue import DialogueEventProcessor, MixerForDialogueEvents, checkpoint
from multimodal_dialogue.models.mixer.listener_windows import Stretch


@pytest.mark.parametrize("streams", [["activity"], ["activity", "audio"]])
def test_the_auto_classes_score_every_window(sample_audio, streams):
    model, processor = (
        AutoModel.from_pretrained(checkpoint("events")),
        AutoProcessor.from_pretrained(checkpoint("events")),
    )
    assert isinstance(model, MixerForDialogueEvents)
    inputs = processor({"raw": sample_audio[:200_100], "sampling_rate": 16000}, streams=streams)
    assert list(inputs) == streams
    with torch.no_grad():
        assert model(**inputs).frame_logits.shape == (13 * 3, 50, 5)


def test_each_second_is_encoded_as_often_as_chunks_overlap(sample_audio):
    processor, seen = DialogueEventProcessor(chunk_step=5), []
    processor.encoders.segmentation.register_forward_pre_hook(lambda _, args: seen.append(len(args[0])))
    assert len(processor({"raw": sample_audio[:480_000], "sampling_rate": 16000})["activity"]) == 90
    assert sum(seen) == 5


def test_settings_can_be_changed_on_loading():
    assert AutoProcessor.from_pretrained(checkpoint("events"), chunk_step=1.0).chunk_step == 1


def test_a_checkpoint_without_a_processor_is_an_error(tmp_path):
    shutil.copy(f"{checkpoint('events')}/config.json", tmp_path)
    with pytest.raises(OSError, match=r"processor_config\.json"):
        AutoProcessor.from_pretrained(tmp_path)


def test_a_window_is_seen_from_the_listeners_side():
    activity = np.zeros((500, 4), np.float32)  # four people, as tracks or a transcript would give
    activity[:, 2], activity[100:120, 0], activity[140:150, 3] = 1, 1, 1
    view = Stretch.around({"activity": activity}).inputs(np.array([3]), np.array([0]))["activity"].reshape(250, 4)
    expected = np.zeros((250, 4))  # the window is [-2, 3)
    expected[200:220, 0], expected[100:, 1], expected[240:, 2], expected[100:, 3] = 1, 1, 1, 1
    np.testing.assert_array_equal(view, expected)
