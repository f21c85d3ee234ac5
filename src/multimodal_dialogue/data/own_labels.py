"""A folder of recordings and their annotation files as a `datasets` dataset, split by recording."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import datasets
import numpy as np

from ..batches.finding import Finder
from ..batches.jobs import Job
from ..batches.records import digest
from ..batches.results import Results, is_untouched_output
from ..errors import InputError
from ..media.audio import AudioReader
from ..media.container import has_audio
from ..media.video import VideoReader, has_video
from ..timeline import UNSCORED, Span, family_of
from .own_annotations import Annotations, choose_labels, coded_families, label_map, usual_gap

logger = logging.getLogger(__name__)

SPLITS = ("train", "validation", "test")
SHARES = np.array([0.8, 0.1, 0.1])
LEAST_RECORDINGS = (1, 2, 5)  # for each split to exist
SLACK = 1.0  # seconds by which an annotation may start after the sound ends

TEXT, TIME = datasets.Value("string"), datasets.Value("float64")
COLUMNS = datasets.Features(
    {
        "media": TEXT,
        "transcript": datasets.List(TEXT),
        "content": TEXT,
        "duration": TIME,
        "events": datasets.List({"label": TEXT, "start": TIME, "end": TIME, "speaker": TEXT}),
        "annotated": datasets.List({"start": TIME, "end": TIME}),
        "coded": datasets.List(TEXT),
    }
)

Row = dict[str, Any]


def load_annotated(
    recordings: str | os.PathLike,
    annotations: str | os.PathLike | None = None,
    labels: Mapping[str, str] | Iterable[str] | None = None,
    seed: int = 0,
) -> datasets.DatasetDict:
    """Pair each recording with the annotation file of its name, and split them about 80/10/10.

    Args:
        annotations: Their folder, if they are not beside the recordings.
        labels: The labels or tiers to use besides the standard ones, or a map from those to the names wanted.
            By default, all but tiers of free text.

    Returns:
        `train`, `validation` from two recordings on, and `test` from five. A row has its `media` and `transcript`
        paths, a digest of the media's `content`, its `events`, the stretches that were `annotated`, and the families
        of labels that were `coded` there.
    """
    pairs = _pairs(Path(recordings), Path(annotations) if annotations else None)
    files = [Annotations.read(path) for path in pairs]
    rows: list[Row] = []
    for file, job in zip(files, pairs.values(), strict=True):
        duration = _duration(job)
        if late := [event for event in file.events if event["start"] > duration + SLACK]:
            raise InputError(
                f"{file.path} has an event at {late[0]['start']:g} s, but {job.title} ends at {duration:.1f} s; "
                "check that they belong together and that the times are in seconds."
            )
        transcript = [str(path.absolute()) for path in job.paths("transcript") if not path.samefile(file.path)]
        content = "".join(digest(path) or "" for path in Job({"media": job.given["media"]}).files())
        given = {"media": str(job.source.absolute()), "transcript": transcript}
        rows.append(given | {"content": content, "duration": duration})
    choose_labels(files, label_map(labels or ()))
    gap, seconds = usual_gap(files), []
    for row, file in zip(rows, files, strict=True):
        row["annotated"] = [vars(span) for span in file.stretches(row["duration"], gap)]
        fields = ({name: event[name] for name in ("label", "start", "end", "speaker")} for event in file.events)
        row["events"] = within(fields, row)
        seconds.append(annotated_seconds([row]))
    for row, coded in zip(rows, coded_families(files, seconds), strict=True):
        row["coded"] = coded
    if not family_counts(rows):
        raise InputError(f"The annotations of {recordings} hold no events; name the labels or tiers to use.")
    split = _split([row for row in rows if row["annotated"] and row["coded"]], seed)
    return datasets.DatasetDict({name: datasets.Dataset.from_list(own, COLUMNS) for name, own in split.items()})


def given_of(row: Row) -> dict[str, Any]:
    """The row as a pipeline's input."""
    return {"media": row["media"], "transcript": row["transcript"] or None}


def annotated_spans(row: Row) -> list[Span]:
    return [Span(**span) for span in row["annotated"]]


def annotated_seconds(rows: Iterable[Row]) -> float:
    return sum(span.duration for row in rows for span in annotated_spans(row))


