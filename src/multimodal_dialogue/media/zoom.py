"""The folder in which Zoom saves a recording."""

import os
import re
from collections import Counter
from pathlib import Path

SHARED_DIGITS = 6  # Zoom ends the names of one recording's files with the same number, which is at least this long


def _inside(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.iterdir() if re.fullmatch(pattern, path.name, re.IGNORECASE))


def zoom_tracks(folder: Path) -> dict[str, Path]:
    """Each person's track, by name. Zoom calls them `Audio Record/audio<Name><digits>.m4a`."""
    holders = [folder] if folder.name.lower() == "audio record" else _inside(folder, "audio record")
    files = [path for holder in holders if holder.is_dir() for path in _inside(holder, r"audio.*\.m4a")]
    stems = [path.stem[len("audio") :] for path in files]
    tracks, uses = {}, Counter[str]()
    for path, name in zip(files, _names(stems), strict=True):
        uses[name] += 1
        tracks[name if uses[name] == 1 else f"{name} ({uses[name]})"] = path
    return tracks


def _names(stems: list[str]) -> list[str]:
    """Without the recording's number and the person's place in the list. A name may end in digits of its own."""
    shared = len(os.path.commonprefix([re.split(r"\D", stem)[-1][::-1] for stem in stems]))  # noqa: RUF071
    places = "|".join([*map(str, range(10, len(stems) + 1)), r"\d"])
    digits = rf"(?:{places})?\d{{{shared}}}$" if len(stems) > 1 and shared >= SHARED_DIGITS else r"\d+$"
    return [re.sub(digits, "", stem).strip(" _") or stem for stem in stems]


def zoom_video(folder: Path) -> Path | None:
    return next(iter(_inside(folder, r"(video|zoom_)\d*\.mp4")), None)


def zoom_mix(folder: Path) -> Path | None:
    """The file with everyone's sound: the video, or else the audio alone."""
    return zoom_video(folder) or next(iter(_inside(folder, r"audio(_only)?_?\d*\.m4a")), None)


def is_zoom_folder(path: str | os.PathLike) -> bool:
    folder = Path(path)
    return folder.is_dir() and bool(zoom_tracks(folder) or (_inside(folder, r"recording\.conf") and zoom_mix(folder)))
