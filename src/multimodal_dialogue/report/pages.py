"""Pages that are one file each, and need no server and no network."""

import base64
import hashlib
import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..formats.event_json import json_content
from ..formats.files import seen_from
from ..media.container import has_audio
from ..media.video import has_video
from ..summary import summarize
from ..timeline import CUES, INTERRUPTION, LABELS, NONVERBAL_LISTENING, UNSCORED, DialogueEvents, family_of
from .sound import as_mp3
from .wording import TYPES_FROM_TIMING, clock

LONGEST_INSIDE = 3 * 3600  # seconds of sound, about 60 MB, that a page holds; a longer recording is linked
COLOURS = dict(  # Okabe and Ito's, which people who are colour-blind can tell apart
    zip((*LABELS, INTERRUPTION, UNSCORED), "#d55e00 #e69f00 #0072b2 #009e73 #a0522d #999999".split(), strict=True)
)
OTHER_COLOUR = "#cc79a7"


@cache
def _templates() -> Any:
    import jinja2

    loader = jinja2.PackageLoader(__package__)
    templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.globals["source"] = lambda name: loader.get_source(templates, name)[0]
    templates.filters["clock"] = clock
    templates.policies["json.dumps_kwargs"] = {}
    return templates


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


def _player(media: Sequence[Path], page: Path, duration: float, stream: int | None = None) -> dict[str, str | None]:
    """The sound goes inside the page. The picture is linked, and shows while the video stays where it is."""
    heard, seen = [file for file in media if has_audio(file)], next(filter(has_video, media[:1]), None)
    inside = bool(heard) and duration <= LONGEST_INSIDE
    return {
        "sound": base64.b64encode(as_mp3(heard, stream)).decode() if inside else None,
        "link": quote(seen_from(page.parent, media[0]), errors="replace") if media and (seen or not inside) else None,
    }


def review_page(
    events: DialogueEvents, page: Path, media: Sequence[Path], name: str, blind: bool, stream: int | None
) -> str:
    """The page on which a person hears and corrects events. With `blind`, it holds none of the model's."""
    content = json_content(events, name) | {"events": [] if blind else list(events)}
    duration = max([events.duration, *(event["end"] for event in events)])
    people = [*events.people, *(event.get(role) for role in ("speaker", "addressee") for event in events)]
    labels = list(dict.fromkeys([*COLOURS, *events.analysed, *(event["label"] for event in events)]))
    data = {
        "id": hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16],
        "result": content,
        "stem": page.stem,
        "duration": duration,
        "blind": blind,
        "people": [person for person in dict.fromkeys(people) if person],
        "kinds": [
            {"label": label, "cue": cue, "family": family_of(label), "colour": COLOURS.get(label, OTHER_COLOUR)}
            for label in labels
            for cue in (CUES if label == NONVERBAL_LISTENING else [None])
        ],
        "otherColour": OTHER_COLOUR,
        "emptySummary": summarize(DialogueEvents([], events.analysed, people=events.people)),
    }
    reasons = {label: "" for label in LABELS if label not in events.analysed} | events.not_analysed
    doubt = TYPES_FROM_TIMING if events.type_rests_on == "timing" and not blind else None
    player = _player(media, page, duration, stream)
    return render("review.html", name=name, data=data, reasons=reasons, doubt=doubt, player=player)


def style_page(result: dict[str, Any], page: Path, media: Sequence[Path], name: str) -> str:
    """The page that shows what the style pipeline gives with `explain=True`."""
    return render("style.html", name=name, result=result, player=_player(media, page, result["duration"] or 0))
