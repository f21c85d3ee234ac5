"""Adding the nods and smiles of everyone in view to a recording's spoken events."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count

import numpy as np

from ..encoders.face_files import FOLDER_VARIABLE, FaceModelsUnavailable
from ..encoders.face_traces import FACE_RATE, Trace, frames_in, frames_of
from ..errors import InputError
from ..media.container import MediaSource
from ..media.video import VideoReader, has_video
from ..models.mixer import MixerForDialogueEvents
from ..models.mixer.face_windows import resting_face
from ..people.face_voices import STIRRING, TALKING, lip_flutter, tie_voices
from ..timeline import CUES, NONVERBAL_LISTENING, VERBAL_LISTENING, DialogueEvents, Progress, Span
from ..turns import FLOOR_MEMORY, SHORTEST_TURN
from ..windows import joined_runs, positive_runs
from .cues import Cue, CueCalibration, find_cues, joined, score_trace
from .decoding import event_record

logger = logging.getLogger(__name__)

PAUSE = 0.8  # seconds for which a speaker's lips may seem to rest
SHORTEST_BEFORE, SHORTEST_AFTER = 0.4, 1.0  # what must be left of a cue before its maker's turn, or after it
# Reasons go into result files, so they name no path.
UNTRAINED = "This model was not trained on faces."
NO_MODELS = f"The face models could not be loaded; name a folder that holds them in {FOLDER_VARIABLE}."
TIMES = ("talk_time", "others_talk_time", "turns", "time_in_view", "listening_in_view")


def add_nonverbal(
    result: DialogueEvents,
    source: MediaSource,
    talk: dict[str, list[Span]],
    model: MixerForDialogueEvents,
    *,
    exclude: Sequence[Span] = (),
    required: bool = False,
    threshold: float | None = None,
    progress: Progress | None = None,
) -> DialogueEvents:
    """The result with non-verbal listening and each person's time in view, or with the reason why it has neither.

    Args:
        talk: The spurts of each named voice.
        required: Raise `InputError` where the video cannot be analysed. Video that shows no face is no error.
        progress: Called with the seconds of video read, and its expected duration.
    """
    video = VideoReader(source)

    def without(reason: str) -> DialogueEvents:
        reasons = result.not_analysed | {NONVERBAL_LISTENING: reason}
        duration = result.duration or video.expected_duration or video.duration
        return DialogueEvents(result, result.analysed, duration, result.people, reasons)

    able = "video" in (model.config.streams or {}) and set(CUES) <= set(model.config.labels)
    if not (able and has_video(source)):
        if required:
            raise InputError(f"{video.name} has no video track." if able else UNTRAINED)
        return without("There is no video." if able else UNTRAINED)
    try:
        faces = _find_faces(video, progress)
    except InputError as error:
        if required or not (result.analysed or isinstance(error, FaceModelsUnavailable)):
            raise
        logger.warning("Nods and smiles were not analysed. %s", error)
        unavailable = isinstance(error, FaceModelsUnavailable)
        return without(NO_MODELS if unavailable else str(error).replace(video.name, "The video", 1))
    if not faces:
        return without("The video shows no face that is large and clear enough to follow.")

    duration = max(result.duration, video.duration)
    frames = int(np.ceil(duration * FACE_RATE)) + 1
    excluded = frames_in(exclude, frames)
    if not (faces := [traces for traces in faces if not excluded[frames_of(traces)].all()]):
        return without("The video shows faces only in the stretches that were left out.")
    floors = {name: _voice_floor(name, spurts, result, frames) for name, spurts in talk.items()}
    heard = frames_in(chain(*talk.values()), frames) if talk else np.ones(frames, bool)
    seen, cues = _name_faces(faces, talk, frames), {}
    for name, traces in seen.items():
        if name in talk:
            cues[name] = list(_cues(model, traces, floors[name], threshold))
            continue
        # Plain talking rules a cue out. Slighter movement of the lips is talk only where the model saw no cue.
        flutter = np.zeros(frames, np.float32)
        flutter[frames_of(traces)] = lip_flutter(traces)
        cues[name] = list(_cues(model, traces, _turns(heard & (flutter > TALKING)), threshold))
        floors[name] = _turns(heard & (flutter > STIRRING), PAUSE) & ~frames_in((one[1] for one in cues[name]), frames)
    events, people = list(result), {name: dict.fromkeys(TIMES) | times for name, times in result.people.items()}
    holders = {name: floor for name, floor in floors.items() if name in talk or not talk}
    for name, traces in seen.items():
        shown = frames_of(traces)
        shown = shown[~excluded[shown]]
        in_view, listening = (min(part / FACE_RATE, duration) for part in (len(shown), (~floors[name][shown]).sum()))
        times = {"time_in_view": round(float(in_view), 2), "listening_in_view": round(float(listening), 2)}
        people[name] = people.get(name, dict.fromkeys(TIMES)) | times
        for kind, cue, score in cues[name]:
            for part in _outside(excluded, cue):
                span = Span(part.start, min(part.end, duration))
                record = event_record(model.config, NONVERBAL_LISTENING, None, span, score, None)
                events.append(
                    record | {"speaker": name, "addressee": _addressee(holders, name, part.start), "cue": kind}
                )
    reasons = {label: reason for label, reason in result.not_analysed.items() if label != NONVERBAL_LISTENING}
    return DialogueEvents(events, [*result.analysed, NONVERBAL_LISTENING], duration, people, reasons)


def _find_faces(video: VideoReader, progress: Progress | None) -> list[list[Trace]]:
    # These import OpenCV, which a recording without video need not pay for.
    from ..people.face_linking import link_tracks
    from ..people.face_tracks import track_faces

    return link_tracks(track_faces(video, progress))


def _name_faces(faces: list[list[Trace]], talk: dict[str, list[Span]], frames: int) -> dict[str, list[Trace]]:
    """Each seen person's traces, under their voice's name or else a number."""
    tied = tie_voices(faces, {name: frames_in(spurts, frames) for name, spurts in talk.items()})
    numbered = (name for number in count(1) if (name := f"FACE_{number}") not in talk)
    seen: dict[str, list[Trace]] = {}
    for index, traces in enumerate(faces):
        seen.setdefault(tied[index] if index in tied else next(numbered), []).extend(traces)
    return seen


def _voice_floor(name: str, spurts: list[Span], events: DialogueEvents, frames: int) -> np.ndarray:
    """The frames at which a voice holds the floor."""
    own = (Span(e["start"], e["end"]) for e in events if e["label"] == VERBAL_LISTENING and e["speaker"] == name)
    return _turns(frames_in(spurts, frames) & ~frames_in(own, frames))


def _turns(speaking: np.ndarray, pause: float = 0.0) -> np.ndarray:
    """With pauses shorter than `pause` filled, and without brief runs, so the nod with a "yeah" counts."""
    runs = joined_runs(speaking, pause * FACE_RATE, SHORTEST_TURN * FACE_RATE)
    return frames_in((Span(first / FACE_RATE, stop / FACE_RATE) for first, stop in runs), len(speaking))


def _cues(
    model: MixerForDialogueEvents, traces: list[Trace], floor: np.ndarray, threshold: float | None
) -> Iterator[tuple[str, Cue, float]]:
    """One person's nods and smiles outside their own turns, each with its score."""
    rest = resting_face(traces)
    logits = [score_trace(model, trace.values, rest) for trace in traces]
    for column, kind in enumerate(CUES):
        fit = CueCalibration.stored(model.config, kind)
        least = fit.threshold if threshold is None else threshold
        found = [cue for one, own in zip(traces, logits, strict=True) for cue in find_cues(own[:, column], one.first)]
        kept = [part for cue in found if fit.chance(cue) >= least for part in _outside(floor, cue)]
        for cue in joined(kept):
            yield kind, cue, fit.chance(cue)


def _outside(marked: np.ndarray, cue: Cue) -> Iterator[Cue]:
    """What is left of a cue without the marked frames, if it is long enough."""
    first, stop = round(cue.start * FACE_RATE), round(cue.end * FACE_RATE)
    for low, high in positive_runs(~marked[first:stop]):
        shortest = SHORTEST_AFTER if low else SHORTEST_BEFORE if first + high < stop else 0
        if high - low >= shortest * FACE_RATE:
            yield replace(cue, start=(first + low) / FACE_RATE, end=(first + high) / FACE_RATE)


def _addressee(floors: dict[str, np.ndarray], listener: str, time: float) -> str | None:
    """Whoever else holds the floor, or held it last a moment ago. Of two at once, whoever has lately spoken more."""
    now = round(time * FACE_RATE)
    recent = {name: floor[: now + 1][-round(FLOOR_MEMORY * FACE_RATE) :] for name, floor in floors.items()}
    ranks = {name: (np.flatnonzero(held)[-1], held.sum()) for name, held in recent.items() if held.any()}
    return max((name for name in ranks if name != listener), key=ranks.__getitem__, default=None)
