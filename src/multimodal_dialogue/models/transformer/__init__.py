from .configuration_transformer import DialogueTransformerConfig
from .modeling_transformer import TransformerForDialogueEvents
from .processing_paper import PaperProcessor

__all__ = ["DialogueTransformerConfig", "PaperProcessor", "TransformerForDialogueEvents"]
