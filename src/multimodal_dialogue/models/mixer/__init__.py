from .configuration_mixer import MixerConfig
from .modeling_mixer import DialogueEventOutput, MixerForDialogueEvents
from .processing_mixer import DialogueEventProcessor

__all__ = ["DialogueEventOutput", "DialogueEventProcessor", "MixerConfig", "MixerForDialogueEvents"]
