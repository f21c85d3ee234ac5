"""Results go to standard output; progress and errors go to standard error."""

from collections.abc import Callable

from rich.console import Console

from multimodal_dialogue import InputError

# File names and labels are text, never markup.
results = Console(markup=False, highlight=False, emoji=False)
messages = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def printable(text: object) -> str:
    """On one line, with no character that a terminal would act on."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))


def exit_status(command: Callable[[], bool]) -> int:
    """Run a command that says whether all went well. Bad input ends it with one sentence."""
    try:
        return 0 if command() else 1
    except (InputError, OSError) as error:
        messages.print(printable(error))
        return 1
