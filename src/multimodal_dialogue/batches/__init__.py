"""Many recordings in one run: finding them, an output for each, and carrying on where a run stopped."""

from .finding import Finder
from .jobs import Job
from .manifest import read_manifest
from .runner import Batch, Outcome, Task
from .tasks import event_task, style_task

__all__ = ["Batch", "Finder", "Job", "Outcome", "Task", "event_task", "read_manifest", "style_task"]
