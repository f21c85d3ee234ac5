"""What a transcript misses. Importing this package registers its models, processors and tasks with transformers."""

import os

import huggingface_hub.constants
from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from .checkpoints import checkpoint
from .errors import InputError
from .models.mixer import DialogueEventProcessor, MixerConfig, MixerForDialogueEvents
from .pipelines import DialogueEventPipeline
from .timeline import DialogueEvents

__all__ = [
    "DialogueEventPipeline",
    "DialogueEventProcessor",
    "DialogueEvents",
    "InputError",
    "MixerConfig",
    "MixerForDialogueEvents",
    "checkpoint",
]

# The Hub client reports on the machine with each download unless told not to. It has read the variable by now.
if "HF_HUB_DISABLE_TELEMETRY" not in os.environ:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True

AutoConfig.register(MixerConfig.model_type, MixerConfig)
AutoModel.register(MixerConfig, MixerForDialogueEvents)
AutoProcessor.register(MixerConfig, DialogueEventProcessor)
PIPELINE_REGISTRY.register_pipeline(
    "dialogue-event-detection",
    pipeline_class=DialogueEventPipeline,
    pt_model=AutoModel,
    default={"model": (checkpoint("events"), "main")},
    type="multimodal",
)
