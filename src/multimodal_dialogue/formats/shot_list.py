"""TransNet V2's list of shots: the first and last frame number of each, a shot to a line."""

from pathlib import Path

from ..errors import InputError
from .files import read_text


def read_first_frames(path: Path) -> set[int]:
    rows = [line.replace(",", " ").split() for line in read_text(path).splitlines() if line.strip()]
    if not rows or not all(len(row) == 2 and all(map(str.isdecimal, row)) for row in rows):
        raise InputError(f"{path} is not a list of shots, with a first and a last frame number on each line.")
    return {int(row[0]) for row in rows}
