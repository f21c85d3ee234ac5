"""Lists of labelled clips: LVU's split files, a `file,label` table, or written scenes."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from zlib import crc32

from ..errors import InputError
from ..formats.files import read_text
from ..formats.table import find_table, has_columns
from ..formats.transcripts import is_transcript

SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
SPLITS |= dict.fromkeys(("val", "valid", "validation", "dev"), "validation")
ROTA = ("train", "validation", "test", "train", "train", "train", "train")  # the paper's 5 : 1 : 1
COLUMNS = {
    "file": ("file", "file name", "filename", "path", "video", "media", "clip"),
    "label": ("label", "style", "class", "class name"),
    "split": ("split",),
    "transcript": ("transcript",),
    "shots": ("shots",),
}
VIDEO_SUFFIXES = (".mp4", ".mkv", ".webm", ".mov", ".avi", ".m4v", ".flv", ".mpg", ".mpeg", ".ts", ".wmv")
YOUTUBE_ID = re.compile(r"([\w-]{11})\]?$")  # `<id>.mp4`, or yt-dlp's `<title> [<id>].mp4`


@dataclass(frozen=True)
class Clip:
    """A labelled conversation, `given` as the pipeline takes it, or `None` if its file is missing."""

    name: str
    label: str
    split: str | None
    given: dict[str, Any] | None


def split_named(name: object, where: str) -> str | None:
    text = str(name or "").strip().lower()
    if text and text not in SPLITS:
        raise InputError(f"{where}: the split must be train, validation or test, not {name!r}.")
    return SPLITS.get(text)


def filled_splits(names: Sequence[str], labels: Sequence[str], splits: Sequence[str | None]) -> list[str]:
    """Deal clips with no split, label by label. If none is for validation, a seventh of those for training is."""
    result, dealt, held_out = list(splits), Counter[str](), "validation" in splits
    chosen: dict[str, str] = {}  # a clip that is listed twice stays on one side
    for index in sorted(range(len(names)), key=lambda index: crc32(names[index].encode(errors="replace"))):
        if splits[index] is None or (splits[index] == "train" and not held_out):
            turn = ROTA[dealt[labels[index]] % len(ROTA)]
            dealt[labels[index]] += 1
            result[index] = chosen.setdefault(names[index], "train" if splits[index] and turn == "test" else turn)
    return [split or "train" for split in result]


def read_lvu(folder: Path, videos: Path) -> list[Clip]:
    """The clips of one LVU task's `train.csv`, `val.csv` and `test.csv`, matched to videos by YouTube id."""
    if not videos.is_dir():
        raise InputError(f"{videos} is not a folder of videos.")
    files = sorted(path for path in videos.rglob("[!.]*") if path.suffix.lower() in VIDEO_SUFFIXES)
    found = {match[1]: {"media": path} for path in files if (match := YOUTUBE_ID.search(path.stem))}
    clips = []
    for split in ("train", "val", "test"):
        path = folder / f"{split}.csv"
        header, *rows = [re.findall(r'[^\s,;"]+', line) for line in read_text(path).splitlines() if line.strip()] or [
            []
        ]
        if not {"class_name", "youtube_id"} <= set(header) or any(len(row) < len(header) - 1 for row in rows):
            raise InputError(f"{path} is not an LVU split file, with a class_name and a youtube_id on each line.")
        for row in rows:
            label, name = row[header.index("class_name")], row[header.index("youtube_id")]
            clips.append(Clip(name, "discusses" if label == "discuss" else label, SPLITS[split], found.get(name)))
    return clips


def read_clip_table(path: Path, videos: Path | None = None) -> list[Clip]:
    """Rows of `file,label`, and perhaps `split`, `transcript` and `shots`. Paths start at `videos`, or at the table."""
    table = find_table(path, read_text(path), has_columns(COLUMNS["file"], COLUMNS["label"]))
    if not table:
        raise InputError(f"{path} has no header row with the columns file and label.")
    columns, clips, spellings = table.columns(COLUMNS), [], defaultdict[str, Counter[str]](Counter)
    for where, cells in table.body():
        row = {name: cells[index] for name, index in columns.items() if cells[index]}
        if not {"file", "label"} <= set(row):
            raise InputError(f"{where}: the row needs both a file and a label.")
        paths = {key: (videos or path.parent) / row[key].replace("\\", "/") for key in row.keys() - {"label", "split"}}
        file, row["label"] = paths.pop("file"), row["label"].rstrip(".")
        given = paths | {"transcript" if is_transcript(file) else "media": file} if file.is_file() else None
        clips.append(Clip(row["file"], row["label"], split_named(row.get("split"), where), given))
        spellings[row["label"].casefold()][row["label"]] += 1
    return [replace(clip, label=spellings[clip.label.casefold()].most_common(1)[0][0]) for clip in clips]


def read_scenes(path: Path) -> list[Clip]:
    """Lines of `{"label", "turns"}`, and perhaps `id`, `split` and `copies`, from a `.jsonl` file or a folder."""
    clips = []
    for file in sorted(path.glob("*.jsonl")) if path.is_dir() else [path]:
        for number, line in enumerate(read_text(file).split("\n"), 1):
            where = f"{file}, line {number}"
            try:
                scene = json.loads(line) if line.strip() else None
                if scene is not None:
                    name, split = str(scene.get("id", f"{file.stem}-{number}")), split_named(scene.get("split"), where)
                    clips += [Clip(name, str(scene["label"]), split, {"turns": scene["turns"]})] * scene.get(
                        "copies", 1
                    )
            except (json.JSONDecodeError, KeyError, AttributeError, TypeError) as error:
                raise InputError(f'{where} is not a JSON object with "label" and "turns".') from error
    return clips
