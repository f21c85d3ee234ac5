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


def test_threads_and_batch_size_change_no_activity(detect, sample_audio):
    chunks, segment = sample_audio[:480_000].reshape(3, -1), detect.processor.encoders.segment
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    alone = segment(chunks[:1])
    torch.set_num_threads(3)
    together = segment(chunks)
    torch.set_num_threads(threads)
    np.testing.assert_allclose(together[:1], alone, atol=1e-4)
