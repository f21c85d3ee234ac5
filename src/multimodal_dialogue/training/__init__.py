"""Trainers and recipes. `import multimodal_dialogue` does not load these."""

from .event_recipe import EventRecipe
from .event_sources import EventSources
from .event_trainer import DialogueEventTrainer

__all__ = ["DialogueEventTrainer", "EventRecipe", "EventSources"]
