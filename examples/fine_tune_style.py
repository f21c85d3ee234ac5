"""From a table of labelled clips to a fine-tuned, evaluated and published style model.

python examples/fine_tune_style.py --table clips.csv --push_to_hub you/your-model

`docs/fine_tuning.md` explains each step.
"""

import gc

import datasets
import transformers

from multimodal_dialogue import InputError
from multimodal_dialogue.training import Publishing, StyleFineTuning, StyleSources
from multimodal_dialogue.training.stages import processes


def main(sources: StyleSources, tuning: StyleFineTuning, publishing: Publishing) -> None:
    result = tuning.run(sources)
    processes().print(
        f"\n{result}\n\nTry it: multimodal-dialogue style CLIP --model {tuning.output_dir / 'checkpoint'}"
    )
    publishing.publish(result.pipeline)


if __name__ == "__main__":
    parser = transformers.HfArgumentParser((StyleSources, StyleFineTuning, Publishing), description=__doc__)
    transformers.logging.disable_progress_bar()
    datasets.disable_progress_bars()
    gc.freeze()  # each Trainer collects garbage, and going through the imported libraries outlasts a short stage
    try:
        main(*parser.parse_args_into_dataclasses())
    except (InputError, OSError) as error:
        parser.exit(1, f"{error}\n")
