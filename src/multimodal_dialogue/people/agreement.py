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
PAUSE, TELLING_SECONDS, FEWEST_CHANGES = 0.7, 2.0, 8
# 0 is chance and 1 is full agreement. Both are low, since refusing a right transcript would leave no way on.
PAUSES_AGREE, TURNS_AGREE = 0.15, 0.35
MATCHING = 0.25  # the share of a name's talk that must be heard on its track


def _shared(written: Sequence[Spurt], heard: Sequence[Spurt]) -> np.ndarray:
    """The seconds that each written name has in common with each heard one, both in the order of `talk_of`."""
    named, voices = talk_of(written).values(), talk_of(heard).values()
    return np.reshape([covered(own, voice).sum() for own in named for voice in voices], (len(named), len(voices)))


def same_people(written: Sequence[Spurt], heard: Sequence[Spurt]) -> dict[str, str]:
    """The transcript's name for each track that has one."""
    shared, names, tracks = _shared(written, heard), list(talk_of(written)), list(talk_of(heard))
    least = [MATCHING * sum(span.duration for span in own) for own in talk_of(written).values()]
    pairs = zip(*linear_sum_assignment(shared, maximize=True), strict=True)
    return {tracks[track]: names[name] for name, track in pairs if shared[name, track] > least[name]}


def check_match(script: Script, heard: Sequence[Spurt], recording: str, duration: float, exclude: list[Span]) -> None:
    """Refuse a transcript that is not of this recording. Any one sign that it is will do."""
    if (end := script.speech[-1].end) > 1.01 * duration + PAST_THE_END:
        raise InputError(
            f"{script.name} runs to {end:.0f} s, but {recording} ends at {duration:.0f} s; "
            "check that they belong together and that its times are in seconds."
        )
    speech = Span.union(heard)
    seconds = sum(span.duration for span in script.speech)
    unheard = seconds > 5 and covered(script.speech, [*speech, *exclude]).sum() < 0.3 * seconds
    pauses, turns = _pauses_agree(script.speech, speech, exclude, duration), _turns_agree(script, heard)
    changes = min(_changes(script.spurts), _changes(heard))
    for_it = (pauses or 0) >= PAUSES_AGREE or turns >= TURNS_AGREE
    if unheard or (not for_it and (pauses is not None or changes >= FEWEST_CHANGES)):
        raise InputError(
            f"{script.name} does not follow the talk in {recording}; "
            "it belongs to another recording, or its times count from another start."
        )


def _pauses_agree(written: list[Span], heard: list[Span], exclude: list[Span], duration: float) -> float | None:
    """Loevinger's H, which stays near 1 where one side merely lacks some of the other's pauses."""
    edges = [Span(0, 0), Span(duration, duration), *exclude]
    talk = (Span.union([*side, *edges], PAUSE) for side in (written, heard))
    ours, theirs = ([Span(one.end, other.start) for one, other in pairwise(side)] for side in talk)
    lengths = [sum(pause.duration for pause in side) for side in (ours, theirs)]
    by_chance = lengths[0] * lengths[1] / max(duration, *lengths, 1)
    if min(len(ours), len(theirs)) < 2 or min(lengths) - by_chance < TELLING_SECONDS:
        return None
    return float((covered(ours, theirs).sum() - by_chance) / (min(lengths) - by_chance))


def _changes(spurts: Sequence[Spurt]) -> int:
    return sum(one.speaker != other.speaker for one, other in pairwise(s for s in spurts if s.duration > 1))


def _turns_agree(script: Script, heard: Sequence[Spurt]) -> float:
    """How well each name's talk correlates with its best voice's over the transcript's length, on average."""
    whole = Span(script.speech[0].start, script.speech[-1].end)
    if not (script.spurts and heard and whole.duration):
        return 0.0
    names, voices = (
        np.clip([covered([whole], own)[0] / whole.duration for own in talk_of(side).values()], 0.01, 0.99)
        for side in (script.spurts, heard)
    )
    spread = np.sqrt(np.outer(names * (1 - names), voices * (1 - voices)))
    correlation = (_shared(script.spurts, heard) / whole.duration - np.outer(names, voices)) / spread
    return float(np.average(correlation.max(1), weights=names))
