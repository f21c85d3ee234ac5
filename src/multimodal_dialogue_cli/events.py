"""`multimodal-dialogue events`."""

from collections.abc import Mapping
from typing import Any

from multimodal_dialogue import DialogueEvents
from multimodal_dialogue.batches import Job, event_task
from multimodal_dialogue.report.wording import TYPES_FROM_TIMING, clock
from multimodal_dialogue.summary import summarize
from multimodal_dialogue.timeline import INTERRUPTION, LABELS

from .batch import run_task
from .loading import load_pipeline
from .options import Request
from .terminal import counted, print_table, say

UNKNOWN = "unknown"


def run(request: Request, model: str | None, device: str | None, blind: bool, keywords: Mapping[str, Any]) -> bool:
    task = event_task(load_pipeline("events", model, device), blind, **keywords)
    return run_task(request, task, (lambda job, events: None) if blind else _show)


def event_title(event: Mapping[str, Any]) -> str:
    return event["label"].replace("_", " ") + (f" ({event['cue']})" if event.get("cue") else "")


def _show(job: Job, events: DialogueEvents) -> None:
    found = counted(len(events), "event") if events.analysed else "nothing could be analysed"
    say(f"{job.name or job.source}: {found} in {clock(events.duration)}")
    if events:
        rows = (
            (
                clock(event["start"]),
                clock(event["end"]),
                event_title(event),
                *(event.get(role) or UNKNOWN for role in ("speaker", "addressee")),
                *(None if event.get(name) is None else f"{event[name]:.2f}" for name in ("score", "type_score")),
            )
            for event in events
        )
        titles = ("start", "end", "event", "speaker", "addressee", "score", "type")
        print_table(titles, rows, right=("start", "end", "score", "type"))
    if events.type_rests_on == "timing" and any(event.get("type_score") for event in events):
        say(TYPES_FROM_TIMING)
    say("")
    show_summary(events)


def show_summary(events: DialogueEvents) -> None:
    """A column for each person, and then what was not analysed."""
    if people := summarize(events):
        kinds = [column.removesuffix("_made") for column in people[0] if column.endswith("_made")]
        rows = [
            ["talk time", *(row["talk_time"] and clock(row["talk_time"]) for row in people)],
            ["turns", *(row["turns"] for row in people)],
            ["time in view", *(row["time_in_view"] and clock(row["time_in_view"]) for row in people)],
        ]
        for kind in kinds:
            title = "all interruptions" if kind == INTERRUPTION else kind.replace("_", " ")
            sides = (side for side in ("made", "received") if f"{kind}_{side}" in people[0])
            rows += ([f"{title} {side}", *(_count(row, f"{kind}_{side}") for row in people)] for side in sides)
        names = [row["person"] or UNKNOWN for row in people]
        filled = [row for row in rows if any(cell is not None for cell in row[1:])]
        print_table(["count (per minute)", *names], filled, right=names)
    reasons: dict[str, list[str]] = {}
    for label in dict.fromkeys([*LABELS, *events.not_analysed]):
        if label not in events.analysed:
            reasons.setdefault(events.not_analysed.get(label, ""), []).append(label.replace("_", " "))
    for reason, labels in reasons.items():
        say(f"Not analysed: {', '.join(labels)}. {reason}".strip())


def _count(row: Mapping[str, Any], column: str) -> str | None:
    count, rate = row[column], row[f"{column}_per_minute"]
    return None if count is None else str(count) + ("" if rate is None else f" ({rate:.1f})")
