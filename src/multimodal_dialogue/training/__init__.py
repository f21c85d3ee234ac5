"""Trainers and recipes. `import multimodal_dialogue` does not load these."""

from .event_recipe import EventRecipe
from .event_sources import EventSources
from .event_trainer import DialogueEventTrainer
from .nonverbal_recipe import NonverbalRecipe
from .style_recipe import StyleRecipe
from .style_sources import StyleSources
from .style_trainer import StyleTrainer

__all__ = [
    "DialogueEventTrainer",
    "EventRecipe",
    "EventSources",
    "NonverbalRecipe",
    "StyleRecipe",
    "StyleSources",
    "StyleTrainer",
]
