"""Reading a text file within the size limit, and writing one whole or not at all."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from unicodedata import normalize

from charset_normalizer import from_bytes

from ..errors import InputError

MAX_MEGABYTES = 200


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_MEGABYTES * 10**6:
            raise InputError(f"{path} is larger than the limit of {MAX_MEGABYTES} MB.")
        return path.read_bytes()
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}).") from error


def read_text(path: Path) -> str:
    """With `\\n` for every kind of line end, and one character for "ë", which some systems store as two."""
    text = from_bytes(read_bytes(path), threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    return normalize("NFC", str(text or "")).replace("\r\n", "\n").replace("\r", "\n")


def read_json_value(path: Path) -> Any:
    text = read_text(path)
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}).") from error


def unfinished(path: Path) -> Path:
    """Where a file is written before it takes its name. A later write replaces what a killed one left there."""
    return path.with_name(f".{path.name}.unfinished")


def write_pieces(path: Path, pieces: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(piece.encode(errors="replace") for piece in pieces)
        file.flush()
        os.fsync(file.fileno())


def write_text(path: Path, text: str) -> None:
    """Write the whole file or nothing."""
    write_pieces(unfinished(path), [text])
    unfinished(path).replace(path)


def seen_from(folder: Path, path: Path) -> str:
    """Relative where that can be, so that a project's folder can move."""
    try:
        return os.path.relpath(path, folder).replace(os.sep, "/")
    except ValueError:  # another drive
        return str(path.absolute())
