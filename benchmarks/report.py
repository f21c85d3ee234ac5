"""Rows of the accuracy tables, in Markdown."""

from multimodal_dialogue.metrics import DialogueEventMetric
from multimodal_dialogue.report.wording import figure

FAMILIES = ("interruption", "verbal_listening")


def print_header(*names):
    names = (*names, "Interruption F1", "Verbal listening F1", "Type (events)")
    print("| " + " | ".join(names) + " |\n" + "|---" * len(names) + "|")


def print_row(names, found, references):
    figures = DialogueEventMetric().compute(predictions=found, references=references, families=FAMILIES)
    kind = figures["type"]
    typed = f"{figure(kind, 'balanced_accuracy')} ({kind['events']})" if kind["events"] else ""
    print("| " + " | ".join([*names, *(figure(figures[f], "f1") for f in FAMILIES), typed]) + " |", flush=True)
