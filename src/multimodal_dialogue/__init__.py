"""What a transcript misses. Importing this package registers its models, processors and tasks with transformers."""

import os

import huggingface_hub.constants
from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from .checkpoints import checkpoint
from .errors import InputError
from .formats.event_files import read_events
from .models.mixer import DialogueEventProcessor, MixerConfig, MixerForDialogueEvents
from .models.tnve import TNvEConfig, TNvEForStyleClassification, TNvEProcessor
from .models.transformer import DialogueTransformerConfig, PaperProcessor, TransformerForDialogueEvents
from .models.transformer.presets import paper_config
from .pipelines import DialogueEventPipeline, SpeakingStylePipeline
from .report.export import write_events
from .report.style_figure import draw_explanation
from .report.timeline_plot import plot_timeline
from .summary import summarize
from .timeline import DialogueEvents

__all__ = [
    "DialogueEventPipeline",
    "DialogueEventProcessor",
    "DialogueEvents",
    "DialogueTransformerConfig",
    "InputError",
    "MixerConfig",
    "MixerForDialogueEvents",
    "PaperProcessor",
    "SpeakingStylePipeline",
    "TNvEConfig",
    "TNvEForStyleClassification",
    "TNvEProcessor",
    "TransformerForDialogueEvents",
    "checkpoint",
    "draw_explanation",
    "paper_config",
    "plot_timeline",
    "read_events",
    "summarize",
    "write_events",
]

# The Hub client reports on the machine with each download unless told not to. It has read the variable by now.
if "HF_HUB_DISABLE_TELEMETRY" not in os.environ:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True

for _config, _model, _processor in (
    (MixerConfig, MixerForDialogueEvents, DialogueEventProcessor),
    (DialogueTransformerConfig, TransformerForDialogueEvents, PaperProcessor),
    (TNvEConfig, TNvEForStyleClassification, TNvEProcessor),
):
    AutoConfig.register(_config.model_type, _config)
    AutoModel.register(_config, _model)
    AutoProcessor.register(_config, _processor)

for _task, _pipeline, _checkpoint in (
    ("dialogue-event-detection", DialogueEventPipeline, "events"),
    ("speaking-style-classification", SpeakingStylePipeline, "style"),
):
    PIPELINE_REGISTRY.register_pipeline(
        _task,
        pipeline_class=_pipeline,
        pt_model=AutoModel,
        default={"model": (checkpoint(_checkpoint), "main")},
        type="multimodal",
    )
