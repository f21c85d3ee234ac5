"""Pipelines: batching, and decoding scores into results."""

from .dialogue_events import DialogueEventPipeline
from .speaking_style import SpeakingStylePipeline

__all__ = ["DialogueEventPipeline", "SpeakingStylePipeline"]
