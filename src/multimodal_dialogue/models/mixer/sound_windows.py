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
    return np.concatenate([stretch.features["sound"], voice_tokens(stretch)], axis=1)


def voice_tokens(stretch: Stretch) -> np.ndarray:
    """The last columns of the tokens. They are few among many, and so made louder."""
    frames = np.c_[np.sort(stretch.features["activity"], axis=1), stretch.inside]
    return 4 * frames.reshape(-1, FRAME_RATE // SPEECH_RATE, SLOTS + 1).mean(1)
