"""Results go to standard output; progress, warnings and errors go to standard error."""

import io
import logging
import sys
from collections.abc import Callable, Iterable, Sequence

import typer
from rich import box
from rich.console import Console
from rich.table import Column, Table

from multimodal_dialogue import InputError

# File names and labels are text, never markup.
results = Console(markup=False, highlight=False, emoji=False)
messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

INTERRUPTED = 130


def printable(text: object) -> str:
    """On one line, with no character that a terminal would act on."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))


def counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'s' * (count != 1)}"


def say(text: object) -> None:
    results.print(printable(text), soft_wrap=True)


def print_table(titles: Sequence[str], rows: Iterable[Sequence[object]], right: Iterable[str] = ()) -> None:
    """No cell is cut: a narrow terminal folds them, and a pipe gets each row on one line."""
    columns = (
        Column(printable(title), justify="right" if title in right else "left", overflow="fold") for title in titles
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*("" if cell is None else printable(cell) for cell in row))
    (results if results.is_terminal else Console(markup=False, highlight=False, emoji=False, width=1000)).print(table)


class _Warnings(logging.Handler):
    """Prints each of the library's warnings once, above any progress bar."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := record.getMessage()) not in self.said:
            self.said.add(text)
            messages.print(printable(text))


def finish(command: Callable[[], bool]) -> None:
    """Run a command that says whether all went well, and exit. Bad input ends it with one sentence."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a name must not end the run where the terminal cannot show it
    library, handler = logging.getLogger("multimodal_dialogue"), _Warnings()
    library.addHandler(handler)
    try:
        status = 0 if command() else 1
    except (InputError, OSError) as error:
        messages.print(printable(error))
        status = 1
    except KeyboardInterrupt:
        messages.print("Stopped. What was saved is kept, and the same command does the rest.")
        status = INTERRUPTED
    finally:
        library.removeHandler(handler)
    raise typer.Exit(status)
