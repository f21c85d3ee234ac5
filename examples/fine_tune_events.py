"""From a folder of recordings and annotation files to a trained, evaluated and published model.

python examples/fine_tune_events.py recordings/ --labels sneeze Lachen=laughter --push_to_hub you/your-model

`docs/fine_tuning.md` explains each step.
"""

import gc

import transformers

from multimodal_dialogue import InputError
from multimodal_dialogue.data.own_annotations import label_map
from multimodal_dialogue.training import EventFineTuning, Publishing, load_annotated
from multimodal_dialogue.training.stages import processes


def main(tuning: EventFineTuning, publishing: Publishing, options) -> None:
    labels = label_map(options.labels)
    dataset = load_annotated(options.recordings, options.annotations, labels, tuning.seed)
    result = tuning.run(dataset, required=labels.values())
    processes().print(
        f"\n{result}\n\nTry it: multimodal-dialogue events CALL --model {tuning.output_dir / 'checkpoint'}"
    )
    publishing.publish(result.pipeline)


if __name__ == "__main__":
    parser = transformers.HfArgumentParser((EventFineTuning, Publishing), description=__doc__)
    parser.add_argument("recordings", help="The folder of recordings, each with an annotation file of its name.")
    parser.add_argument("--annotations", help="The folder of the annotation files, if it is another.")
    parser.add_argument("--labels", nargs="+", default=[], help="Labels or tiers to use, as NAME or YOURS=OURS.")
    transformers.logging.disable_progress_bar()
    gc.freeze()  # each Trainer collects garbage, and going through the imported libraries outlasts a short stage
    try:
        main(*parser.parse_args_into_dataclasses())
    except (InputError, OSError) as error:
        parser.exit(1, f"{error}\n")
