"""Meetings from the corpora on disk, and their recordings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..media.audio import AudioReader
from .ami import read_ami_meeting
from .icsi import read_icsi_meeting
from .labelling import Meeting

READERS = {"ami": (read_ami_meeting, "ontologies"), "icsi": (read_icsi_meeting, "*.dadb")}
SOUND = (".wav", ".flac", ".sph", ".mp3", ".m4a", ".ogg", ".opus")
MIXES = (".mix-headset", ".interaction", "")  # how AMI, ICSI and anyone else name a mix


def read_corpus(corpus: str, folder: Path, names: Sequence[str]) -> list[Meeting]:
    """Read the named meetings of `ami` or `icsi`, whose annotations lie anywhere under `folder`."""
    reader, landmark = READERS[corpus]
    found = next(folder.rglob(landmark), None)
    if found is None:
        raise InputError(f"{folder} does not hold {corpus.upper()}'s unpacked annotations: it has no {landmark}.")
    return [reader(found.parent, name) for name in names]


def find_recordings(folder: Path, meetings: Sequence[Meeting]) -> dict[str, Path]:
    """Each meeting's mixed recording under `folder`: AMI's `<meeting>.Mix-Headset.wav`, or `<meeting>.<extension>`."""
    files = {path.stem.lower(): path for path in sorted(folder.rglob("*.*")) if path.suffix.lower() in SOUND}
    stems = {meeting.name: [f"{meeting.name.lower()}{mix}" for mix in MIXES] for meeting in meetings}
    found = {name: files[stem] for name, own in stems.items() for stem in reversed(own) if stem in files}
    if not found:
        raise InputError(f"{folder} has no recording named after a listed meeting, such as ES2002b.Mix-Headset.wav.")
    return found


def decoded(path: Path, cache: Path) -> np.ndarray:
    """A recording as memory-mapped 16 kHz samples, decoded on first use."""
    status = path.stat()
    target = cache / f"{path.stem}-{status.st_size}-{status.st_mtime_ns}.float16"
    if not target.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with (unfinished := target.with_suffix(".unfinished")).open("wb") as file:
            file.writelines(piece.astype(np.float16).tobytes() for piece in AudioReader(path))
        unfinished.rename(target)
    return np.memmap(target, np.float16, "r")
