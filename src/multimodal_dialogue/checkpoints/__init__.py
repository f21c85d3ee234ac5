"""The shipped weights, each in a folder laid out as a Hub repository."""

from pathlib import Path

NAMES = ("events", "style")


def checkpoint(name: str) -> str:
    """The folder of a shipped checkpoint, for `from_pretrained`."""
    if name not in NAMES:
        raise ValueError(f"There is no shipped checkpoint {name!r}; choose from {list(NAMES)}.")
    return str(Path(__file__).resolve().parent / name)
