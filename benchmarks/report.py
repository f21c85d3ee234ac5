"""Rows of the accuracy tables, in Markdown."""

from multimodal_dialogue.metrics import DialogueEventMetric
from multimodal_dialogue.report.wording import figure

FAMILIES = ("interruption", "verbal_listening")


def print_header(*names):
    names = (*names, "Interruption F1", "Verbal listening F1", "Type (events)", "Speaker (events)")
    print("| " + " | ".join(names) + " |\n" + "|---" * len(names) + "|")


def print_row(names, found, references):
    figures = DialogueEventMetric().compute(predictions=found, references=references, families=FAMILIES)
    parts = ((figures["type"], "balanced_accuracy"), (figures["speaker"], "accuracy"))
    matched = [f"{figure(part, name)} ({part['events']})" if part["events"] else "" for part, name in parts]
    print("| " + " | ".join([*names, *(figure(figures[f], "f1") for f in FAMILIES), *matched]) + " |", flush=True)


def by_speaker(recordings, others):
    """Each speaker's events as a recording of their own, so that an event given to someone else is wrong."""
    return [
        [event for event in events if event["speaker"] == name]
        for events, other in zip(recordings, others, strict=True)
        for name in sorted({event["speaker"] for event in [*events, *other]})
    ]
