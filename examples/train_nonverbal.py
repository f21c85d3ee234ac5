"""Train the video stream of an event checkpoint afresh. `docs/faces.md` explains the stage.

python examples/train_nonverbal.py --ami AMI --head_motion head_motion.npz
"""

from accelerate import PartialState
from transformers import AutoModel, AutoProcessor, HfArgumentParser

from multimodal_dialogue import InputError, checkpoint
from multimodal_dialogue.training.nonverbal_recipe import NonverbalRecipe


def main(recipe: NonverbalRecipe, start: str) -> None:
    model = recipe.train(AutoModel.from_pretrained(start))
    if PartialState().is_main_process:
        folder = recipe.output_dir / "checkpoint"
        model.save_pretrained(folder)
        AutoProcessor.from_pretrained(start).save_pretrained(folder)
        print(f"Try it: multimodal-dialogue events VIDEO --model {folder}")


if __name__ == "__main__":
    parser = HfArgumentParser(NonverbalRecipe, description=__doc__)
    parser.add_argument("--model", default=checkpoint("events"), help="The checkpoint to add faces to.")
    recipe, others = parser.parse_args_into_dataclasses()
    try:
        main(recipe, others.model)
    except InputError as error:
        parser.exit(1, f"{error}\n")
