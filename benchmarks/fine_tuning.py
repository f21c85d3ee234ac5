"""Fine-tunes on what `sneezes.py` made, and scores the result and the shipped model on its unseen recordings.

python benchmarks/fine_tuning.py FOLDER [--lora 8]
"""

import time
from pathlib import Path

import transformers

from multimodal_dialogue import checkpoint
from multimodal_dialogue.formats.event_files import read_events
from multimodal_dialogue.hub.model_card import markdown_table
from multimodal_dialogue.metrics import DialogueEventMetric
from multimodal_dialogue.report.wording import figure
from multimodal_dialogue.training import EventFineTuning, load_annotated

FAMILIES = ["sneeze", "interruption", "verbal_listening"]


def main(tuning, options):
    wall, cpu = time.perf_counter(), time.process_time()
    result = tuning.run(load_annotated(options.folder / "own"))
    print(f"{result}\n\n{time.perf_counter() - wall:.0f} s, and {time.process_time() - cpu:.0f} s of processor time\n")
    models = {"shipped": transformers.pipeline("dialogue-event-detection", checkpoint("events"))}
    rows = [["Recordings", "Model", *FAMILIES, "sneezes"]]
    for part in ("unseen", "real"):
        paths = sorted((options.folder / part).glob("*.wav"))
        references = [read_events(path.with_name(f"{path.stem}.eaf")) for path in paths]
        for name, detect in (models | {"fine-tuned": result.pipeline}).items() if paths else ():
            figures = DialogueEventMetric().compute(predictions=detect(paths), references=references, families=FAMILIES)
            counts = "{hits} found, {misses} missed, {false_alarms} false".format(**figures["sneeze"])
            rows.append([part, name, *(figure(figures[family], "f1") for family in FAMILIES), counts])
    print(markdown_table(rows))


if __name__ == "__main__":
    parser = transformers.HfArgumentParser(EventFineTuning, description=__doc__)
    parser.add_argument("folder", type=Path)
    transformers.logging.disable_progress_bar()
    main(*parser.parse_args_into_dataclasses())
