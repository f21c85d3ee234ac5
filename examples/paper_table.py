"""Print table 1 of the events paper for a folder of annotated recordings.

python examples/paper_table.py recordings/ --size paper --encoders paper

`docs/paper_experiment.md` explains the table.
"""

import gc

import transformers

from multimodal_dialogue import InputError
from multimodal_dialogue.training import load_annotated
from multimodal_dialogue.training.paper_experiment import PaperExperiment, table_text
from multimodal_dialogue.training.stages import processes


def main(experiment: PaperExperiment, options) -> None:
    dataset = load_annotated(options.recordings, options.annotations, options.labels, experiment.seed)
    processes().print(f"\n{table_text(experiment.run(dataset))}\nThe models are in {experiment.output_dir / 'models'}")


if __name__ == "__main__":
    parser = transformers.HfArgumentParser(PaperExperiment, description=__doc__)
    parser.add_argument("recordings", help="The folder of recordings, each with its annotations and any transcript.")
    parser.add_argument("--annotations", help="The folder of the annotation files, if it is another.")
    parser.add_argument("--labels", nargs="+", help="Labels or tiers to use, as NAME or YOURS=OURS.")
    transformers.logging.disable_progress_bar()
    gc.freeze()  # each Trainer collects garbage, and going through the imported libraries outlasts a short stage
    try:
        main(*parser.parse_args_into_dataclasses())
    except (InputError, OSError) as error:
        parser.exit(1, f"{error}\n")
