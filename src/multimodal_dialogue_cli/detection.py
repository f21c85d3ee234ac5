"""Finding the recordings to analyse, and running the pipeline on each with a progress bar."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from safetensors import SafetensorError

from multimodal_dialogue import DialogueEvents, InputError, checkpoint

from .terminal import messages, printable

MEDIA = frozenset(
    """.3gp .aac .ac3 .aif .aifc .aiff .amr .asf .au .avi .caf .flac .flv .gsm .m2ts .m4a .m4b .m4v .mka .mkv .mov .mp2
    .mp3 .mp4 .mpeg .mpg .mts .mxf .oga .ogg .ogv .opus .sph .ts .w64 .wav .weba .webm .wma .wmv .wv""".split()
)
QUIET_SECONDS = 0.5  # shorter work gets no progress bar


def files_in(inputs: Sequence[Path], *kinds: Collection[str]) -> list[Path]:
    """Each input once. A folder stands for its files of the first of `kinds` (sets of suffixes) that it holds."""
    files = []
    for path in inputs:
        if path.is_dir():
            held = sorted(file for file in path.glob("[!.]*") if file.is_file())
            found = next(filter(None, ([file for file in held if file.suffix.lower() in kind] for kind in kinds)), None)
            if not found:
                raise InputError(f"{path} is a folder with no recordings in it.")
            files += found
        else:
            files.append(path)
    return list({file.absolute(): file for file in files}.values())


@dataclass
class Detector:
    """The pipeline, loaded on first use."""

    model: str | None
    threshold: float | None
    device: str | None

    @cached_property
    def pipeline(self) -> Any:
        transformers.logging.disable_progress_bar()
        model, task = self.model or checkpoint("events"), "dialogue-event-detection"
        try:
            torch.empty(0, device=self.device)
        except (RuntimeError, AssertionError) as error:
            raise InputError(f"The device {self.device} is not available here.") from error
        try:
            return transformers.pipeline(task, model, device=self.device, trust_remote_code=False)  # type: ignore
        except (OSError, ValueError, SafetensorError) as error:
            raise InputError(f"The model {model} cannot be loaded: {str(error).splitlines()[0]}") from error

    def __call__(self, path: Path) -> DialogueEvents:
        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
        )
        detect, bar = self.pipeline, Progress(*columns, console=messages, transient=True)
        task, began = bar.add_task(printable(path.name), total=None), time.monotonic()

        def advance(done: float, total: float | None) -> None:
            bar.update(task, completed=done, total=total)
            if messages.is_terminal and time.monotonic() - began > QUIET_SECONDS:
                bar.start()

        try:
            return detect(path, threshold=self.threshold, progress=advance)
        finally:
            if bar.live.is_started:
                bar.stop()
