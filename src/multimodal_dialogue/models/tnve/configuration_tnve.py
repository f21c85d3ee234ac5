"""Configuration of TNvE."""

from typing import Any

from huggingface_hub.dataclasses import strict

from ...errors import InputError
from ...versions import CHECKPOINT_VERSION, check_version
from ..pretrained import CheckpointConfig

MODALITIES = ("text", "audio", "video")
STYLES = ("explains", "confronts", "discusses", "teaches", "threatens")
CHOICES = {
    "guide": MODALITIES,
    "representations": ("both", "invariant", "specific"),
    "fusion": ("gate", "add", "concat"),
    "stage": (1, 2),
}


@strict
class TNvEConfig(CheckpointConfig):
    """Configuration of [`TNvEForStyleClassification`]. The default sizes are the paper's.

    Args:
        modalities: Which of `text`, `audio` and `video` are fused (table 3).
        hidden_size: Width of the invariant features (the paper's d^c).
        specific_sizes: Width of each modality's specific features (d_p^m).
        selection: Whether to keep only the audio and video shots that the guide attends to most (table 3).
        guide: The modality that does the attending (figure 3). It need not be among those fused.
        selected_shots: How many `audio` and `video` shots to keep (N_a and N_v, figure 3).
        representations: `both`, or `invariant` or `specific` alone (table 4).
        fusion: How the two are merged: `gate`, `add` or `concat` (table 4).
        diff_weight: The weight of the decoupling loss (lambda_1); 0 turns it off (table 4).
        recon_weight: The same for the reconstruction loss (lambda_2).
        margin: The similarity that a reconstruction should reach (alpha).
        hinge: Whether reconstruction stops counting at the margin. Without it, as equation 8 is printed, the margin
            only shifts the loss.
        normalize_diff: Whether equation 6 takes the mean over pairs of unit vectors. As printed it is a sum, which
            grows with the number of shots and the scale of the features.
        dropout: Applied to each modality's pooled features.
        shot_dropout: The chance that training hides a shot. One of each modality always stays.
        label_smoothing: The share of each target that is spread over all labels.
        stage: 1 while only the selection is trained, on invariant features alone; 2 for the whole model.
    """

    model_type = "tnve"
    keys_to_ignore_at_inference = ["task_loss", "diff_loss", "recon_loss", "attentions", "selected_shots", "pooled"]  # noqa: RUF012

    format_version: int = CHECKPOINT_VERSION
    modalities: list[str] | tuple[str, ...] = MODALITIES
    hidden_size: int = 1024
    specific_sizes: dict[str, int] | None = None
    selection: bool = True
    guide: str = "text"
    selected_shots: dict[str, int] | None = None
    representations: str = "both"
    fusion: str = "gate"
    diff_weight: float | int = 0.7
    recon_weight: float | int = 0.6
    margin: float | int = 0.7
    hinge: bool = True
    normalize_diff: bool = True
    dropout: float | int = 0.0
    shot_dropout: float | int = 0.0
    label_smoothing: float | int = 0.0
    stage: int = 2

    def __post_init__(self, **kwargs: Any) -> None:
        check_version("This checkpoint", self.format_version, CHECKPOINT_VERSION)
        self.modalities = checked_modalities(self.modalities)
        self.specific_sizes = {"text": 768, "audio": 1024, "video": 768} | (self.specific_sizes or {})
        self.selected_shots = {"audio": 5, "video": 1} | (self.selected_shots or {})
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"`{name}` must be one of {list(choices)}, not {getattr(self, name)!r}.")
        if len(self.selected_shots) > 2 or min(self.selected_shots.values()) < 1:
            raise ValueError(f"`selected_shots` takes 1 or more for audio and video, not {self.selected_shots}.")
        if self.id2label is None and "num_labels" not in kwargs:
            self.id2label = dict(enumerate(STYLES))
        super().__post_init__(**kwargs)
        self.label2id = {label: index for index, label in enumerate(self.labels)}

    @property
    def selected_modalities(self) -> list[str]:
        return [name for name in self.modalities if self.selection and name != "text"]

    @property
    def inputs(self) -> list[str]:
        """The modalities that the model reads: those fused, and the guide."""
        guide = self.guide if self.selected_modalities else None
        return [name for name in MODALITIES if name in self.modalities or name == guide]


def checked_modalities(modalities: Any) -> list[str]:
    """The modalities in their usual order."""
    names = [modalities] if isinstance(modalities, str) else list(modalities)
    if not names or set(names) - set(MODALITIES):
        raise InputError(f"`modalities` takes one or more of {list(MODALITIES)}, not {modalities!r}.")
    return [name for name in MODALITIES if name in names]
