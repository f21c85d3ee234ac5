"""One recording of a batch, and its options as people type them."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..formats.annotations import normal_name, parse_span
from ..media.zoom import zoom_mix, zoom_tracks

SOURCES = ("media", "tracks", "transcript")


@dataclass
class Job:
    """A recording to analyse.

    Attributes:
        given: The pipeline's input dict, with paths as strings.
        name: What to call its output, in place of the first file's name.
        names: The names to give people, such as `{"CHANNEL_1": "agent"}`. A key that is a number stands for the channel
            or the speaker of that number.
        columns: Cells to add to its rows of the summary table.
        person_columns: The same, for one person's row.
    """

    given: dict[str, Any]
    name: str | None = None
    names: dict[str, str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    person_columns: dict[str, dict[str, str]] = field(default_factory=dict)

    def paths(self, *keys: str) -> list[Path]:
        """The files or folders that it was given as."""
        held = (self.given.get(key) or [] for key in keys or SOURCES)
        lists = ([it] if isinstance(it, str) else it.values() if isinstance(it, Mapping) else it for it in held)
        return [Path(path) for paths in lists for path in paths]

    @property
    def source(self) -> Path:
        return self.paths()[0]

    @property
    def title(self) -> str:
        return self.name or self.source.absolute().name

    def files(self) -> list[Path]:
        """Every file that it is read from."""
        return [
            file for path in self.paths(*SOURCES, "shots") for file in (_zoom_files(path) if path.is_dir() else [path])
        ]

    def playable(self) -> list[Path]:
        """The files that hold everyone's sound: the mixed recording, or else each track."""
        paths = self.paths("media") or self.paths("tracks")
        if paths and paths[0].is_dir():
            return [mix] if (mix := zoom_mix(paths[0])) else _zoom_files(paths[0])
        return paths


def _zoom_files(folder: Path) -> list[Path]:
    return [*filter(None, [zoom_mix(folder)]), *zoom_tracks(folder).values()]


def typed_path(text: str, folder: Path) -> str:
    """A path as a person pastes it, from Windows too, and relative to `folder`."""
    path = folder / os.path.expanduser(text.strip('"'))  # noqa: PTH111  (pathlib's raises on an unknown user)
    return str(path) if os.path.exists(path) else str(path).replace("\\", os.sep)  # noqa: PTH110


def named_paths(items: Iterable[str], folder: Path, where: str) -> dict[str, str] | list[str]:
    """`Ann=ann.wav` items as a dict, or bare paths as a list."""
    pairs = []
    for item in items:
        name, mark, path = item.partition("=")
        bare = not mark or os.path.exists(typed_path(item, folder))  # noqa: PTH110
        pairs.append((None, item) if bare else (normal_name(name), path.strip()))
    paths = [typed_path(path, folder) for _, path in pairs]
    if not (names := [name for name, _ in pairs if name]):
        return paths
    if len({name.casefold() for name in names}) < len(paths):
        raise InputError(f"{where}: give each file a name of its own, as in Ann=ann.wav, or name none.")
    return dict(zip(names, paths, strict=True))


def typed_names(items: Iterable[str], where: str) -> dict[str, str]:
    """`CHANNEL_1=agent` items, or bare names in the order of the channels or speakers."""
    pairs = [item.split("=", 1) if "=" in item else [str(number), item] for number, item in enumerate(items, 1)]
    names = {old.strip(): normal_name(new) or "" for old, new in pairs}
    if len({name.casefold() for name in names.values()} - {""}) < len(pairs):
        raise InputError(f"{where}: give each person one name of their own, as in CHANNEL_1=agent.")
    return names


def typed_stretches(items: Iterable[str], where: str) -> list[tuple[float, float]]:
    """`60-95` or `1:00 to 1:35` items as seconds."""
    stretches = []
    for item in (part for listed in items for part in re.split(r",\s+", listed)):
        if len(times := re.split(r"\s*(?:[-\u2013\u2014]|\bto\b)\s*", item.strip())) != 2:
            raise InputError(f"{where}: {item!r} is not a stretch; write its start and end, such as 1:00-1:35.")
        stretches.append(parse_span(times[0], times[1], where))
    return stretches
