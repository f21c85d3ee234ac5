"""Opening a media file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import av
from av.container import InputContainer

from ..errors import InputError

MAX_HOURS = 24

MediaSource = str | os.PathLike | BinaryIO


def name_of(source: object) -> str:
    """What messages call a recording."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "The recording"


def check_length(name: str, seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise InputError(f"{name} runs for more than the limit of {MAX_HOURS} hours; split it.")


@contextmanager
def open_media(source: MediaSource) -> Iterator[InputContainer]:
    """Open a path, or an open file from its start. FFmpeg's and the system's errors become `InputError`s."""
    name = name_of(source)
    file: Any = source
    try:
        if isinstance(source, str | os.PathLike):
            if os.path.isfile(source) and not os.path.getsize(source):  # noqa: PTH113, PTH202
                raise InputError(f"{name} is empty.")
            file = open(source, "rb")  # noqa: PTH123, SIM115
        else:
            file.seek(0)
        # With no protocol allowed, a playlist cannot make FFmpeg open a URL or another file.
        with av.open(file, "r", options={"protocol_whitelist": "none"}, metadata_errors="replace") as media:
            yield media
    except av.FFmpegError as error:
        file.seek(0)
        if file.read(8)[4:] == b"ftyp":
            raise InputError(f"{name} is an MP4 or M4A file whose index is lost; it may be cut short.") from error
        raise InputError(f"{name} is not audio or video that can be read ({error.strerror}).") from error
    except FileNotFoundError as error:
        raise InputError(f"{name} does not exist.") from error
    except OSError as error:
        raise InputError(f"{name} cannot be read ({error.strerror}).") from error
    finally:
        if file is not source:
            file.close()


def has_audio(source: MediaSource) -> bool:
    with open_media(source) as media:
        return bool(media.streams.audio)


def seconds_of(media: InputContainer) -> float:
    """The length in the header, or 0 if it has none."""
    return (media.duration or 0) / av.time_base
