"""Clips passed through the processor once, and kept a file for each."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import av
from accelerate import PartialState
from rich.progress import track
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from ..errors import InputError
from ..formats.files import read_text, unfinished, write_text
from ..media.container import open_media
from ..models.tnve import TNvEProcessor
from ..models.tnve.conversation import Conversation
from ..models.tnve.processing_tnve import Features
from ..timeline import Span
from ..versions import FEATURES_VERSION
from .style_clips import Clip, filled_splits
from .style_examples import StyleExamples

SHORTEST_SCENE = 5  # seconds; a clip that would keep less has no trailer


def encode_clip(clip: Clip, processor: TNvEProcessor, trailer_seconds: float = 0.0) -> Features:
    """The features of a whole clip as one passage, without its closing trailer."""
    conversation = Conversation.from_input(clip.given)
    if trailer_seconds and clip.given and "media" in clip.given:
        with open_media(clip.given["media"]) as media:
            duration = (media.duration or 0) / av.time_base or conversation.duration()
        if duration > trailer_seconds + SHORTEST_SCENE:
            conversation.exclude.append(Span(duration - trailer_seconds, float("inf")))
    conversation = processor.read(conversation)
    if features := next(processor.encode(conversation, processor.divide(conversation, whole=True))):
        return features
    raise InputError(f"{conversation.name} holds no {' or '.join(processor.modalities)} to encode.")


def extract_style_features(
    clips: Sequence[Clip],
    processor: TNvEProcessor,
    cache: Path,
    trailer_seconds: float = 0.0,
    processes: PartialState | None = None,
) -> tuple[StyleExamples, list[tuple[Clip, str]]]:
    """Encode what `cache` does not hold yet, so that a stopped run resumes.

    Returns:
        The examples, and each clip that is left out with the reason.
    """
    shared = processor.encoders.shared
    named = shared if hasattr(shared, "__qualname__") else type(shared)
    settings = (FEATURES_VERSION, processor.to_json_string(), named.__module__, named.__qualname__, trailer_seconds)  # type: ignore[union-attr]
    paths = [cache / f"{_key(clip, settings)}.safetensors" for clip in clips]
    wanted = list({path: clip for path, clip in zip(paths, clips, strict=True) if clip.given}.items())
    own = wanted[processes.process_index :: processes.num_processes] if processes else wanted
    missing = [(path, clip) for path, clip in own if not _whole(path)]
    cache.mkdir(parents=True, exist_ok=True)
    for path, clip in track(missing, "Encoding clips", disable=not missing):
        try:
            save_file(encode_clip(clip, processor, trailer_seconds), unfinished(path))
            unfinished(path).replace(path)
        except InputError as error:
            write_text(path.with_suffix(".txt"), str(error))
    if processes:
        processes.wait_for_everyone()

    # Splits are dealt over the whole list, so that a video that turns up later moves no other clip.
    splits = filled_splits(*([getattr(clip, field) for clip in clips] for field in ("name", "label", "split")))
    rows, left_out = [], []
    for clip, path, split in zip(clips, paths, splits, strict=True):
        if clip.given and path.exists():
            rows.append(load_file(path) | {"id": clip.name, "label": clip.label, "split": split})
        else:
            left_out.append((clip, read_text(path.with_suffix(".txt")) if clip.given else "missing"))
    if not rows:
        example = f"; {left_out[0][0].name}: {left_out[0][1].rstrip('.')}" if left_out else ""
        raise InputError(f"None of the {len(clips)} listed clips can be used{example}.")
    return StyleExamples.from_rows(rows, "The list of clips"), left_out


def _whole(path: Path) -> bool:
    try:
        return bool(load_file(path))
    except (OSError, SafetensorError):
        return False


def _key(clip: Clip, settings: object) -> str:
    """Changes with the settings, and with the size or time of any of the clip's files."""

    def stamp(value: object) -> object:
        if isinstance(value, Path) and value.exists():
            return os.fspath(value.resolve()), value.stat().st_size, value.stat().st_mtime_ns
        return value

    given = {key: stamp(value) for key, value in sorted((clip.given or {}).items())}
    return hashlib.sha256(repr((settings, given)).encode()).hexdigest()[:24]
