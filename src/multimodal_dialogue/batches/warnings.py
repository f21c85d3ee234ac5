"""What is logged about a recording, such as how much of it is damaged, kept for whoever comes back later."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

SOURCES = [logging.getLogger(f"multimodal_dialogue.{name}") for name in ("media", "pipelines", "batches")]


class Warnings(logging.Handler):
    """Keeps each thread's apart, since each has a recording of its own."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.local = threading.local()

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() not in (kept := getattr(self.local, "kept", [])):
            kept.append(record.getMessage())
        if logging.lastResort and not logging.getLogger("multimodal_dialogue").hasHandlers():
            logging.lastResort.handle(record)  # as it would be without this handler

    def anew(self) -> list[str]:
        """The list that this thread's warnings go to from now on."""
        self.local.kept = []
        return self.local.kept

    @contextmanager
    def listening(self) -> Iterator[None]:
        for source in SOURCES:
            source.addHandler(self)
        try:
            yield
        finally:
            for source in SOURCES:
                source.removeHandler(self)
