"""The MLP-Mixer of "Towards Dialogue Modeling Beyond Text" (Wu et al. 2023, section 3.4), with a head for onsets."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import initialization
from transformers.utils import ModelOutput

from ...errors import InputError
from ..pretrained import CheckpointModel
from .configuration_mixer import STREAMS, MixerConfig
from .layers import MixerLayer, SoundHead, StreamEmbedding

NEVER = -20.0  # the logit of a label that the model is not asked about


@dataclass
class DialogueEventOutput(ModelOutput):
    """
    A family's logit is the log-sum-exp of its labels' logits, and a softmax over those gives the type.

    Attributes:
        loss: The sum of the three parts that follow the logits.
        logits: Whether each label occurs in the window, shape `(batch, labels)`.
        frame_logits: Whether it begins at each frame, shape `(batch, frames, labels)`. `None` with no timed stream.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    frame_logits: Tensor | None = None
    window_loss: Tensor | None = None
    onset_loss: Tensor | None = None
    type_loss: Tensor | None = None


def check_shape(name: str, features: Tensor, tokens: int | None, size: int) -> None:
    if features.ndim != 3 or features.shape[2] != size or tokens not in (None, features.shape[1]):
        raise InputError(
            f"This model takes {name} features of width {size}, shaped (batch, {tokens or 'tokens'}, {size}), but got "
            f"{tuple(features.shape)}; use the encoders that it was trained with."
        )


