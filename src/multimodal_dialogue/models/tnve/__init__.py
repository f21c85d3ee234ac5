from .configuration_tnve import TNvEConfig
from .modeling_tnve import TNvEForStyleClassification, TNvEOutput
from .processing_tnve import TNvEProcessor

__all__ = ["TNvEConfig", "TNvEForStyleClassification", "TNvEOutput", "TNvEProcessor"]
