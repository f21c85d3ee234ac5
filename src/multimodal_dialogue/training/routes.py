"""The parts of an event model that fine-tuning can change. They share no weight that trains."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ..data.own_examples import ListenerExamples, OnsetExamples, OwnExamples, SoundExamples
from ..data.own_features import Encoded
from ..models.mixer import MixerForDialogueEvents
from ..models.mixer.listener_windows import LISTENER_STREAMS
from ..models.mixer.sound_windows import SOUND_STREAMS
from ..pipelines.candidates import Candidate, find_candidates
from ..pipelines.decoding import input_kind
from ..pipelines.scoring import score_features
from ..pipelines.sounds import KIND, HeardSounds
from ..pipelines.spurt_events import spurt_candidates

# A recording's candidates, for each kind of input under which a calibration is stored.
Found = Iterator[tuple[str, list[Candidate]]]


def _in_mix(model: MixerForDialogueEvents, recording: Encoded) -> Found:
    for streams in (["activity"], LISTENER_STREAMS):
        if set(streams) <= set(model.tokens):
            yield input_kind(streams), find_candidates(score_features(model, recording.blocks(streams)), model.config)


def _at_spurts(model: MixerForDialogueEvents, recording: Encoded) -> Found:
    if windows := recording.spurts:
        kind = "words" if windows.worded.any() else "timing"
        yield kind, [one for _, candidates in spurt_candidates(model, windows) for one in candidates]


def _in_sound(model: MixerForDialogueEvents, recording: Encoded) -> Found:
    heard = HeardSounds(model).listen(recording.blocks(SOUND_STREAMS))
    yield KIND, [one for label in model.config.sound_labels for one in heard.candidates(label)]


@dataclass(frozen=True)
class Route:
    """
    Attributes:
        modules: The weights that train are those whose name holds one of these.
        fresh: Whether they begin untrained.
    """

    name: str
    families: Sequence[str]
    modules: Sequence[str]
    examples: type[OwnExamples]
    candidates: Callable[[MixerForDialogueEvents, Encoded], Found]
    fresh: bool = False

    def owns(self, parameter: str) -> bool:
        return any(f".{module}." in f".{parameter}" for module in self.modules)


def routes_for(families: Sequence[str], model: MixerForDialogueEvents, with_spurts: bool) -> list[Route]:
    """Those on which the model finds these families."""
    config = model.config
    spoken = [family for family in families if family in config.spoken_families]
    sounds = [family for family in families if family in config.sound_labels]
    heads = [f"sounds.{config.sound_labels.index(label)}" for label in sounds]
    routes = [
        Route("mixed sound", spoken, LISTENER_STREAMS, ListenerExamples, _in_mix),
        Route("channels and transcripts", spoken * with_spurts, ["text"], OnsetExamples, _at_spurts),
        Route("own labels", sounds, heads, SoundExamples, _in_sound, fresh=True),
    ]
    return [route for route in routes if route.families]
