"""Accuracy on simulated tracks with crosstalk or line echo. An event counts only with the right speaker.

python benchmarks/tracks.py --ami AMI --icsi MRDA
"""

from dataclasses import asdict, dataclass

import numpy as np
from report import by_speaker, print_header, print_row
from transformers import HfArgumentParser, pipeline

from multimodal_dialogue import checkpoint
from multimodal_dialogue.data.scenes import Scene, SimulatedScenes
from multimodal_dialogue.media.audio import SAMPLE_RATE
from multimodal_dialogue.training import EventSources


@dataclass
class Options:
    model: str = checkpoint("events")
    minutes: int = 120


sources, options = HfArgumentParser((EventSources, Options), description=__doc__).parse_args_into_dataclasses()
detect, test = pipeline("dialogue-event-detection", options.model), sources.scenes("test")
supply, found, references = SimulatedScenes(test.meetings, test.voices, test.acoustics, {2: 0.5, 4: 0.5}), [], []
for index in range(options.minutes // 2):
    rng = np.random.default_rng([10, index])
    span, meeting, dry = supply.perform(120, rng)
    if len(dry) > 1:
        sounds = zip(dry, test.acoustics.headsets([*dry.values()], rng), strict=True)
        found.append(detect({"tracks": {name: {"raw": x, "sampling_rate": SAMPLE_RATE} for name, x in sounds}}))
        references.append([asdict(event) for event in Scene(None, span, meeting).events if event.start >= 0])
print_header("Input")
print_row(["simulated tracks"], by_speaker(found, references), by_speaker(references, found))
