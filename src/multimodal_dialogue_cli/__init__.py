"""The command line. It parses arguments before it imports the library, since transformers takes seconds to load."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from . import options as o
from .options import EVENT_FORMATS, MODEL, RECORDING, STYLE_FORMATS, Request, given, listed, option

app = typer.Typer(
    help="Find interruptions, active listening and speaking style in recorded conversations.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

MODALITIES = ("audio", "text", "video")


@contextmanager
def _importing() -> Iterator[None]:
    """The libraries leave no garbage, and searching them for it would take a quarter of a short run."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@app.command()
def events(
    inputs: o.Inputs = None,
    manifest: o.Manifest = None,
    track: Annotated[
        list[str] | None, option(RECORDING, "One person's track. Repeat it.", metavar="[NAME=]FILE")
    ] = None,
    transcript: o.Transcripts = None,
    pair: o.Pair = False,
    num_speakers: Annotated[int | None, option(RECORDING, "How many people speak.", min=1, metavar="N")] = None,
    channels: Annotated[
        Literal["separate", "mixed"] | None,
        option(RECORDING, "Whether each channel holds one person.", show_default="recognised", case_sensitive=False),
    ] = None,
    audio_stream: o.AudioStream = None,
    exclude: Annotated[list[str] | None, option(RECORDING, "A stretch to leave out.", metavar="1:00-1:35")] = None,
    name: Annotated[list[str] | None, option(RECORDING, "What to call a person.", metavar="CHANNEL_1=agent")] = None,
    output: o.Output = None,
    formats: Annotated[list[str] | None, o.formats_option(EVENT_FORMATS)] = None,
    blind: o.Blind = False,
    overwrite: o.Overwrite = False,
    model: o.Model = None,
    threshold: o.Threshold = None,
    modalities: o.Modalities = None,
    transcribe: Annotated[
        bool, option(MODEL, "Get words from Whisper, to type interruptions.", "--transcribe")
    ] = False,
    device: o.Device = None,
) -> None:
    """Find who interrupts and who listens. -o call.html makes a page on which to review the events."""
    request = Request(
        inputs or [],
        manifest,
        transcript or [],
        pair,
        given(num_speakers=num_speakers, channels=channels, audio_stream=audio_stream),
        output,
        o.checked_formats(formats, output, EVENT_FORMATS),
        overwrite,
        track or [],
        exclude or [],
        name or [],
    )
    keywords = given(
        threshold=threshold, modalities=listed(modalities, MODALITIES, "--modalities"), transcribe=transcribe
    )
    with _importing():
        from .events import run
        from .terminal import finish

    finish(lambda: run(request, model, device, blind, keywords))


@app.command()
def style(
    inputs: o.Inputs = None,
    manifest: o.Manifest = None,
    transcript: o.Transcripts = None,
    pair: o.Pair = False,
    shots: Annotated[str | None, option(RECORDING, "Its shots, as TransNet V2 lists them.", metavar="FILE")] = None,
    language: Annotated[str | None, option(RECORDING, "Such as en or de.", metavar="CODE")] = None,
    output: o.Output = None,
    formats: Annotated[list[str] | None, o.formats_option(STYLE_FORMATS)] = None,
    overwrite: o.Overwrite = False,
    model: o.Model = None,
    modalities: o.Modalities = None,
    device: o.Device = None,
) -> None:
    """Say whether the talk explains, confronts, discusses, teaches or threatens."""
    formats = o.checked_formats(formats, output, STYLE_FORMATS)
    request = Request(inputs or [], manifest, transcript or [], pair, given(shots=shots), output, formats, overwrite)
    keywords = given(language=language, modalities=listed(modalities, MODALITIES, "--modalities"))
    with _importing():
        from .style import run
        from .terminal import finish

    finish(lambda: run(request, model, device, keywords))


@app.command()
def summary(
    inputs: Annotated[list[str], typer.Argument(help="Detected or corrected event files, or folders of them.")],
    original: o.Original = None,
    output: Annotated[Path | None, option(None, "A .csv or .tsv file for the whole table.", "--output", "-o")] = None,
    overwrite: Annotated[bool, option(None, "Replace an edited table.", "--overwrite")] = False,
) -> None:
    """Count what each person did, and what was done to them."""
    o.check_extension(output, o.TABLE_FORMATS, "--output")
    with _importing():
        from .saved import summarise
        from .terminal import finish

    finish(lambda: summarise(inputs, original, output, overwrite))


@app.command()
def convert(
    source: Annotated[Path, typer.Argument(help="An event file.")],
    output: Annotated[Path, option(None, f"A file that ends in {', '.join(EVENT_FORMATS)}.", "--output", "-o")],
    media: Annotated[list[Path] | None, option(None, "The recording, or each track, to play or link.")] = None,
    original: o.Original = None,
    blind: o.Blind = False,
    overwrite: Annotated[bool, option(o.OUTPUT, "Replace an edited file.", "--overwrite")] = False,
) -> None:
    """Save an event file in another format, or as a review page."""
    o.check_extension(output, EVENT_FORMATS, "--output")
    with _importing():
        from .saved import convert
        from .terminal import finish

    finish(lambda: convert(source, output, media or [], original, blind, overwrite))


@app.command()
def evaluate(
    inputs: Annotated[list[str], typer.Argument(help="Recordings, transcripts or event files, or folders of them.")],
    reference: Annotated[
        Path | None,
        option(None, "The annotations: an event file, or a folder.", "--reference", "-r", show_default="beside each"),
    ] = None,
    disagreements: Annotated[Path | None, option(o.OUTPUT, "A .csv or .tsv file for every disagreement.")] = None,
    as_json: Annotated[bool, option(o.OUTPUT, "Print the figures as JSON.", "--json")] = False,
    overwrite: Annotated[bool, option(o.OUTPUT, "Replace an edited table.", "--overwrite")] = False,
    model: o.Model = None,
    threshold: o.Threshold = None,
    device: o.Device = None,
) -> None:
    """Compare a model with a coder, or two coders."""
    o.check_extension(disagreements, o.TABLE_FORMATS, "--disagreements")
    with _importing():
        from .evaluation import Comparison
        from .terminal import finish

    finish(lambda: Comparison(inputs, reference, model, device, threshold).report(as_json, disagreements, overwrite))