def is_annotated(row: Row, times: Any) -> np.ndarray:
    edges = np.ravel([(span["start"], span["end"]) for span in row["annotated"]])
    return np.searchsorted(edges, times, side="right") % 2 == 1


def within(events: Iterable[dict[str, Any]], row: Row) -> list[dict[str, Any]]:
    """The events that start where the recording was annotated."""
    events = list(events)
    return [e for e, inside in zip(events, is_annotated(row, [e["start"] for e in events]), strict=True) if inside]


def family_counts(rows: Iterable[Row]) -> Counter[str]:
    return Counter(family_of(event["label"]) for row in rows for event in row["events"] if event["label"] != UNSCORED)


def _pairs(folder: Path, elsewhere: Path | None) -> dict[Path, Job]:
    """Each annotation file with its recording. Of a video and its sound file, the video stands for both."""
    for path in filter(None, (folder, elsewhere)):
        if not path.is_dir():
            raise InputError(f"{path} is not a folder.")
    results, pairs, lacking = Results(), dict[Path, Job](), []
    for job in sorted((job for job in Finder(pair=True)([folder]) if "media" in job.given), key=lambda job: job.source):
        source = job.source
        below = source.parent.relative_to(folder) if source != folder else Path()
        places = [elsewhere / below, elsewhere] if elsewhere else [source.parent, *[source] * source.is_dir()]
        names = [source.name] if source.is_dir() else [source.stem, source.name]
        found = [path for place in places for name in names for path in _files_named(results, place, name)]
        if unused := ", ".join(dict.fromkeys(path.name for path in found if path != found[0])):
            logger.warning("The annotations of %s are read from %s, and not from %s.", source.name, found[0], unused)
        if not found:
            lacking.append(source.name)
        elif (first := pairs.setdefault(found[0], job)) is not job:
            if first.source.parent != source.parent:
                raise InputError(f"{found[0]} could annotate both {first.source} and {source}; rename one.")
            pairs[found[0]] = max(first, job, key=lambda one: (has_audio(one.source), has_video(one.source)))
    if not pairs:
        raise InputError(f"No recording in {folder} has an annotation file of its name, such as call.eaf for call.wav.")
    if lacking:
        logger.warning("These have no annotation file, and are left out: %s.", ", ".join(lacking))
    return pairs


def _files_named(results: Results, folder: Path, name: str) -> Iterator[Path]:
    """Best first. Tiers with none of our labels look like a transcript to `Results`, but may hold the user's own."""
    tiered = (p for p in results.inside(folder).get(name.casefold(), ()) if p.suffix.lower() in (".eaf", ".textgrid"))
    return (path for path in [*results.named(folder, name), *tiered] if not is_untouched_output(path))


def _duration(job: Job) -> float:
    """By reading it through, since headers can be wrong."""
    readers = [AudioReader(path, quiet=True) if has_audio(path) else VideoReader(path) for path in job.playable()]
    for reader in readers:
        for _ in reader:
            pass
    return max(reader.duration for reader in readers)


def _split(rows: Sequence[Row], seed: int) -> dict[str, list[Row]]:
    """The best of many random splits: the one that shares out the time and each label most nearly as wanted.

    Copies of one recording stay together.
    """
    _, groups = np.unique([row["content"] for row in rows], return_inverse=True)
    families, count = list(family_counts(rows)), groups.max() + 1
    amounts = np.zeros((count, len(families) + 1))
    for row, group in zip(rows, groups, strict=True):
        amounts[group] += [annotated_seconds([row]), *map(family_counts([row]).__getitem__, families)]
    sizes = np.maximum(np.rint(SHARES * count), 1).astype(int) * (count >= np.array(LEAST_RECORDINGS))
    sizes[0] = count - sizes[1:].sum()

    def misfit(places: np.ndarray) -> float:
        shares = np.eye(len(SPLITS))[places].T @ amounts / amounts.sum(0)
        return float(np.abs(shares - SHARES[:, None]).sum() + (shares == 0).sum(1) @ [10, 1, 0.5])

    rng = np.random.default_rng(seed)
    places = min((rng.permutation(np.repeat(np.arange(len(SPLITS)), sizes)) for _ in range(100)), key=misfit)
    return {
        name: [row for row, group in zip(rows, groups, strict=True) if places[group] == index]
        for index, name in enumerate(SPLITS)
        if sizes[index]
    }
