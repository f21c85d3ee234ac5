"""Naming the speaker and the addressee of events that were found in the slots of one mixed recording."""

from collections.abc import Iterable, Sequence
from itertools import count as numbers
from typing import Any

import numpy as np

from ..encoders.segmentation import FRAME_RATE
from ..people.linking import Voices
from ..people.pieces import Piece
from ..timeline import Span, Word
from ..turns import Spurt, covered, spurts_of, talk_of, wordless
from .candidates import HOLDER_SECONDS, TOGETHER

LIKELY = 0.35  # with a smaller chance than this, nobody is named
FOUNDING_SECONDS = 1.0
WRITTEN_OF = 0.3  # a voice is in a transcript if this share of its talk is, or of one name's talk is its


class SlotEvents:
    """Events whose `speaker` is still a slot, each tied to its own piece of talk and to the one that it meets."""

    def __init__(self, events: Iterable[dict[str, Any]], pieces: Sequence[Piece], activity: np.ndarray) -> None:
        self.events, self.pieces = list(events), list(pieces)
        starts, ends, slots = np.reshape([(piece.start, piece.end, piece.slot) for piece in pieces], (-1, 3)).T

        def longest(slot: int, span: Span) -> int | None:
            near = np.arange(*np.searchsorted(starts, [span.start - 4, span.end]))
            shared = (np.minimum(ends[near], span.end) - np.maximum(starts[near], span.start)) * (slots[near] == slot)
            return int(near[shared.argmax()]) if shared.max(initial=0) > 0 else None

        self.pairs: list[tuple[int, int | None]] = []
        for event in self.events:
            slot, start, frame = event["speaker"], event["start"], round(event["start"] * FRAME_RATE)
            if (own := longest(slot, Span(start, min(event["end"], start + 2)))) is None:
                own = len(self.pieces)
                self.pieces.append(Piece(start, min(event["end"], start + 2), slot))
            before = activity[: frame + 1][-round(HOLDER_SECONDS * FRAME_RATE) :].astype(np.float32)
            held = np.arange(1, len(before) + 1) @ before  # the later, the more it counts
            held[slot] = -1
            self.pairs.append((own, longest(int(held.argmax()), Span(start - HOLDER_SECONDS, start + 0.2))))
        self.voices = Voices(self.pieces, [(own, other) for own, other in self.pairs if other is not None])

    def named(
        self, count: int | None = None, written: Sequence[Spurt] = ()
    ) -> tuple[list[dict[str, Any]], list[Spurt]]:
        """The events with their people, and everyone's spurts.

        Args:
            count: How many people there are, if known.
            written: A transcript's spurts, whose names are then used. Other people are numbered.
        """
        if not self.voices.heard.any():
            return [event | {"speaker": None} for event in self.events], []
        names, chances = self._by_name(written, count) if written else self._by_voice(count)
        events = []
        for event, (own, other) in zip(self.events, self.pairs, strict=True):
            addressee = None if other is None else _likeliest(chances[other])
            speaker = _likeliest(chances[own] * (np.arange(len(names)) != addressee))
            people = (None if person is None else names[person] for person in (speaker, addressee))
            events.append(event | dict(zip(("speaker", "addressee"), people, strict=True)))
        said = (Word(p.start, p.end, names[i], "") for p, i in zip(self.pieces, chances.argmax(1), strict=True))
        return events, wordless(spurts_of(said, Spurt))

    def _by_voice(self, count: int | None) -> tuple[list[Any], np.ndarray]:
        chances = self.voices.assign(self.voices.cluster(count))
        if chances.shape[1] == 1 and count != 1:
            chances = self._with_listener(chances, expected=bool(count))
        order = np.argsort([piece.start for piece in self.pieces], kind="stable")
        appearing = list(dict.fromkeys(chances[order].argmax(1).tolist()))
        chances = chances.take(appearing, axis=1)
        return [f"SPEAKER_{number}" for number in range(1, len(appearing) + 1)], chances / chances.sum(1, keepdims=True)

    def _with_listener(self, chances: np.ndarray, expected: bool) -> np.ndarray:
        """Someone who never has the floor is known only by their events. One brief sound is too little to go by."""
        theirs = sorted({own for own, _ in self.pairs} - set(self.voices.clear))
        heard = [self.pieces[index].duration for index in theirs if self.pieces[index].embedding is not None]
        if not (expected or len(heard) > 1 or sum(heard) >= FOUNDING_SECONDS):
            return chances
        return np.eye(2)[np.isin(np.arange(len(chances)), theirs).astype(int)]

    def _by_name(self, written: Sequence[Spurt], count: int | None) -> tuple[list[Any], np.ndarray]:
        talk = talk_of(written)
        lengths = np.array([max(piece.duration, 0.01) for piece in self.pieces])[:, None]
        shares = np.stack([covered(self.pieces, own) for own in talk.values()], axis=1) / lengths
        alone, found = self.voices.alone[:, None] / lengths, self.voices.cluster(count)
        shared = found.T @ shares
        of_voice, of_name = shared.sum(1) / (found.sum(0) + 1e-9), (shared / (shared.sum(0) + 1e-9)).max(1)
        left_out = found[:, np.maximum(of_voice, of_name) < WRITTEN_OF][:, : count and max(count - len(talk), 0)]
        unused = (name for number in numbers(1) if (name := f"SPEAKER_{number}") not in talk)
        # Where two talk at once, a transcript may name only one of them, so it says more by whom it names alone.
        named = np.hstack([shares * (0.3 + 0.7 * alone), 0 * left_out])
        chances = self.voices.assign(np.hstack([shares * alone, left_out]), named)
        return [*talk, *(next(unused) for _ in left_out.T)], chances


def once_each(events: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """One voice can be heard to begin in two slots. Only the likelier event stays."""
    kept: list[dict[str, Any]] = []
    for event in sorted(events, key=lambda event: event["start"]):
        same = kept and event["speaker"] and kept[-1]["speaker"] == event["speaker"]
        if same and event["start"] - kept[-1]["start"] < TOGETHER:
            kept[-1] = max(kept[-1], event, key=lambda one: one["score"])
        else:
            kept.append(event)
    return kept


def _likeliest(chances: np.ndarray) -> int | None:
    return int(chances.argmax()) if chances.max() > LIKELY * chances.sum() else None
