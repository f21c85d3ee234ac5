"""`python -m multimodal_dialogue_cli`, which is how `accelerate launch` starts the command."""

from . import app

app(prog_name="multimodal-dialogue")
