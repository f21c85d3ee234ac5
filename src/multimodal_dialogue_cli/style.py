"""`multimodal-dialogue style`."""

from collections.abc import Mapping
from typing import Any

from multimodal_dialogue.batches import Job, style_task
from multimodal_dialogue.report.wording import clock

from .batch import run_task
from .loading import load_pipeline
from .options import Request
from .terminal import print_table, say


def run(request: Request, model: str | None, device: str | None, keywords: Mapping[str, Any]) -> bool:
    return run_task(request, style_task(load_pipeline("style", model, device), **keywords), _show, scripts=True)


def _show(job: Job, result: Mapping[str, Any]) -> None:
    say(f"{job.name or job.source}: {result['scores'][0]['label']}")
    print_table(["style", "score"], ([entry["label"], f"{entry['score']:.2f}"] for entry in result["scores"]))
    if len(result["passages"]) > 1:
        rows = (
            [
                number,
                *(None if passage[side] is None else clock(passage[side]) for side in ("start", "end")),
                f"{passage['label']} ({passage['score']:.2f})" if passage["label"] else "no speech",
            ]
            for number, passage in enumerate(result["passages"], 1)
        )
        say("")
        print_table(["passage", "start", "end", "style"], rows, right=["start", "end"])
