"""The `sound` input, for labels that need no listener: what is heard, and how many are talking."""

import numpy as np

from ...encoders.segmentation import FRAME_RATE, SLOTS
from ...encoders.speech import SPEECH_RATE
from .listener_windows import Stretch

SOUND_STREAMS = ("activity", "sound")
CONVOLUTIONS = 3  # they reach 1.4 s each way, which is within the context that stretches share


def sound_head(width: int, personal: bool) -> dict[str, int]:
    """An entry of the config's `sounds`, for features of this width."""
    return {"size": width + SLOTS + 1, "convolutions": CONVOLUTIONS, "personal": int(personal)}


def sound_tokens(stretch: Stretch) -> np.ndarray:
    """A token for each frame of the stretch's `sound`."""
    frames = np.c_[np.sort(stretch.features["activity"], axis=1), stretch.inside]
    voices = frames.reshape(-1, FRAME_RATE // SPEECH_RATE, SLOTS + 1).mean(1)
    return np.concatenate([stretch.features["sound"], 4 * voices], axis=1)  # few columns among many, so made louder
