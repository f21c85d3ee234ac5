"""The generated model card. It holds names of labels, counts and figures, and nothing else of the training data."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

from huggingface_hub import ModelCardData

from ..checkpoints import NAMES, checkpoint

TASKS = {"tnve": "speaking-style-classification"}
EVENT_TASK = "dialogue-event-detection"
# As their publishers state them. For any other encoder the card points to its own.
LICENCES = {
    "onnx-community/pyannote-segmentation-3.0": "MIT",
    "openai/whisper-tiny": "Apache-2.0",
    "openai/whisper-base": "Apache-2.0",
    "openai/whisper-small": "Apache-2.0",
    "sentence-transformers/all-mpnet-base-v2": "Apache-2.0",
    "google-bert/bert-base-uncased": "Apache-2.0",
    "distilbert/distilgpt2": "Apache-2.0",
    "facebook/wav2vec2-base-960h": "Apache-2.0",
    "facebook/dinov2-small": "Apache-2.0",
}
SHIPPED = {
    "events": "The `events` checkpoint of multimodal-dialogue learned from synthetic voices and faces on the timelines "
    "of the AMI and ICSI meeting corpora, and from their transcripts (CC BY 4.0), with labels derived by a rule.",
    "style": "The `style` checkpoint of multimodal-dialogue learned from scenes that a language model wrote.",
}

CARD = """---
{metadata}
---

# {name}

A model for the `{task}` task of the multimodal-dialogue package. Its labels are {labels}.
They describe behaviour, not intent or emotion, and are not fit for judging individuals.

## Usage

Install multimodal-dialogue, then:

```python
import multimodal_dialogue
from transformers import pipeline

run = pipeline("{task}", model="{name}")
run("recording.mp4")
```

`AutoModel.from_pretrained` and `AutoProcessor.from_pretrained` load its parts. Without the first import, pass
`trust_remote_code=True`: the only code in this repository is a line that imports the installed package.

## Training data

{data}

## Metrics

{metrics}

## Encoders

Each keeps its own licence.

{encoders}

{notes}
"""


def encoders_of(processor: Any) -> dict[str, str]:
    """The Hub id of each pretrained model that a processor names, by its role."""
    settings = processor.to_dict()
    settings |= {name: one for group in settings.values() if isinstance(group, dict) for name, one in group.items()}
    return {role: str(one["repo_id"]) for role, one in settings.items() if isinstance(one, dict) and "repo_id" in one}


def history(model: Any) -> list[str]:
    """What is known of the data that a model has learned from so far."""
    shipped = [SHIPPED[name] for name in NAMES if model.name_or_path == checkpoint(name)]
    return (model.config.provenance or {}).get("data") or shipped


def markdown_table(rows: Sequence[Sequence[object]]) -> str:
    """The first row is the header."""

    def line(cells: Iterable[object]) -> str:
        return "| " + " | ".join(_as_text(cell) for cell in cells) + " |"

    return "\n".join([line(rows[0]), "|" + "---|" * len(rows[0]), *map(line, rows[1:])])


def _as_text(value: object) -> str:
    return html.escape(" ".join(str(value).split()), quote=False).translate({ord(c): f"\\{c}" for c in "\\|[]`*"})


def model_card(model: Any, processor: Any, name: str, license: str | None = None, notes: str = "") -> str:
    config, task = model.config, TASKS.get(model.config.model_type, EVENT_TASK)
    known, sources = config.provenance or {}, encoders_of(processor)
    encoders = [(role, source, LICENCES.get(source, "see its model card")) for role, source in sources.items()]
    metrics = "The checkpoint itself stores none. Those of the shipped ones are in the project's `model_cards/`."
    if known.get("figures"):
        metrics = f"{markdown_table(known['figures'])}\n\n{known['method']}"
    card = CARD.format(
        metadata=ModelCardData(library_name="transformers", license=license, tags=[task]).to_yaml(),
        name=name,
        task=task,
        labels=", ".join(map(_as_text, config.labels)),
        data="\n\n".join(history(model)) or "Nothing about it was stored with this checkpoint.",
        metrics=metrics,
        encoders=markdown_table([("Role", "Model", "Licence"), *encoders]),
        notes=notes,
    )
    return card.rstrip() + "\n"
