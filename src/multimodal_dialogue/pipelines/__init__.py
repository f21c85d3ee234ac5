"""Pipelines: batching, and decoding scores into results."""

from .dialogue_events import DialogueEventPipeline

__all__ = ["DialogueEventPipeline"]
