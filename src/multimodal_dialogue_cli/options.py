"""The options that several commands take, and the checks that need no library."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

EVENT_FORMATS = ("json", "csv", "tsv", "eaf", "textgrid", "txt", "vtt", "html")
STYLE_FORMATS = ("json", "csv", "html")
TABLE_FORMATS = ("csv", "tsv")
RECORDING, OUTPUT, MODEL = "What is known of the recording", "Output", "Model"


def option(panel: str | None, text: str, *names: str, **more: Any) -> Any:
    more.setdefault("show_default", False)
    return typer.Option(*names, help=text, rich_help_panel=panel, **more)


Inputs = Annotated[
    list[str] | None,
    typer.Argument(help="Audio, video or transcripts; folders or patterns of them; Zoom folders.", show_default=False),
]
Manifest = Annotated[Path | None, option(None, "A table that lists recordings, with their files and people.")]
Transcripts = Annotated[
    list[str] | None,
    option(RECORDING, "A transcript or an RTTM. Repeat it for one per person.", "--transcript", metavar="[NAME=]FILE"),
]
Pair = Annotated[bool, option(RECORDING, "Use transcripts named after their media.", "--transcripts-beside")]
AudioStream = Annotated[int | None, option(RECORDING, "Which audio stream to read, from 1.", min=1, metavar="N")]
Output = Annotated[
    str | None, option(OUTPUT, "A file, whose extension is the format, or a folder.", "--output", "-o", metavar="PATH")
]
Overwrite = Annotated[bool, option(OUTPUT, "Make everything again, and replace edited outputs too.", "--overwrite")]
Blind = Annotated[bool, option(OUTPUT, "Leave the events out of review pages, for blind coding.", "--blind")]
Model = Annotated[str | None, option(MODEL, "A checkpoint's folder or Hub id.", show_default="the shipped one")]
Device = Annotated[str | None, option(MODEL, "Such as cpu or cuda:0.", show_default="a GPU if there is one")]
Modalities = Annotated[str | None, option(MODEL, "Any of audio,text,video.", show_default="what the input has")]
Threshold = Annotated[
    float | None, option(MODEL, "The least score to report.", min=0, max=1, show_default="the model's own")
]
Original = Annotated[
    Path | None,
    option(None, "The JSON result, or its folder, that has the talk times.", show_default="<name>.json beside each"),
]


def formats_option(choices: Sequence[str]) -> Any:
    return option(OUTPUT, f"For a folder, any of {', '.join(choices)}.", "--format", "-f", show_default="json")


def listed(typed: Sequence[str] | str | None, choices: Sequence[str], name: str) -> list[str]:
    """The values of an option that may be repeated, or given with commas."""
    text = typed if isinstance(typed, str) else ",".join(typed or ())
    values = [value.lstrip(".") for value in text.lower().replace(",", " ").split()]
    if unknown := [value for value in values if value not in choices]:
        raise typer.BadParameter(f"{unknown[0]!r} is none of {', '.join(choices)}.", param_hint=name)
    return values


def check_extension(path: Path | None, choices: Sequence[str], name: str, hint: str = "") -> None:
    if path and path.suffix[1:].lower() not in choices:
        endings = ", ".join(f".{choice}" for choice in choices)
        raise typer.BadParameter(f"{path} has an unknown format; end it in {endings}{hint}.", param_hint=name)


def checked_formats(typed: Sequence[str] | None, output: str | None, choices: Sequence[str]) -> list[str]:
    """The values of `--format`, which must suit the output."""
    formats, path = listed(typed, choices, "--format"), Path(output or "")
    if formats and not output:
        raise typer.BadParameter("Give the folder to write to, with -o.", param_hint="--format")
    if output and path.suffix and not (path.is_dir() or output.endswith(("/", os.sep))):
        check_extension(path, choices, "--output", ", or in / for a folder")
        if set(formats) - {path.suffix[1:].lower()}:
            raise typer.BadParameter(f"{path} has one format, its extension; give a folder.", param_hint="--format")
    return formats


def given(**values: Any) -> dict[str, Any]:
    """Those that were set, so that the rest keep the library's defaults."""
    return {name: value for name, value in values.items() if value is not None and value is not False and value != []}


@dataclass
class Request:
    """What a command was asked to analyse, and where to put the results.

    Attributes:
        known: Keys for every recording's input dict, where a manifest does not set them.
    """

    inputs: Sequence[str]
    manifest: Path | None
    transcripts: Sequence[str]
    pair: bool
    known: dict[str, Any]
    output: str | None
    formats: Sequence[str]
    overwrite: bool
    tracks: Sequence[str] = ()
    exclude: Sequence[str] = ()
    names: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not (self.inputs or self.manifest or self.tracks or self.transcripts):
            raise typer.BadParameter("Give a recording, a folder or a manifest.")
