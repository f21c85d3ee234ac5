"""The recordings that files, folders and patterns stand for."""

import glob
import mimetypes
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from ..formats.table import TIMES, column_name
from ..formats.transcripts import is_transcript
from ..media.container import has_audio
from ..media.zoom import is_zoom_folder
from .jobs import Job
from .manifest import is_header
from .records import record_path

MEDIA = frozenset(
    """.3gp .aac .ac3 .aif .aifc .aiff .amr .asf .au .avi .caf .flac .flv .gsm .m2ts .m4a .m4b .m4v .mka .mkv .mov .mp2
    .mp3 .mp4 .mpeg .mpg .mts .mxf .oga .ogg .ogv .opus .sph .ts .w64 .wav .weba .webm .wma .wmv .wv""".split()
)
RICHEST_LAST = (".rttm", ".txt", ".tsv", ".srt", ".vtt", ".csv", ".json", ".textgrid", ".eaf")
GENERAL = (".csv", ".tsv", ".json", ".txt")  # extensions that do not show a file to be a transcript
TRANSCRIPT = re.compile(
    rb'"(?:segments|chunks|text|word)"\s*:|^(?=.*(?:start|begin|onset))(?=.*(?:text|word|speaker)).*[,;\t]'
    rb"|^[^\d\n].*\t[\d:.]+\t[\d:.]+\t",
    re.MULTILINE,
)
EVENTS = re.compile(rb'"format_version"|^(?!.*text)(?=.*start).*label\W*[,;\t]|webvtt - dialogue events', re.MULTILINE)


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(2048).replace(b"\0", b"").lower()  # UTF-16 pads these letters with zeros
    except OSError:
        return b""


def is_manifest(path: Path) -> bool:
    """Whether a table's first lines have a column of files, and none of times or text."""
    head = _head(path) if path.suffix.lower() in (".csv", ".tsv") else b""
    cells = {column_name(cell) for cell in re.split(r'[,;\t"\r\n]', head.decode("ascii", "ignore"))}
    return is_header(list(cells)) and not cells & {*TIMES["start"], "text"}


def job_for(path: Path) -> Job:
    return Job({"transcript" if is_transcript(path) and not path.is_dir() else "media": str(path)})


@dataclass
class Finder:
    """Walks folders to any depth, leaving out hidden files and this program's outputs. A Zoom folder is one recording.

    A transcript is a recording of its own, unless it is named after a media file beside it (`call.vtt` or
    `call.words.csv` for `call.mp4`).

    Attributes:
        pair: Give each media file those transcripts, in place of passing them over.
        scripts: Take any `.txt` file for a transcript, as one without times will do.
        passed_over: How many files in folders were not used, by extension.
    """

    pair: bool = False
    scripts: bool = False
    passed_over: Counter[str] = field(default_factory=Counter)

    def __call__(self, inputs: Iterable[str | os.PathLike]) -> Iterator[Job]:
        for path in expanded(inputs):
            if not path.is_dir():
                beside = path.parent.glob(f"{glob.escape(path.stem)}.*") if self.pair else ()
                yield self._paired(path, [] if is_transcript(path) else beside)
                continue
            count = 0
            for count, job in enumerate(self._inside(path), 1):  # noqa: B007
                yield job
            if not count:
                raise InputError(f"{path} is a folder with no recordings in it.")

    def _paired(self, path: Path, beside: Iterable[Path]) -> Job:
        job = job_for(path)
        found = (file for file in beside if self.pair and self._is_speech(file, surely=True))
        # Whisper saves one transcript in five formats. Only an RTTM adds to another file of its name.
        ranked = sorted(found, key=lambda file: RICHEST_LAST.index(file.suffix.lower()))
        if chosen := {(file.stem, file.suffix.lower() == ".rttm"): str(file) for file in ranked}:
            job.given["transcript"] = sorted(chosen.values())
        return job

    def _inside(self, folder: Path) -> Iterator[Job]:
        if is_zoom_folder(folder):
            yield self._paired(folder, folder.iterdir())
            return
        # Media files are passed on as they come. Only the other names are held, so that memory stays flat.
        others: dict[str, list[str]] = {}
        for entry in _entries(folder):
            if entry.is_dir():
                if not (entry.is_symlink() and folder.resolve().is_relative_to(Path(entry).resolve())):
                    yield from self._inside(Path(entry))
            elif not _is_media(entry):
                others.setdefault(entry.name.split(".")[0].casefold(), []).append(entry.name)
        has_media, companions = False, set[str]()
        for path in (Path(entry) for entry in _entries(folder) if not entry.is_dir() and _is_media(entry)):
            alike = others.get(path.name.split(".")[0].casefold(), ())
            own = [name for name in alike if name.casefold().startswith(f"{path.stem}.".casefold())]
            job, has_media = self._paired(path, map(folder.joinpath, own)), True
            companions.update(own)
            self.passed_over.subtract(file.suffix.lower() for file in job.paths("transcript"))
            yield job
        for name in (name for names in others.values() for name in names):
            if name not in companions and self._is_speech(folder / name, surely=has_media):
                yield job_for(folder / name)
            elif not record_path(folder / name).exists():
                self.passed_over[Path(name).suffix.lower()] += 1

    def _is_speech(self, path: Path, surely: bool) -> bool:
        """Whether a file may be a transcript. With `surely`, a table or JSON must also look like one."""
        if not is_transcript(path) or ".events." in path.name.lower() or record_path(path).exists():
            return False
        head, suffix = _head(path), path.suffix.lower()
        doubtful = not self.scripts if suffix == ".txt" else surely and suffix in GENERAL
        return not (EVENTS.search(head) or is_manifest(path)) and (not doubtful or bool(TRANSCRIPT.search(head)))


def expanded(inputs: Iterable[str | os.PathLike]) -> Iterator[Path]:
    """Each path, or what a pattern such as `calls/**/*.wav` matches."""
    for typed in (os.fspath(given) for given in inputs):
        matched = False
        if not os.path.lexists(typed):
            for match in glob.iglob(os.path.expanduser(typed), recursive=True):  # noqa: PTH111, PTH207
                matched = True
                yield Path(match)
        if not matched:
            yield Path(typed)


def _entries(folder: Path) -> Iterator[os.DirEntry]:
    with os.scandir(folder) as entries:
        yield from (entry for entry in entries if not entry.name.startswith((".", "~$", "__MACOSX")))


def _is_media(entry: os.DirEntry) -> bool:
    """By its extension, or by its content where the extension says nothing."""
    if os.path.splitext(entry.name)[1].lower() in MEDIA:  # noqa: PTH122
        return True
    if is_transcript(entry.name) or mimetypes.guess_type(entry.name)[0] not in (None, "application/octet-stream"):
        return False
    try:
        return entry.is_file() and has_audio(entry.path)
    except InputError:
        return False
