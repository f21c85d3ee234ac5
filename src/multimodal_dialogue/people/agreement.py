"""How a transcript and the sound agree: on being one conversation at all, and on who is who."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..errors import InputError
from ..timeline import Span
from ..turns import Spurt, covered, talk_of
from .script import Script

PAST_THE_END = 5.0  # seconds, and a hundredth of the recording
PAUSE, FEWEST_PAUSES, FEWEST_CHANGES = 0.7, 4, 8
AGREEING = 0.3  # where 0 is chance and 1 is full agreement


def _shared(written: Sequence[Spurt], heard: Sequence[Spurt]) -> np.ndarray:
    """The seconds that each written name has in common with each heard one, both in the order of `talk_of`."""
    named, voices = talk_of(written).values(), talk_of(heard).values()
    return np.reshape([covered(own, voice).sum() for own in named for voice in voices], (len(named), len(voices)))


def same_people(written: Sequence[Spurt], heard: Sequence[Spurt]) -> dict[str, str]:
    """The transcript's name for each track that has one."""
    shared, names, tracks = _shared(written, heard), list(talk_of(written)), list(talk_of(heard))
    return {
        tracks[track]: names[name]
        for name, track in zip(*linear_sum_assignment(shared, maximize=True), strict=True)
        if shared[name, track] > 0
        and (names[name] == tracks[track] or not {names[name], tracks[track]} & {*names} & {*tracks})
    }


def check_match(script: Script, heard: Sequence[Spurt], recording: str, duration: float, exclude: list[Span]) -> None:
    """Refuse a transcript that is not of this recording. Any one sign that it is will do."""
    if (end := script.speech[-1].end) > 1.01 * duration + PAST_THE_END:
        raise InputError(
            f"{script.name} runs to {end:.0f} s, but {recording} ends at {duration:.0f} s; "
            "check that they belong together and that its times are in seconds."
        )
    speech = Span.union(heard)
    seconds = sum(span.duration for span in script.speech)
    unheard = seconds > 5 and covered(script.speech, [*speech, *exclude]).sum() < 0.25 * seconds
    signs = [_pauses_agree(script.speech, speech, exclude), _turns_agree(script.spurts, heard)]
    if unheard or max((sign for sign in signs if sign is not None), default=1) < AGREEING:
        raise InputError(
            f"{script.name} does not follow the talk in {recording}; "
            "it belongs to another recording, or its times count from another start."
        )


def _pauses_agree(written: Sequence[Span], heard: Sequence[Span], exclude: Sequence[Span]) -> float | None:
    """Loevinger's H, which stays near 1 where one side merely lacks some of the other's pauses."""
    whole = Span(written[0].start, written[-1].end)
    talk = [Span.union((s for s in [*side, *exclude] if s.overlaps(whole)), PAUSE) for side in (written, heard)]
    ours, theirs = ([Span(one.end, other.start) for one, other in pairwise(side)] for side in talk)
    if min(len(ours), len(theirs)) < FEWEST_PAUSES:
        return None
    lengths = [sum(pause.duration for pause in side) for side in (ours, theirs)]
    by_chance = lengths[0] * lengths[1] / whole.duration
    return float((covered(ours, theirs).sum() - by_chance) / (min(lengths) - by_chance))


def _turns_agree(written: Sequence[Spurt], heard: Sequence[Spurt]) -> float | None:
    """The mean over the talk of how well each name correlates with its best voice."""
    turns = ([spurt for spurt in side if spurt.duration > 1] for side in (written, heard))
    if min(sum(one.speaker != other.speaker for one, other in pairwise(side)) for side in turns) < FEWEST_CHANGES:
        return None
    shared = _shared(written, heard) + 1e-6
    names, voices = (shared.sum(axis, keepdims=True) / shared.sum() for axis in (1, 0))
    correlation = (shared / shared.sum() - names * voices) / np.sqrt(names * (1 - names) * voices * (1 - voices))
    return float(names[:, 0] @ correlation.max(1))
