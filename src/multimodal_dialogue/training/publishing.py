"""The options with which a script publishes its result."""

from dataclasses import dataclass
from typing import Any

from huggingface_hub import get_token

from ..errors import InputError
from .stages import processes, setting


@dataclass
class Publishing:
    """Nothing is uploaded unless `push_to_hub` names a repository."""

    push_to_hub: str | None = setting(None, "Publish the result under this Hub id, such as you/your-model.")
    private: bool = setting(False, "Make that repository private.")
    license: str | None = setting(None, "The licence to state in its card, such as apache-2.0.")

    def __post_init__(self) -> None:
        if self.push_to_hub and not get_token():
            raise InputError("Publishing needs a Hub token; run `hf auth login`, or set HF_TOKEN.")

    def publish(self, pipeline: Any) -> None:
        if self.push_to_hub and processes().is_main_process:
            commit = pipeline.push_to_hub(self.push_to_hub, private=self.private or None, license=self.license)
            print(f"Published at {commit.repo_url}")
