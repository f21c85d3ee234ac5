"""Who speaks when within a chunk: pyannote's segmentation model (Plaquet and Bredin 2023) as a torch module."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, permutations
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.dataclasses import strict
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedConfig, PreTrainedModel
from transformers.utils import ModelOutput

from ..media.audio import SAMPLE_RATE

FRAME_RATE = 50
SAMPLES_PER_FRAME = SAMPLE_RATE // FRAME_RATE
CHUNK_SECONDS = 10
CHUNK = CHUNK_SECONDS * FRAME_RATE
SLOTS = 3
ORDERS = [list(order) for order in permutations(range(SLOTS))]

# The network's own frames are 270 samples apart, and each sees 991.
NATIVE_STEP, NATIVE_FIELD = 270, 991
SLOTS_OF_CLASS = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]]

# From chunks of sound to the activity of each, shape `(frames, SLOTS)`.
Segmenter = Callable[[Sequence[np.ndarray]], Iterable[np.ndarray]]


@strict
class SegmentationConfig(PreTrainedConfig):
    """Sizes of the segmentation network. The defaults are those of `pyannote/segmentation-3.0`.

    Args:
        harmonics: Whether to add the [`HarmonicBranch`], which the published model lacks.
    """

    model_type = "dialogue-segmentation"

    hidden_size: int = 128
    num_hidden_layers: int = 4
    harmonics: bool = False


@dataclass
class SegmentationOutput(ModelOutput):
    """
    Attributes:
        activity: The chance that each slot's speaker is talking, shape `(batch, frames, SLOTS)` at `FRAME_RATE`.
        logits: Scores of the seven sets of speakers at the network's own rate, shape `(batch, native frames, 7)`.
    """

    loss: Tensor | None = None
    activity: Tensor | None = None
    logits: Tensor | None = None


class HarmonicBranch(nn.Module):
    """Convolutions over a fine spectrum up to 2 kHz.

    The filter bank is too coarse to resolve harmonics, and a second series of those gives a second voice away.
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        layers = (
            (nn.Conv2d(a, b, (5, 3), (2, 1), (2, 1)), nn.ReLU(inplace=True)) for a, b in pairwise((1, 16, 32, 32))
        )
        self.convolutions = nn.Sequential(*chain(*layers))
        self.projection = nn.Linear(32 * 16, size)

    def forward(self, sound: Tensor) -> Tensor:
        # The window is centred in a longer transform, so the padding puts each on a native frame's samples.
        spare, window = 1024 - NATIVE_FIELD, torch.hann_window(NATIVE_FIELD, device=sound.device)
        sound = functional.pad(sound.float(), (spare // 2, spare - spare // 2))
        spectrum = torch.stft(sound, 1024, NATIVE_STEP, NATIVE_FIELD, window, center=False, return_complex=True)
        low = spectrum[:, 4:132]
        magnitude = (low.real.square() + low.imag.square()).sqrt()  # faster than `abs`
        level = torch.log(magnitude + 3e-3 * magnitude.mean(1, keepdim=True).mean(2, keepdim=True) + 1e-9)
        level = (level - level.mean(2, keepdim=True))[:, None] / 1.5
        hidden = self.convolutions(level.contiguous(memory_format=torch.channels_last))
        return self.projection(hidden.permute(0, 3, 2, 1).flatten(2))


class SegmentationModel(PreTrainedModel):
    """A filter bank, two convolutions, bidirectional LSTMs, and a classifier over sets of up to two speakers."""

    config_class = SegmentationConfig
    main_input_name = "input_values"
    accepts_loss_kwargs = False

    def __init__(self, config: SegmentationConfig) -> None:
        super().__init__(config)
        width = config.hidden_size
        self.wave_norm = nn.GroupNorm(1, 1)
        self.filters = nn.Conv1d(1, 80, 251, stride=10, bias=False)
        self.convolutions = nn.ModuleList([nn.Conv1d(80, 60, 5), nn.Conv1d(60, 60, 5)])
        self.norms = nn.ModuleList(nn.GroupNorm(size, size) for size in (80, 60, 60))
        self.harmonics = HarmonicBranch(60) if config.harmonics else None
        self.lstm = nn.LSTM(60, width, config.num_hidden_layers, batch_first=True, bidirectional=True)
        self.linears = nn.ModuleList([nn.Linear(2 * width, width), nn.Linear(width, width)])
        self.classifier = nn.Linear(width, len(SLOTS_OF_CLASS))
        self.post_init()

    def forward(
        self, input_values: Tensor, labels: Tensor | None = None, label_weights: Tensor | None = None
    ) -> SegmentationOutput:
        """
        Args:
            input_values: Sound at `SAMPLE_RATE`, shape `(batch, samples)`.
            labels: Who talks, shaped like `activity`, with the speakers in any order.
            label_weights: The weight of each label, of the same shape.
        """
        # A whole batch's convolutions do not fit a CPU's cache, while the LSTM gains from a large batch.
        together = 1 if input_values.is_cpu else len(input_values)
        hidden = self.lstm(torch.cat([self._front_end(part) for part in input_values.split(together)]))[0]
        with torch.autocast(hidden.device.type, enabled=False):
            logits = torch.cat([self._classify(part.float()) for part in hidden.split(together)])
            native = logits.softmax(-1) @ logits.new_tensor(SLOTS_OF_CLASS)
            activity = _at_frame_rate(native, input_values.shape[1] // SAMPLES_PER_FRAME)
            loss = None if labels is None else _best_order_loss(activity, labels, label_weights)
        return SegmentationOutput(loss=loss, activity=activity, logits=logits)

    def _classify(self, hidden: Tensor) -> Tensor:
        for linear in self.linears:
            hidden = functional.leaky_relu(linear(hidden))
        return self.classifier(hidden)

    def _front_end(self, sound: Tensor) -> Tensor:
        """The convolutions, to shape `(batch, native frames, 60)`.

        They run as 2-D ones with channels last, and the strided filter bank as a dense one over groups of ten samples.
        That is the same arithmetic, several times faster on a CPU.
        """
        stride = self.filters.stride[0]
        padded = functional.pad(functional.group_norm(sound[:, None], 1), (0, -sound.shape[1] % stride))
        hidden = padded.unflatten(2, (-1, stride)).permute(0, 3, 1, 2)
        # The norm's gain and offset go into the filters. The offset dwarfs the sound, which bfloat16 would round away.
        filters, gain, offset = self.filters.weight[:, 0], self.wave_norm.weight, self.wave_norm.bias
        bank = functional.pad(gain * filters, (0, stride - 1)).unflatten(1, (-1, stride)).mT
        layers: list[Any] = [(bank, offset * filters.sum(1)), *((one.weight, one.bias) for one in self.convolutions)]
        for (weight, bias), norm in zip(layers, self.norms, strict=True):
            hidden = functional.conv2d(hidden, weight[:, :, None].contiguous(memory_format=torch.channels_last), bias)
            hidden = _max_of_three(hidden.abs_() if weight is bank else hidden)
            # On a short series, such as the last, the norm is slow with channels last.
            hidden = functional.leaky_relu(norm(hidden.contiguous() if norm is self.norms[-1] else hidden))
        return hidden[:, :, 0].mT + self.harmonics(sound) if self.harmonics else hidden[:, :, 0].mT

    def add_harmonics(self) -> None:
        """Add the branch for fine-tuning. Until then it changes nothing."""
        self.config.harmonics, self.harmonics = True, HarmonicBranch(self.lstm.input_size)
        for parameter in self.harmonics.projection.parameters():
            nn.init.zeros_(parameter)

    @torch.no_grad()
    def move_back(self, published: "SegmentationModel", share: float) -> None:
        """Undo `share` of the fine-tuning, by moving each weight that far towards where it began."""
        for name, parameter in published.named_parameters():
            self.get_parameter(name).lerp_(parameter, share)
        for parameter in self.harmonics.projection.parameters() if self.harmonics else ():
            parameter.mul_(1 - share)

    @classmethod
    def from_onnx(cls, repo_id: str, revision: str) -> "SegmentationModel":
        """Fill the network from the Hub's ONNX export of the model."""
        import onnx  # slow to import, and needed only here

        graph = onnx.load(hf_hub_download(repo_id, "onnx/model.onnx", revision=revision)).graph
        stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
        state = {"filters.weight": stored["/sincnet/conv1d.0/Concat_2_output_0"]}
        modules = {"wave_norm": "wav_norm1d", "convolutions.0": "conv1d.1", "convolutions.1": "conv1d.2"}
        for ours, theirs in (modules | {f"norms.{index}": f"norm1d.{index}" for index in range(3)}).items():
            state |= {f"{ours}.{part}": stored[f"sincnet.{theirs}.{part}"] for part in ("weight", "bias")}
        products = [node for node in graph.node if node.op_type == "MatMul"]
        for ours, node in zip(("linears.0", "linears.1", "classifier"), products, strict=True):
            state[f"{ours}.weight"] = stored[node.input[1]].T
            state[f"{ours}.bias"] = stored[f"{ours.replace('linears', 'linear')}.bias"]
        for layer, node in enumerate(node for node in graph.node if node.op_type == "LSTM"):
            inputs, recurrent, biases = (stored[name] for name in node.input[1:4])
            parts = inputs, recurrent, *np.split(biases, 2, axis=1)
            for name, both in zip(("weight_ih", "weight_hh", "bias_ih", "bias_hh"), parts, strict=True):
                for suffix, values in zip(("", "_reverse"), both, strict=True):
                    entry, output, forget, cell = np.split(values, 4)  # ONNX orders the gates differently
                    state[f"lstm.{name}_l{layer}{suffix}"] = np.concatenate([entry, forget, cell, output])
        model = cls(SegmentationConfig())
        model.load_state_dict({name: torch.tensor(values) for name, values in state.items()})
        return model.eval()


def _max_of_three(hidden: Tensor) -> Tensor:
    """Pooling over time, in a third of the time of `max_pool2d`, which also finds where each maximum lies."""
    frames = hidden.permute(0, 2, 3, 1)  # keeps the channels last
    first, second, third = (frames[:, :, start : frames.shape[2] // 3 * 3 : 3] for start in range(3))
    return first.maximum(second).maximum(third).permute(0, 3, 1, 2)


def _at_frame_rate(native: Tensor, frames: int) -> Tensor:
    centres = (torch.arange(frames, device=native.device) + 0.5) * SAMPLES_PER_FRAME
    position = ((centres - NATIVE_FIELD / 2) / NATIVE_STEP).clamp(0, native.shape[1] - 1)
    return torch.lerp(native[:, position.floor().long()], native[:, position.ceil().long()], position.frac()[:, None])


def _best_order_loss(activity: Tensor, labels: Tensor, weights: Tensor | None) -> Tensor:
    """Cross-entropy under whichever order of the slots fits each chunk best."""
    ordered = activity.clamp(1e-5, 1 - 1e-5)[:, :, ORDERS]
    losses = -(labels[:, :, None] * ordered.log() + (1 - labels[:, :, None]) * (-ordered).log1p())
    if weights is not None:
        losses = losses * weights[:, :, None]
    return losses.mean((1, 3)).min(1).values.mean()
