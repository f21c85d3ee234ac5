"""The command line. It parses arguments before it imports the library, since transformers takes seconds to load."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(
    help="Find interruptions and active listening in recorded conversations.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Model = Annotated[str | None, typer.Option(help="A checkpoint's folder or Hub id.", show_default="the shipped one")]
Device = Annotated[str | None, typer.Option(help="Such as cpu or cuda:0.", show_default="a GPU if there is one")]
Threshold = Annotated[
    float | None, typer.Option(min=0, max=1, help="The least score to report.", show_default="the model's own")
]


@app.command()
def events(
    inputs: Annotated[list[Path], typer.Argument(help="Audio or video files, or folders of them.")],
    output: Annotated[
        str | None, typer.Option("--output", "-o", help="A .json file, or a folder for one <name>.json per input.")
    ] = None,
    model: Model = None,
    threshold: Threshold = None,
    device: Device = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace outputs that were edited, or are another recording's.")
    ] = False,
) -> None:
    """Print the events of each recording."""
    from .detection import Detector
    from .events import run
    from .terminal import exit_status

    raise typer.Exit(exit_status(lambda: run(inputs, output, Detector(model, threshold, device), overwrite)))


@app.command()
def evaluate(
    inputs: Annotated[list[Path], typer.Argument(help="Recordings, event files found in them, or folders of either.")],
    reference: Annotated[
        Path | None,
        typer.Option(
            "--reference",
            "-r",
            help="The annotations: a table or event file, or a folder of <name>.events.csv, <name>.csv or <name>.json.",
            show_default="beside each input",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    model: Model = None,
    threshold: Threshold = None,
    device: Device = None,
) -> None:
    """Score found events against annotations."""
    from .detection import Detector
    from .evaluation import run
    from .terminal import exit_status

    raise typer.Exit(exit_status(lambda: run(inputs, reference, Detector(model, threshold, device), as_json)))
