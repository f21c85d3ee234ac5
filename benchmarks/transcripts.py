"""Accuracy from transcripts alone, on the corpora's dev meetings. An event counts only with the right speaker.

python benchmarks/transcripts.py --ami AMI --icsi MRDA
"""

import time
from dataclasses import asdict, dataclass

from report import FAMILIES, by_speaker, print_header, print_row
from transformers import HfArgumentParser, pipeline

from multimodal_dialogue import checkpoint
from multimodal_dialogue.metrics.matching import match_events, pair_onsets
from multimodal_dialogue.training import EventSources
from multimodal_dialogue.turns import Spurt, spurts_of


@dataclass
class Options:
    model: str = checkpoint("events")
    split: str = "test"


def rows(spans, text):
    return [{"speaker": span.speaker, "start": span.start, "end": span.end, "text": text(span)} for span in spans]


def by_utterance(words, gap):
    return rows(spurts_of(words, Spurt, gap), lambda spurt: " ".join(word.text for word in spurt.words))


FORMS = {
    "by word": lambda words: rows(words, lambda word: word.text),
    "by utterance": lambda words: by_utterance(words, 0.5),
    "by utterance, across pauses of up to 1 s": lambda words: by_utterance(words, 1.0),
    "who spoke when, no words": lambda words: rows(spurts_of(words, Spurt), lambda spurt: ""),
}


def reported(found, reference):
    """How many `unscored` overlaps are reported as interruptions, and how many there are."""
    unscored = [event["start"] for event in reference if event["label"] == "unscored"]
    spare = match_events(found, [event for event in reference if event["label"] != "unscored"], FAMILIES[0])
    return len(pair_onsets([event["start"] for event in spare.false_alarms], unscored)), len(unscored)


sources, options = HfArgumentParser((EventSources, Options), description=__doc__).parse_args_into_dataclasses()
detect, meetings, notes = pipeline("dialogue-event-detection", options.model), sources.meetings_of(options.split), []
print_header("Corpus", "Timed")
for corpus in ("AMI", "ICSI"):
    own = [meeting for meeting in meetings if meeting.name.startswith("B") == (corpus == "ICSI")]
    references = [[asdict(event) for event in meeting.events] for meeting in own]
    for name, form in FORMS.items() if own else ():
        inputs = [{"transcript": form([word for spurt in meeting.spurts for word in spurt.words])} for meeting in own]
        began, found = time.perf_counter(), detect(inputs)
        seconds = 3600 * (time.perf_counter() - began) / sum(meeting.duration for meeting in own)
        sides = by_speaker(found, references), by_speaker(references, found)
        print_row((corpus, name), *sides)
        some, of = map(sum, zip(*map(reported, *sides), strict=True))
        notes.append(f"{corpus}, {name}: {some / of:.2f} of unscored overlaps reported, {seconds:.1f} s for an hour")
print("", *notes, sep="\n")
