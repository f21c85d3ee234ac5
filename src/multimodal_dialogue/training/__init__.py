"""Trainers and recipes. `import multimodal_dialogue` does not load these."""

from ..data.own_labels import load_annotated
from .adapters import load_adapter, with_lora
from .event_recipe import EventRecipe
from .event_sources import EventSources
from .event_trainer import DialogueEventTrainer
from .fine_tuning import EventFineTuning
from .nonverbal_recipe import NonverbalRecipe
from .paper_experiment import PaperExperiment
from .publishing import Publishing
from .style_fine_tuning import StyleFineTuning
from .style_recipe import StyleRecipe
from .style_sources import StyleSources
from .style_trainer import StyleTrainer

__all__ = [
    "DialogueEventTrainer",
    "EventFineTuning",
    "EventRecipe",
    "EventSources",
    "NonverbalRecipe",
    "PaperExperiment",
    "Publishing",
    "StyleFineTuning",
    "StyleRecipe",
    "StyleSources",
    "StyleTrainer",
    "load_adapter",
    "load_annotated",
    "with_lora",
]