class MixerForDialogueEvents(CheckpointModel):
    """Scores the events of one window from any of its streams."""

    config_class = MixerConfig
    config: MixerConfig
    main_input_name = "activity"
    accepts_loss_kwargs = False

    def __init__(self, config: MixerConfig) -> None:
        super().__init__(config)
        streams, width = config.streams or {}, config.hidden_size
        self.tokens = {name: streams[name]["tokens"] for name in STREAMS if name in streams}
        self.embeddings = nn.ModuleDict(
            {
                name: StreamEmbedding(config, streams[name]["size"], streams[name].get("convolutions", 0))
                for name in self.tokens
            }
        )
        self.layers = nn.ModuleList(MixerLayer(config, self.tokens) for _ in range(config.num_hidden_layers))
        self.norm = nn.LayerNorm(config.hidden_size)
        self.readouts = nn.ModuleDict(
            {name: nn.Linear(width, width) if streams[name].get("readout") else nn.Identity() for name in self.tokens}
        )
        self.timed = [name for name in self.tokens if streams[name].get("timed", 1)]
        heads = [(config.sounds or {})[label] for label in config.sound_labels]
        self.classifier = nn.Linear(config.hidden_size, len(config.labels) - len(heads))
        self.frame_classifier = nn.Linear(config.hidden_size, len(config.labels) - len(heads))
        self.sounds = nn.ModuleList(SoundHead(config, head["size"], head["convolutions"]) for head in heads)
        self.post_init()

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, nn.Linear):  # the usual 0.02 suits far wider layers
            initialization.normal_(module.weight, std=0.6 * module.in_features**-0.5)

    def extended(self, streams: dict[str, dict[str, int]], labels: Sequence[str] = ()) -> "MixerForDialogueEvents":
        """A copy with more streams and labels, in which only the new streams' own weights train.

        So whatever the old streams gave, they still give. A stream that the model already has starts afresh.
        """
        config = copy.deepcopy(self.config)
        config.streams = (config.streams or {}) | {name: stream | {"readout": 1} for name, stream in streams.items()}
        names = sorted(dict.fromkeys([*config.labels, *labels]), key=config.sound_labels.__contains__)
        config.id2label = dict(enumerate(names))
        model = type(self)(MixerConfig.from_dict(config.to_dict()))
        for name, parameter in model.named_parameters():
            if not set(name.split(".")) & set(streams):
                old = self.get_parameter(name)
                parameter.requires_grad_(False)[: len(old)] = old.detach()
        return model

    def with_sounds(self, sounds: dict[str, dict[str, int]]) -> "MixerForDialogueEvents":
        """A copy with an untrained head for each of these labels that has none."""
        config = copy.deepcopy(self.config)
        config.id2label = dict(enumerate(dict.fromkeys([*config.labels, *sounds])))
        config.sounds = sounds | (config.sounds or {}) or None
        model = type(self)(MixerConfig.from_dict(config.to_dict()))
        model.load_state_dict(self.state_dict(), strict=False)
        return model.eval()

    def forward(
        self,
        activity: Tensor | None = None,
        audio: Tensor | None = None,
        text: Tensor | None = None,
        video: Tensor | None = None,
        activity_mask: Tensor | None = None,
        audio_mask: Tensor | None = None,
        text_mask: Tensor | None = None,
        video_mask: Tensor | None = None,
        labels: Tensor | None = None,
        label_weights: Tensor | None = None,
        frame_labels: Tensor | None = None,
        frame_label_weights: Tensor | None = None,
        sound: Tensor | None = None,
    ) -> DialogueEventOutput:
        """
        Args:
            activity, audio, text, video: Shape `(batch, tokens, size)`, as the config lists them. Any may be absent.
            activity_mask, audio_mask, text_mask, video_mask: Shape `(batch, tokens)`; 0 marks an absent token.
            labels: Targets from 0 to 1, shaped like `logits`. A family's target is the sum over its labels, so an
                event of unknown type has an equal share on each.
            label_weights: The weight of each target; 0 leaves it out. A family takes the least of its labels'.
            frame_labels, frame_label_weights: The same for `frame_logits`.
            sound: In place of the streams, to ask about the config's `sounds`: shape `(batch, any tokens, size)`.
                `frame_logits` then says for each token whether a label is under way.
        """
        if sound is not None:
            return self._hear(sound.to(self.dtype), frame_labels, frame_label_weights)
        given = zip(
            STREAMS, (activity, audio, text, video), (activity_mask, audio_mask, text_mask, video_mask), strict=True
        )
        embedded, masks = {}, {}
        for name, features, mask in given:
            if features is None:
                continue
            if name not in self.tokens:
                raise ValueError(f"This model has no {name} stream; it reads {list(self.tokens)}.")
            check_shape(name, features, self.tokens[name], (self.config.streams or {})[name]["size"])
            features = features.to(self.dtype)
            masks[name] = torch.ones_like(features[..., :1]) if mask is None else mask[..., None].to(features.dtype)
            embedded[name] = self.embeddings[name](features * masks[name])
        if not embedded:
            raise ValueError(f"Pass at least one of the streams {list(self.tokens)}.")

        tokens = {name: self.tokens[name] for name in embedded}
        hidden, mask = torch.cat(list(embedded.values()), dim=1), torch.cat(list(masks.values()), dim=1)
        for layer in self.layers:
            hidden = layer(hidden, mask, tokens)
        mixed = zip(tokens, self.norm(hidden).split(list(tokens.values()), dim=1), strict=True)
        read = {name: self.readouts[name](part) * masks[name] for name, part in mixed}
        logits = self.classifier(sum(part.sum(1) for part in read.values()) / mask.sum(1).clamp(min=1))

        timed = [
            functional.interpolate(part.mT, self.config.num_frames, mode="nearest-exact").mT
            for name, part in read.items()
            if name in self.timed
        ]
        frame_logits = self.frame_classifier(sum(timed[1:], timed[0])) if timed else None
        if self.sounds:
            logits = functional.pad(logits, (0, len(self.sounds)), value=NEVER)
            if frame_logits is not None:
                frame_logits = functional.pad(frame_logits, (0, len(self.sounds)), value=NEVER)

        losses: dict[str, Tensor] = {}
        if labels is not None:
            parts = self._losses(logits, labels, label_weights, 1.0)
            losses["window_loss"], losses["type_loss"] = (self.config.window_weight * part for part in parts)
        if frame_labels is not None and frame_logits is not None:
            weight = self.config.positive_weight
            losses["onset_loss"], type_loss = self._losses(frame_logits, frame_labels, frame_label_weights, weight)
            losses["type_loss"] = losses.get("type_loss", 0) + type_loss
        loss = torch.stack(list(losses.values())).sum() if losses else None
        return DialogueEventOutput(loss=loss, logits=logits, frame_logits=frame_logits, **losses)

    def _hear(self, sound: Tensor, targets: Tensor | None, weights: Tensor | None) -> DialogueEventOutput:
        if not self.sounds:
            raise ValueError("This model has no `sounds`; fine-tuning on a new label adds them.")
        for head in (self.config.sounds or {}).values():
            check_shape("sound", sound, None, head["size"])
        heard = torch.cat([head(sound) for head in self.sounds], dim=-1)
        logits, loss = functional.pad(heard, (self.classifier.out_features, 0), value=NEVER), None
        if targets is not None:
            losses = functional.binary_cross_entropy_with_logits(logits.float(), targets, weights, reduction="none")
            loss = losses[..., -len(self.sounds) :].sum(-1).mean()
        return DialogueEventOutput(loss=loss, logits=logits.amax(1), frame_logits=logits)

    def _losses(
        self, logits: Tensor, targets: Tensor, weights: Tensor | None, positive_weight: float
    ) -> tuple[Tensor, Tensor]:
        """The loss of detecting each family, and of telling its types apart where the type is known."""
        logits = logits.float()
        weights = torch.ones_like(logits) if weights is None else weights
        detection = typing = logits.new_zeros(())
        for ids in self.config.families.values():
            scores, shares, weight = logits[..., ids], targets[..., ids].float(), weights[..., ids].amin(-1)
            detection = detection + functional.binary_cross_entropy_with_logits(
                scores.logsumexp(-1), shares.sum(-1).clamp(max=1), weight, pos_weight=logits.new_tensor(positive_weight)
            )
            known = shares - shares.amin(-1, keepdim=True)
            typing = typing - positive_weight * (weight * (known * scores.log_softmax(-1)).sum(-1)).mean()
        return detection, typing
