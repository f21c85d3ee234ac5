"""Saving events in any format, the review page included."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ..formats.event_files import events_as_text
from ..formats.files import write_text
from ..summary import as_result
from ..timeline import DialogueEvents
from .pages import review_page


def render_events(
    events: DialogueEvents, path: Path, media: Sequence[Path], name: str, blind: bool = False, stream: int | None = None
) -> str:
    if path.suffix.lower() == ".html":
        return review_page(events, path, media, name, blind, stream)
    return events_as_text(events, path, media, name)


def write_events(
    events: Iterable[dict[str, Any]],
    path: str | os.PathLike,
    media: str | os.PathLike | Iterable[str | os.PathLike] = (),
    blind: bool = False,
) -> None:
    """Save events as `.json`, `.csv`, `.tsv`, `.eaf`, `.TextGrid`, `.txt` (Audacity), `.vtt` or `.html`.

    The file is written whole or not at all, and replaces any that is there.

    Args:
        media: The recording, or its tracks, for an EAF to link and a review page to play.
        blind: Make a review page that holds none of the events.
    """
    path = Path(path)
    files = [Path(media)] if isinstance(media, str | os.PathLike) else list(map(Path, media))
    write_text(path, render_events(as_result(events), path, files, files[0].name if files else path.stem, blind))
