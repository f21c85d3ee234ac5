"""Events of the labels that fine-tuning added, such as a sneeze. They need no second voice, and may be nobody's."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ..encoders.speech import SPEECH_RATE
from ..metrics.matching import TOLERANCE
from ..models.mixer import MixerConfig, MixerForDialogueEvents
from ..models.mixer.listener_windows import AFTER, BEFORE, Features, stretches
from ..models.mixer.sound_windows import sound_tokens
from ..timeline import SPURT_GAP, Span
from ..turns import Spurt
from ..windows import joined_runs
from .candidates import Candidate
from .decoding import Calibration, event_record

KIND = "sound"  # under which their calibrations are stored
FAINTEST = -1.5
FINE_RATE = 20  # the logits are read between their frames, for finer times


@dataclass(frozen=True)
class Sound(Candidate):
    end: float = 0.0


def sound_calibration(config: MixerConfig, label: str) -> Calibration:
    return Calibration(**(config.calibration or {}).get(KIND, {}).get(label, {}))


class HeardSounds:
    """Scores the features of one recording as they pass, and keeps a logit per label and frame."""

    def __init__(self, model: MixerForDialogueEvents) -> None:
        self.model, self.heard = model, list[np.ndarray]()

    def passing(self, blocks: Iterable[Features], streams: Sequence[str]) -> Iterator[Features]:
        """Hand on these streams of each block."""
        held = list[Features]()

        def noted() -> Iterator[Features]:
            for block in blocks:
                held.append({name: block[name] for name in streams})
                yield block

        for stretch in stretches(noted()):
            with torch.inference_mode():
                sound = torch.from_numpy(sound_tokens(stretch))[None].to(self.model.device)
                logits = self.model(sound=sound).frame_logits[0].float().cpu().numpy()
            # The edges lack context. Stretches overlap by enough for their middles to join up.
            early = BEFORE - AFTER if self.heard else BEFORE
            self.heard.append(logits[early * SPEECH_RATE : -AFTER * SPEECH_RATE].astype(np.float16))
            yield held.pop(0)

    def listen(self, blocks: Iterable[Features]) -> "HeardSounds":
        for _ in self.passing(blocks, ()):
            pass
        return self

    def candidates(self, label: str) -> Iterator[Sound]:
        column = self.model.config.labels.index(label)
        if self.heard:
            yield from find_sounds(np.concatenate([part[:, column] for part in self.heard]), label)

    def events(self, threshold: float | None, duration: float) -> Iterator[dict[str, Any]]:
        config = self.model.config
        for label in config.sound_labels:
            fit = sound_calibration(config, label)
            for sound in self.candidates(label):
                score, span = fit.chance(sound), Span(sound.start, min(sound.end, duration))
                if score >= (fit.threshold if threshold is None else threshold) and span.duration > 0:
                    yield event_record(config, label, None, span, score, None)


def find_sounds(logits: np.ndarray, label: str) -> Iterator[Sound]:
    """Each run of likely frames, cut to where it is more likely than not, or else to around its peak."""
    times = (np.arange(len(logits) * FINE_RATE // SPEECH_RATE) + 0.5) / FINE_RATE
    fine = np.interp(times, (np.arange(len(logits)) + 0.5) / SPEECH_RATE, logits)
    for first, stop in joined_runs(fine > FAINTEST, SPURT_GAP * FINE_RATE, 1):
        peak = fine[first:stop].max()
        start, last = first + np.flatnonzero(fine[first:stop] >= min(0, peak - 1))[[0, -1]]
        yield Sound(int(start) / FINE_RATE, 0, label, np.array([peak]), end=(int(last) + 1) / FINE_RATE)


def with_speakers(
    events: Iterable[dict[str, Any]], spurts: Sequence[Spurt], config: MixerConfig
) -> Iterator[dict[str, Any]]:
    """A personal label goes to the one person whose voice begins with it. With none or several, it is nobody's."""
    ordered = sorted(spurts, key=lambda spurt: spurt.start)
    starts = [spurt.start for spurt in ordered]
    for event in events:
        near = ordered[
            bisect_left(starts, event["start"] - TOLERANCE) : bisect_left(starts, event["start"] + TOLERANCE)
        ]
        people = {spurt.speaker for spurt in near}
        named = len(people) == 1 and (config.sounds or {})[event["label"]].get("personal")
        yield event | {"speaker": people.pop() if named else None}
