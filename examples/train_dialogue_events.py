"""Rebuild the shipped event checkpoint. `docs/training.md` explains each stage.

accelerate launch examples/train_dialogue_events.py --ami AMI --icsi MRDA --noise NOISE
"""

from transformers import HfArgumentParser

from multimodal_dialogue import InputError
from multimodal_dialogue.training import EventRecipe, EventSources


def main(sources: EventSources, recipe: EventRecipe) -> None:
    processor = recipe.adapt_segmentation(sources)
    training, validation = (recipe.extract(sources, processor, split) for split in ("train", "validation"))
    trainer = recipe.train_mixer(sources, training)
    trainer.calibrate(validation, ["activity"])
    trainer.calibrate(validation, ["activity", "audio"])
    model = recipe.add_text(sources, trainer.model, processor)
    recipe.add_voices(sources, processor)
    if trainer.is_world_process_zero():
        checkpoint = recipe.output_dir / "checkpoint"
        model.save_pretrained(checkpoint)
        processor.save_pretrained(checkpoint)
        print(f"Try it: multimodal-dialogue events RECORDING --model {checkpoint}")


if __name__ == "__main__":
    parser = HfArgumentParser((EventSources, EventRecipe), description=__doc__)
    try:
        main(*parser.parse_args_into_dataclasses())
    except InputError as error:
        parser.exit(1, f"{error}\n")
