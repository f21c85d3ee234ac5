"""Publish the two shipped checkpoints, each with its page from `model_cards/`.

python examples/publish_checkpoints.py OWNER
"""

import argparse
import re
from pathlib import Path

from huggingface_hub import ModelCard
from transformers import AutoModel, AutoProcessor

from multimodal_dialogue import checkpoint
from multimodal_dialogue.hub import push_checkpoint

REPOSITORIES = {"events": "dialogue-events", "style": "speaking-style"}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("owner", help="A user or an organisation on the Hub.")
    parser.add_argument("--private", action="store_true", default=None)
    options = parser.parse_args()
    for name, repository in REPOSITORIES.items():
        page = ModelCard.load(Path(__file__).resolve().parents[1] / "model_cards" / f"{name}.md").text
        notes = re.sub(r"\[([^]]*)\]\((?!https?:)[^)]*\)", r"\1", page)  # links into this repository would be dead
        model, processor = AutoModel.from_pretrained(checkpoint(name)), AutoProcessor.from_pretrained(checkpoint(name))
        repo_id = f"{options.owner}/{repository}"
        commit = push_checkpoint(model, processor, repo_id, private=options.private, license="apache-2.0", notes=notes)
        print(f"Published at {commit.repo_url}")
