"""Accuracy on simulated scenes whose timelines, voices and noises were never trained on.

python benchmarks/simulated.py --ami AMI --icsi MRDA --noise NOISE
"""

from dataclasses import asdict, dataclass

import numpy as np
import peer
from report import FAMILIES, print_header, print_row
from transformers import HfArgumentParser, pipeline

from multimodal_dialogue import checkpoint
from multimodal_dialogue.data.scenes import SimulatedScenes
from multimodal_dialogue.data.simulation.acoustics import Acoustics, Conditions
from multimodal_dialogue.media.audio import SAMPLE_RATE, read_audio
from multimodal_dialogue.metrics.matching import match_events
from multimodal_dialogue.training import EventSources


@dataclass
class Options:
    model: str = checkpoint("events")
    minutes: int = 240


def as_input(samples):
    return {"raw": samples, "sampling_rate": SAMPLE_RATE}


sources, options = HfArgumentParser((EventSources, Options), description=__doc__).parse_args_into_dataclasses()
detect, supply = pipeline("dialogue-event-detection", options.model), sources.scenes("test")
scenes = [supply.scene([9, index], 60) for index in range(options.minutes)]
references = [[asdict(event) for event in scene.events if event.start >= 0] for scene in scenes]
inputs = [as_input(scene.audio) for scene in scenes]

print_header("Method")
print_row(["this model"], found := detect(inputs), references)
print_row(["with Whisper features"], detect(inputs, streams=["activity", "audio"]), references)
print_row(["timing rule"], [peer.detect(scene.audio) for scene in scenes], references)

matchings = [match_events(*pair, family) for pair in zip(found, references, strict=True) for family in FAMILIES]
hits = np.array([event["score"] for matching in matchings for event, _ in matching.hits])
misfires = np.array([event["score"] for matching in matchings for event in matching.false_alarms])
print("\n| Score | Events | Share that were right |\n|---|---|---|")
for low, high in ((0, 0.4), (0.4, 0.6), (0.6, 0.8), (0.8, 1)):
    right, wrong = (((low < scores) & (scores <= high)).sum() for scores in (hits, misfires))
    print(f"| {low} to {high} | {right + wrong} | {right / max(right + wrong, 1):.2f} |")

empty = {"noise clips": [read_audio(path) for path in sources.noise_files("test")]}
for name, echo in (("one voice", 0), ("one voice with an echo", 1)):
    alone = SimulatedScenes(supply.meetings, supply.voices, Acoustics([], Conditions(echo=echo, music=0)), {1: 1})
    empty[name] = [alone.scene([9, index], 60).audio for index in range(options.minutes // 8)]
print("\n| Nothing to find | Minutes | Events: this model | Events: timing rule |\n|---|---|---|---|")
for name, sounds in empty.items():
    ours, theirs = (sum(len(run(sound)) for sound in sounds) for run in (lambda x: detect(as_input(x)), peer.detect))
    print(f"| {name} | {sum(map(len, sounds)) / SAMPLE_RATE / 60:.0f} | {ours} | {theirs} |")
