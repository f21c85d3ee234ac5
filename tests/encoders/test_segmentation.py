import numpy as np
import onnxruntime
import torch
from huggingface_hub import hf_hub_download

from multimodal_dialogue.encoders.segmentation import SegmentationConfig, SegmentationModel
from multimodal_dialogue.models.mixer.processing_mixer import SEGMENTATION


def test_equals_onnx_runtime(sample_audio):
    chunks = sample_audio[:320000].reshape(2, -1)
    session = onnxruntime.InferenceSession(hf_hub_download(filename="onnx/model.onnx", **SEGMENTATION))
    expected = session.run(None, {"input_values": chunks[:, None]})[0]
    with torch.no_grad():
        output = SegmentationModel.from_onnx(**SEGMENTATION)(torch.from_numpy(chunks))
    np.testing.assert_allclose(output.logits.softmax(-1), np.exp(expected), atol=1e-3)
    assert output.activity.shape == (2, 500, 3)


def test_the_loss_ignores_the_order_of_speakers():
    torch.manual_seed(0)
    model = SegmentationModel(SegmentationConfig(hidden_size=8, num_hidden_layers=1))
    torch.nn.init.normal_(model.classifier.bias)
    sound, labels = torch.randn(2, 16000), (torch.rand(2, 50, 3) < torch.tensor([0.9, 0.3, 0])).float()
    loss = model(sound, labels).loss
    torch.testing.assert_close(model(sound, labels[..., [2, 0, 1]]).loss, loss)
    assert model(sound, 1 - labels).loss != loss


def test_threads_and_batch_size_change_no_activity(detect, sample_audio, threads):
    chunks = [sample_audio[start:][:160_000] for start in range(0, 400_000, 25_000)]
    found = []
    for count, size in ((1, 1), (1, 16), (2, 16), (3, 7)):
        threads(count)
        found.append(next(detect.processor.encoders.segment(chunks[:size])))
    np.testing.assert_allclose(found[1:], found[:1] * 3, atol=1e-4)


def test_bfloat16_keeps_quiet_sound_beside_loud(detect, sample_audio):
    sound = torch.from_numpy(sample_audio[:480_000].reshape(3, -1) * np.repeat(np.float32([1, 0.02]), 80_000))
    model = detect.processor.encoders.segmentation
    with torch.no_grad():
        exact = model(sound).activity
        with torch.autocast("cpu"):
            rounded = model(sound).activity
    assert (exact - rounded).abs().mean() < 0.01
