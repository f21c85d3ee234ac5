"""The `dialogue-event-detection` task."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from transformers import Pipeline

from ..errors import InputError
from ..media.recording import KEYS, UNREAD_KEYS, Recording
from ..timeline import DialogueEvents
from .decoding import Calibration, decode_onsets, decode_paper_windows, input_kind
from .scoring import score_features

DECODERS = {"onsets": decode_onsets, "windows": decode_paper_windows}

Progress = Callable[[float, float | None], None]


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


class DialogueEventPipeline(Pipeline):
    """Finds interruptions and verbal listening in recordings.

    A recording is a path, a file's bytes, `{"raw": samples, "sampling_rate": rate}` or `{"media": path}`. Either dict
    may hold `"exclude": [(start, end), ...]`. A list or tuple of recordings gives a list of results, and a dataset or
    other iterable gives an iterator.

    Args:
        threshold: The least `score` to report, in place of the checkpoint's thresholds.
        decoding: `"onsets"`, or `"windows"` for the paper's decoding in whole seconds.
        streams: The streams to run, in place of the processor's.
        modalities: What to analyse. This release reads `"audio"` alone.
        batch_size: Chunks of audio encoded at a time.
        progress: Called with the seconds read and the expected duration, which may be `None`.
    """

    _load_processor: Any = True
    _load_image_processor: Any = False
    _load_video_processor: Any = False
    _load_feature_extractor: Any = False
    _load_tokenizer: Any = False

    model: Any
    processor: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        batch_size = kwargs.pop("batch_size", None)
        super().__init__(*args, chunk_batch=batch_size, **kwargs)

    def __call__(self, inputs: Any, *args: Any, batch_size: int | None = None, **kwargs: Any) -> Any:
        # The inherited call collates recordings through a DataLoader, which cannot carry their lazy streams.
        run = super().__call__

        def detect(recording: Any) -> DialogueEvents:
            return run(Recording.from_input(recording), *args, chunk_batch=batch_size, **kwargs)

        if isinstance(inputs, list | tuple):
            return [detect(recording) for recording in inputs]
        if columns := getattr(inputs, "column_names", None):
            return map(
                detect, inputs.select_columns([name for name in columns if name in KEYS + UNREAD_KEYS] or columns)
            )
        single = isinstance(inputs, str | bytes | Mapping) or hasattr(inputs, "shape") or hasattr(inputs, "read")
        if single or not (isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")):
            return detect(inputs)
        return map(detect, inputs)

    def _sanitize_parameters(  # type: ignore[override]
        self,
        threshold: float | None = None,
        decoding: str | None = None,
        streams: Sequence[str] | None = None,
        modalities: Sequence[str] | str | None = None,
        chunk_batch: int | None = None,
        progress: Progress | None = None,
    ) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"The threshold must be from 0 to 1, not {threshold}.")
        if decoding not in (None, *DECODERS):
            raise InputError(f"The decoding must be one of {list(DECODERS)}, not {decoding!r}.")
        if modalities not in (None, "audio") and list(modalities or ()) != ["audio"]:
            raise InputError(f'This release analyses modalities=["audio"] only, not {modalities!r}.')
        if chunk_batch is not None and chunk_batch < 1:
            raise InputError(f"The batch size must be 1 or more, not {chunk_batch}.")
        reading = {"streams": streams, "batch_size": chunk_batch, "progress": progress}
        deciding = {"threshold": threshold, "decoding": decoding}
        return _given(reading), {}, _given(deciding)

    def preprocess(  # type: ignore[override]
        self,
        recording: Recording,
        streams: Sequence[str] | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        def pieces() -> Iterator[np.ndarray]:
            for piece in recording.audio:
                yield piece
                if progress:
                    progress(recording.audio.duration, recording.audio.expected_duration)

        streams = self.processor.checked_streams(streams or self.processor.streams)
        self.processor.encoders.device = self.device
        blocks = self.processor.encode(pieces(), streams, **options)
        return {"recording": recording, "kind": input_kind(streams), "blocks": blocks}

    def _forward(self, inputs: dict[str, Any]) -> dict[str, Any]:  # type: ignore[override]
        return inputs | {"scores": score_features(self.model, inputs["blocks"])}

    def postprocess(  # type: ignore[override]
        self, outputs: dict[str, Any], threshold: float | None = None, decoding: str = "onsets"
    ) -> DialogueEvents:
        recording, config = outputs["recording"], self.model.config
        fits = Calibration.stored(config, outputs["kind"])
        if threshold is not None:
            fits = {name: replace(fit, threshold=threshold, window_threshold=threshold) for name, fit in fits.items()}
        events = DECODERS[decoding](outputs["scores"], config, fits, recording.audio.duration)
        kept = (e for e in events if not any(span.start <= e["start"] < span.end for span in recording.exclude))
        return DialogueEvents(kept, config.labels, recording.audio.duration)

    def save_pretrained(self, save_directory: str | os.PathLike, **kwargs: Any) -> None:
        """Save the model and the processor. The inherited method drops the processor and copies this source file."""
        self.model.save_pretrained(save_directory, **kwargs)
        self.processor.save_pretrained(save_directory)
