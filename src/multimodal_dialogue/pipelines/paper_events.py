"""Events from the paper's own models: a score for each window, decoded to whole seconds and to no person."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from scipy import special

from ..models.transformer.processing_paper import BATCH, Features, PaperProcessor, encoded_seconds, paper_windows
from ..recording import Recording
from ..timeline import DialogueEvents
from ..windows import decode_windows, positive_runs, window_ends
from .decoding import Calibration, event_record

KIND = "paper"  # under which their calibrations are stored


@torch.inference_mode()
def score_windows(model: Any, features: Features, duration: float) -> np.ndarray:
    """Logits of shape `(windows, labels)`. With none of the model's modalities, they are all minus infinity."""
    own = {name: rows for name, rows in features.items() if name.removesuffix("_places") in model.config.streams}
    ends = window_ends(duration)
    logits = np.full((len(ends), len(model.config.labels)), -np.inf, np.float32)
    for first in range(0, len(ends), BATCH) if own else ():
        inputs = {name: one.to(model.device) for name, one in paper_windows(own, ends[first : first + BATCH]).items()}
        logits[first : first + BATCH] = model(**inputs).logits.float().cpu()
    return logits


def decode_paper(
    logits: np.ndarray, config: Any, duration: float, threshold: float | None = None
) -> Iterator[dict[str, Any]]:
    for label, column in zip(config.labels, logits.T, strict=True):
        fit = Calibration(**(config.calibration or {}).get(KIND, {}).get(label, {}))
        chances = special.expit(fit.window_slope * column + fit.window_intercept)
        positive = chances >= (fit.window_threshold if threshold is None else threshold)
        for span, (first, stop) in zip(decode_windows(positive, duration), positive_runs(positive), strict=False):
            yield event_record(config, label, None, span, chances[first:stop].max(), None)


def paper_events(
    recording: Recording, model: Any, processor: PaperProcessor, modalities: Sequence[str], threshold: float | None
) -> DialogueEvents:
    features = processor.features(recording, [name for name in modalities if name in model.config.streams])
    duration = encoded_seconds(features)
    found = decode_paper(score_windows(model, features, duration), model.config, duration, threshold)
    return DialogueEvents((e for e in found if not recording.excludes(e["start"])), model.config.labels, duration)
