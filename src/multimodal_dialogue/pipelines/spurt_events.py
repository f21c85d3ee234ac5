"""Events at the onsets of spurts, where tracks or a transcript say who speaks when."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from ..encoders.batching import in_even_batches
from ..models.mixer import MixerConfig, MixerForDialogueEvents
from ..models.mixer.spurt_windows import ONSET_TOKEN, SpurtWindows
from ..timeline import INTERRUPTION, VERBAL_LISTENING, Span, family_of
from ..turns import Spurt, covered, talk_of
from .candidates import Candidate
from .decoding import Calibration, event_record, typed

FAMILIES = (INTERRUPTION, VERBAL_LISTENING)
# To begin in the last seconds of a finished sentence is to take one's turn, and more so after a question. Talk with no
# known words has times that are only as exact as a voice detector's.
LAST_MOMENT = {"?": 0.7, ".": 0.3, "!": 0.3, "": 0.15}


def score_spurts(model: MixerForDialogueEvents, windows: SpurtWindows, indices: Sequence[int]) -> np.ndarray:
    """Each label's logit at the onset of each of these spurts."""

    def run(batch: np.ndarray) -> torch.Tensor:
        text = torch.from_numpy(windows.inputs(batch.tolist())).to(model.device)
        return model(text=text).frame_logits[:, ONSET_TOKEN].clone()  # a view would keep every frame's logits

    return np.reshape(in_even_batches(run, np.array(indices)), (-1, len(model.config.labels)))


def spurt_candidates(model: MixerForDialogueEvents, windows: SpurtWindows) -> Iterator[tuple[int, list[Candidate]]]:
    """Each spurt that begins while another has the floor, with what it may be. To interrupt, it must overlap."""
    asked, families = list(windows.holders), model.config.families
    for index, logits in zip(asked, score_spurts(model, windows, asked), strict=True):
        start = float(windows.starts[index])
        holder = windows.spurts[windows.holders[index]]
        cuts_in = holder.end - start > LAST_MOMENT.get(holder.words[-1].text.rstrip("\"')”")[-1:], 0)
        possible = FAMILIES if cuts_in else (VERBAL_LISTENING,)
        yield (
            index,
            [Candidate(start, 0, family, logits[families[family]]) for family in possible if family in families],
        )


def decode_spurts(
    model: MixerForDialogueEvents, windows: SpurtWindows, calibrations: dict[str, Calibration]
) -> list[dict[str, Any]]:
    found = defaultdict(list)
    for index, candidates in spurt_candidates(model, windows):
        scored = ((calibrations[one.family].chance(one), one) for one in candidates)
        if passed := [(score, one) for score, one in scored if score >= calibrations[one.family].threshold]:
            found[windows.spurts[windows.holders[index]].speaker].append(
                (index, *max(passed, key=lambda pair: pair[0]))
            )
    events, talk = [], talk_of(windows.spurts)
    for addressee, met in found.items():
        spurts = [windows.spurts[index] for index, *_ in met]
        for spurt, (_, score, best), overlap in zip(spurts, met, covered(spurts, talk[addressee]), strict=True):
            types = calibrations[best.family].types(best.logits)
            record = event_record(model.config, best.family, types, spurt, score, float(overlap))
            events.append(record | {"speaker": spurt.speaker, "addressee": addressee})
    return events


def without_unheard_overlaps(events: Sequence[dict[str, Any]], heard: Sequence[Spurt]) -> Iterator[dict[str, Any]]:
    """The events, less any interruption at whose opening the tracks never have two people talking."""
    onsets = [Span(event["start"] - 0.5, event["start"] + 1.5) for event in events]
    together = sum(covered(onsets, own) for own in talk_of(heard).values()) - covered(onsets, heard)
    return (e for e, both in zip(events, together, strict=True) if both > 0.01 or family_of(e["label"]) != INTERRUPTION)


def retyped(
    events: Sequence[dict[str, Any]], model: MixerForDialogueEvents, windows: SpurtWindows, calibration: Calibration
) -> list[dict[str, Any]]:
    """The events, with each interruption whose words are known given the type that those suggest."""
    config: MixerConfig = model.config
    chosen = {}
    for number, event in enumerate(events):
        last = bisect_right(windows.starts, event["start"] + 0.6)
        near = range(bisect_right(windows.starts, event["start"] - 0.6), last)
        own = [i for i in near if windows.spurts[i].speaker == event["speaker"] and windows.worded[i]]
        if family_of(event["label"]) == INTERRUPTION and own and own[0] in windows.holders:
            chosen[number] = own[0]
    logits = score_spurts(model, windows, list(chosen.values()))[:, config.families[INTERRUPTION]]
    types = {
        number: typed(config, INTERRUPTION, calibration.types(own)) for number, own in zip(chosen, logits, strict=True)
    }
    return [event | types.get(number, {}) for number, event in enumerate(events)]
